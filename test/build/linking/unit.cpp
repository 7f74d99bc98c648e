// One object's sorts. UNIT names its function; every object instantiates the same templates.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>
#include <wavesort/device/sort.hpp>

#include "units.hpp"

namespace {

#if defined(WAVESORT_EMULATOR)
constexpr std::size_t length = 6000;
#else
constexpr std::size_t length = 600'000;
#endif

template <class Shape>
bool sorts(const Shape& shape, std::size_t groups) {
  constexpr std::size_t bytes = 2 * length * sizeof(unsigned);
  std::vector<unsigned> keys(2 * length);
  std::vector<unsigned> sorted(keys.size());
  std::generate(keys.begin(), keys.end(),
                [random = std::mt19937(1)]() mutable { return static_cast<unsigned>(random()); });
  unsigned* device = nullptr;
  const bool ran = hipMalloc(&device, bytes) == hipSuccess &&
                   hipMemcpy(device, keys.data(), bytes, hipMemcpyHostToDevice) == hipSuccess &&
                   wavesort::sort_keys(device, device, shape) == hipSuccess && wavesort::synchronize() == hipSuccess &&
                   hipMemcpy(sorted.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess &&
                   hipFree(device) == hipSuccess;
  if (!ran) std::fprintf(stderr, "%s\n", wavesort::last_error_message());
  const auto middle = keys.begin() + static_cast<std::ptrdiff_t>(keys.size() / groups);
  std::sort(keys.begin(), middle);
  std::sort(middle, keys.end());
  return ran && sorted == keys;
}

}  // namespace

bool UNIT() {
#if defined(BY_ROWS)
  return sorts(wavesort::rows{2, length}, 2);
#else
  return sorts(2 * length, 1);
#endif
}
