// expect: have the value type of its input
#include <wavesort/device/radix_sort.hpp>

hipError_t sort(std::size_t& bytes, const int* in, float* out) {
  return wavesort::radix_sort_keys(nullptr, bytes, in, out, 1);
}
