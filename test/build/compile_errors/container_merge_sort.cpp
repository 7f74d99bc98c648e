// expect: wavesort: a container would be copied. Pass a pointer
#include <vector>
#include <wavesort/wavesort.hpp>

hipError_t call() {
  std::vector<int> keys{3, 1, 2};
  std::vector<float> values(3);
  std::size_t bytes = 0;
  return wavesort::merge_sort(nullptr, bytes, keys, keys, values, values, 3);
}
