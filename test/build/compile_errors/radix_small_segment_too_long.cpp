// expect: small_segment is at most 256
#include <wavesort/device/radix_sort.hpp>

struct long_small : wavesort::default_config {
  static constexpr unsigned small_segment = 257;
};

hipError_t sort(std::size_t& bytes, int* keys, const int* offsets) {
  return wavesort::segmented_radix_sort_keys<long_small>(nullptr, bytes, keys, keys, 1, 1, offsets, offsets + 1);
}
