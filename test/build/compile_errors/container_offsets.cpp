// expect: wavesort: a container would be copied. Pass a pointer
#include <vector>
#include <wavesort/wavesort.hpp>

hipError_t call() {
  int* keys = nullptr;
  const std::vector<int> offsets{0, 3};
  return wavesort::sort_keys(keys, keys, wavesort::segments{3, 1, offsets, offsets});
}
