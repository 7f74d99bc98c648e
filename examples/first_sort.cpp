// The README's program. CTest checks what it prints.
#include <cstdio>
#include <wavesort/wavesort.hpp>

int main() {
  float prices[] = {9.5F, 2.25F, 7.0F, 4.75F};
  float* on_device = nullptr;
  hipError_t error = hipMalloc(&on_device, sizeof prices);
  if (error == hipSuccess) error = hipMemcpy(on_device, prices, sizeof prices, hipMemcpyHostToDevice);
  if (error == hipSuccess) error = wavesort::sort_keys(on_device, on_device, 4, {.descending = true});
  if (error == hipSuccess) error = hipMemcpy(prices, on_device, sizeof prices, hipMemcpyDeviceToHost);
  if (error == hipSuccess) error = hipFree(on_device);
  if (error != hipSuccess) {
    std::fprintf(stderr, "%s. %s\n", hipGetErrorString(error), wavesort::last_error_message());
    return 1;
  }
  for (const float price : prices) std::printf("%g ", price);  // 9.5 7 4.75 2.25
}
