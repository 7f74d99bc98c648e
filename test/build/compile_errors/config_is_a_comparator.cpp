// expect: the first template argument is a Config
#include <wavesort/device/merge.hpp>

hipError_t call(int* keys, std::size_t& bytes) {
  return wavesort::merge_sort<wavesort::greater<int>>(nullptr, bytes, keys, keys, 3);
}
