// expect: a merge's second input must convert to its first
#include <wavesort/device/merge.hpp>

hipError_t merge(std::size_t& bytes, const int* a, char* const* b, int* out) {
  return wavesort::merge(nullptr, bytes, a, b, out, 1, 1);
}
