// Instantiates every kernel at its default policy, for the compiler's report of registers and LDS. Policies go by
// the width of an item, so there is one sort for each common width.
#include <cstddef>
#include <cstdint>
#include <wavesort/wavesort.hpp>

hipError_t sort_4_bytes(void* scratch, std::size_t& bytes, std::uint32_t* keys, std::size_t n) {
  return wavesort::radix_sort_keys(scratch, bytes, keys, keys, n);
}

hipError_t sort_8_bytes(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::radix_sort_pairs(scratch, bytes, keys, keys, values, values, n);
}

hipError_t sort_12_bytes(void* scratch, std::size_t& bytes, std::uint64_t* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::radix_sort_pairs(scratch, bytes, keys, keys, values, values, n);
}

hipError_t sort_segments(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, std::size_t n,
                         std::size_t segments, const int* offsets) {
  return wavesort::segmented_radix_sort_pairs(scratch, bytes, keys, keys, values, values, n, segments, offsets,
                                              offsets + 1);
}
