// expect: like a merge's two inputs, must have one value type
#include <wavesort/device/merge.hpp>

hipError_t merge(std::size_t& bytes, const int* a, const float* b, float* out) {
  return wavesort::merge(nullptr, bytes, a, b, out, 1, 1);
}
