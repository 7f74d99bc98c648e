// expect: a tile_shape has a multiple of 64 threads
#include <wavesort/device/radix_sort.hpp>

struct odd_tile : wavesort::default_config {
  static constexpr wavesort::tile_shape tile{96, 4};
};

hipError_t sort(std::size_t& bytes, int* keys) {
  return wavesort::radix_sort_keys<odd_tile>(nullptr, bytes, keys, keys, 1);
}
