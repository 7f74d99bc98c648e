// Instantiates every kernel at its default policy, for the compiler's report of registers and LDS. Policies go by
// the width of an item, so there is one sort for each common width.
#include <cstddef>
#include <cstdint>
#include <wavesort/wavesort.hpp>

// Nothing calls these, so only external linkage keeps their kernels.
// NOLINTBEGIN(misc-use-internal-linkage)
hipError_t sort_4_bytes(void* scratch, std::size_t& bytes, std::uint32_t* keys, std::size_t n) {
  return wavesort::radix_sort_keys(scratch, bytes, keys, keys, n);
}

hipError_t sort_8_bytes(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::radix_sort_pairs(scratch, bytes, keys, keys, values, values, n);
}

hipError_t sort_12_bytes(void* scratch, std::size_t& bytes, std::uint64_t* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::radix_sort_pairs(scratch, bytes, keys, keys, values, values, n);
}

struct alignas(16) wide_value {
  std::uint32_t words[8];
};

hipError_t sort_wide_values(std::uint32_t* keys, wide_value* values, std::size_t n) {
  return wavesort::sort_pairs(keys, keys, values, values, n);
}

hipError_t sort_segments(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, std::size_t n,
                         std::size_t segments, const int* offsets) {
  return wavesort::segmented_radix_sort_pairs(scratch, bytes, keys, keys, values, values, n, segments, offsets,
                                              offsets + 1);
}

hipError_t sort_rows(float* keys, std::uint32_t* values, int count, int length) {
  return wavesort::sort_pairs(keys, keys, values, values, wavesort::rows{count, length});
}

hipError_t sort_along_axis(float* keys, std::uint32_t* values, int outer, int length, int inner) {
  return wavesort::sort_pairs(keys, keys, values, values, wavesort::axis{outer, length, inner});
}

// Keys of so few digits never take the MSB sort.
hipError_t sort_2_bytes(void* scratch, std::size_t& bytes, std::uint16_t* keys, std::size_t n) {
  return wavesort::radix_sort_keys(scratch, bytes, keys, keys, n);
}

struct never_waiting : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
};

hipError_t sort_multi_level(std::uint64_t* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::sort_pairs<never_waiting>(keys, keys, values, values, n);
}

hipError_t sort_batch(std::uint64_t** keys, std::uint32_t** values, const int* lengths, int count) {
  return wavesort::batched_sort_pairs(keys, values, lengths, count);
}

hipError_t sort_batch_of_keys(float** keys, const int* lengths, int count) {
  return wavesort::batched_sort_keys(keys, lengths, count);
}

hipError_t scan_in_one_pass(void* scratch, std::size_t& bytes, std::uint32_t* items, std::size_t n) {
  return wavesort::inclusive_scan(scratch, bytes, items, items, n);
}

hipError_t scan_multi_level(void* scratch, std::size_t& bytes, float* items, std::size_t n) {
  return wavesort::inclusive_scan(scratch, bytes, items, items, n);
}

hipError_t merge_sort_floats(void* scratch, std::size_t& bytes, float* keys, std::size_t n) {
  return wavesort::merge_sort(scratch, bytes, keys, keys, n);
}

hipError_t merge_sort_4_bytes(void* scratch, std::size_t& bytes, std::uint32_t* keys, std::size_t n) {
  return wavesort::merge_sort(scratch, bytes, keys, keys, n);
}

hipError_t merge_sort_12_bytes(void* scratch, std::size_t& bytes, double* keys, std::uint32_t* values, std::size_t n) {
  return wavesort::merge_sort(scratch, bytes, keys, keys, values, values, n);
}

hipError_t merge_4_bytes(void* scratch, std::size_t& bytes, std::uint32_t* in, std::uint32_t* out, std::size_t n) {
  return wavesort::merge(scratch, bytes, in, in + n, out, n, n);
}
// NOLINTEND(misc-use-internal-linkage)
