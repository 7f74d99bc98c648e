// expect: wavesort: a container would be copied. Pass a pointer
#include <vector>
#include <wavesort/wavesort.hpp>

hipError_t call() {
  std::vector<int> keys{3, 1, 2};
  return wavesort::sort_keys(keys, keys, 3);
}
