// expect: whose encode returns one
#include <wavesort/device/radix_sort.hpp>

struct cell {
  int index;
};

template <>
struct wavesort::key_traits<cell> {
  __host__ __device__ static const int* encode(const cell& key) { return &key.index; }
};

hipError_t sort(std::size_t& bytes, cell* keys) { return wavesort::msb_radix_sort_keys(nullptr, bytes, keys, keys, 1); }
