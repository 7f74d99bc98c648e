// What the tests of the primitives share. Most launch one block for each case, so that a kernel is launched once.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>
#include <wavesort/core/utility.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {

/// The most that a kernel's `__shared__` variables may take.
#if defined(__CUDACC__) || defined(WAVESORT_EMULATED_NVIDIA)
inline constexpr unsigned shared_variable_bytes = 48 * 1024;
#else
inline constexpr unsigned shared_variable_bytes = 64 * 1024;
#endif

__device__ inline unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

template <class... Parameters>
void run_blocks(void (*kernel)(Parameters...), std::size_t blocks, dim3 threads,
                std::type_identity_t<Parameters>... arguments) {
  hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(blocks)), threads, 0, nullptr, arguments...);
  require(hipGetLastError());
  require(hipDeviceSynchronize());
}

/// The lanes in a wave of the device in use. Host code cannot take it from `wave_size`.
inline unsigned lanes_on_device() {
  int lanes = 0;
  require(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  return static_cast<unsigned>(lanes);
}

/// Valid counts at both ends of a tile, beyond them, and round the edges of a thread and of a wave.
inline std::vector<int> valid_counts(unsigned threads, unsigned items) {
  const auto each = static_cast<int>(items);
  const auto all = static_cast<int>(threads * items);
  return {-3, 0, 1, each, each + 1, 32 * each + 1, 64 * each - 1, all / 2, 2 * all / 3, all - 1, all, all + 9};
}

inline unsigned clamped(int valid, unsigned capacity) {
  return std::min(static_cast<unsigned>(std::max(valid, 0)), capacity);
}

inline std::vector<u32> random_words(std::size_t n, u64 bound = u64{1} << 32) {
  random_source random(n);
  std::vector<u32> words(n);
  for (u32& word : words) word = static_cast<u32>(random.below(bound));
  return words;
}

}  // namespace wavesort::test
