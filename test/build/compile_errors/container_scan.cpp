// expect: wavesort: a container would be copied. Pass a pointer
#include <array>
#include <wavesort/wavesort.hpp>

hipError_t call() {
  std::array<int, 3> items{3, 1, 2};
  std::size_t bytes = 0;
  return wavesort::inclusive_scan(nullptr, bytes, items, items, 3);
}
