// Takes the version that the package should have.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "consumer.hpp"

namespace {

__global__ void count_threads(unsigned* count) { atomicAdd(count, 1U); }

bool own_kernel_runs() {
  void* device = nullptr;
  unsigned count = 0;
  if (hipMalloc(&device, sizeof count) != hipSuccess || hipMemset(device, 0, sizeof count) != hipSuccess) return false;
  hipLaunchKernelGGL(count_threads, dim3(3), dim3(64), 0, nullptr, static_cast<unsigned*>(device));
  return hipMemcpy(&count, device, sizeof count, hipMemcpyDeviceToHost) == hipSuccess &&
         hipFree(device) == hipSuccess && count == 3 * 64;
}

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Failed: %s\n", what);
  std::exit(EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string version = std::to_string(WAVESORT_VERSION_MAJOR) + '.' + std::to_string(WAVESORT_VERSION_MINOR) +
                              '.' + std::to_string(WAVESORT_VERSION_PATCH);
  require(argc == 2 && version == argv[1], "the headers have the package's version");
  require(own_kernel_runs(), "the program's own kernel runs");
#if defined(WITH_SORTS)
  require(first_library_sorts(), "the first shared library sorts");
  require(second_library_sorts(), "the second shared library sorts");
#endif
  return EXIT_SUCCESS;
}
