#include <algorithm>
#include <random>
#include <vector>

#include "consumer.hpp"

bool ENTRY_POINT() {
  constexpr std::size_t n = 30'000;
  constexpr std::size_t key_bytes = n * sizeof(unsigned);
  std::vector<unsigned> keys(n);
  std::vector<unsigned> sorted(n);
  std::mt19937 random(1);
  std::generate(keys.begin(), keys.end(), [&] { return static_cast<unsigned>(random()); });

  void* device = nullptr;
  void* scratch = nullptr;
  std::size_t bytes = 0;
  const bool ran = sort_in_place(nullptr, bytes, nullptr, n) == hipSuccess &&
                   hipMalloc(&scratch, bytes) == hipSuccess && hipMalloc(&device, key_bytes) == hipSuccess &&
                   hipMemcpy(device, keys.data(), key_bytes, hipMemcpyHostToDevice) == hipSuccess &&
                   sort_in_place(scratch, bytes, static_cast<unsigned*>(device), n) == hipSuccess &&
                   hipMemcpy(sorted.data(), device, key_bytes, hipMemcpyDeviceToHost) == hipSuccess &&
                   hipFree(device) == hipSuccess && hipFree(scratch) == hipSuccess;
  std::sort(keys.begin(), keys.end());
  return ran && sorted == keys;
}
