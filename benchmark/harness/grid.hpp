// Grid-stride loops, for the kernels that make and compare data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <wavesort/platform/platform.hpp>

#include "harness/device.hpp"

namespace bench {

__device__ inline std::size_t first_index() { return (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x; }
__device__ inline std::size_t grid_size() { return std::size_t{gridDim.x} * blockDim.x; }

template <class Kernel, class... Arguments>
void launch_over(std::size_t n, Kernel kernel, Arguments... arguments) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>((n / threads) + 1, 8192));
  hipLaunchKernelGGL(kernel, dim3(blocks), dim3(threads), 0, nullptr, arguments...);
  check(hipGetLastError(), "launch a kernel");
}

}  // namespace bench
