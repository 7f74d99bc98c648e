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

hipError_t sort_segments(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, std::size_t n,
                         std::size_t segments, const int* offsets) {
  return wavesort::segmented_radix_sort_pairs(scratch, bytes, keys, keys, values, values, n, segments, offsets,
                                              offsets + 1);
}

hipError_t sort_rows(void* scratch, std::size_t& bytes, float* keys, std::uint32_t* values, int count, int length) {
  namespace detail = wavesort::detail;
  return detail::radix_call<wavesort::default_config>(
      scratch, bytes, detail::in_out{keys, keys}, detail::in_out{values, values}, detail::row_shape{count, length},
      detail::two_call_options(false, 0, wavesort::all_bits, nullptr, false));
}

// Keys of so few digits never take the MSB sort.
hipError_t sort_2_bytes(void* scratch, std::size_t& bytes, std::uint16_t* keys, std::size_t n) {
  return wavesort::radix_sort_keys(scratch, bytes, keys, keys, n);
}
// NOLINTEND(misc-use-internal-linkage)
