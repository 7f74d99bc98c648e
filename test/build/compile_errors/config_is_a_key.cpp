// expect: the first template argument is a Config
#include <wavesort/device/scan.hpp>

hipError_t call(int* items, std::size_t& bytes) {
  return wavesort::inclusive_scan<int>(nullptr, bytes, items, items, 3);
}
