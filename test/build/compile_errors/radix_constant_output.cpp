// expect: output must be writable
#include <wavesort/device/radix_sort.hpp>

hipError_t sort(std::size_t& bytes, const int* keys) {
  return wavesort::radix_sort_keys(nullptr, bytes, keys, keys, 1);
}
