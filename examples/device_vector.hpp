// What the examples share: error checks, and an array on the device.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <wavesort/wavesort.hpp>

namespace example {

inline void check(hipError_t error, const char* action) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "Could not %s: %s. %s\n", action, hipGetErrorString(error), wavesort::last_error_message());
  std::exit(EXIT_FAILURE);
}

inline void verify(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "Wrong: it should hold that %s.\n", claim);
  std::exit(EXIT_FAILURE);
}

template <class T>
class device_vector {
 public:
  explicit device_vector(std::size_t size) : size_(size) { check(hipMalloc(&data_, size * sizeof(T)), "allocate"); }
  explicit device_vector(const std::vector<T>& host) : device_vector(host.size()) {
    check(hipMemcpy(data_, host.data(), size_ * sizeof(T), hipMemcpyHostToDevice), "copy to the device");
  }
  device_vector(const device_vector&) = delete;
  device_vector& operator=(const device_vector&) = delete;
  ~device_vector() { check(hipFree(data_), "free"); }

  [[nodiscard]] T* data() const { return data_; }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(size_);
    check(hipMemcpy(host.data(), data_, size_ * sizeof(T), hipMemcpyDeviceToHost), "copy to the host");
    return host;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Runs `kernel` in at least `threads` threads.
template <class Kernel, class... Arguments>
void launch(Kernel kernel, std::size_t threads, hipStream_t stream, Arguments... arguments) {
  hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(threads / 256 + 1)), dim3(256), 0, stream, arguments...);
  check(hipGetLastError(), "launch a kernel");
}

}  // namespace example
