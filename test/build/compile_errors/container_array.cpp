// expect: wavesort: a container would be copied. Pass a pointer
#include <array>
#include <wavesort/wavesort.hpp>

hipError_t call() {
  std::array<int, 3> keys{3, 1, 2};
  return wavesort::sort_keys(keys, keys, 3);
}
