// expect: wavesort: unsupported key type
#include <wavesort/device/radix_sort.hpp>

struct point {
  float x, y;
};

hipError_t sort(std::size_t& bytes, point* keys) { return wavesort::radix_sort_keys(nullptr, bytes, keys, keys, 1); }
