// What the examples share: error checks, an array on the device, and a graph.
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
  explicit device_vector(const std::vector<T>& host) : device_vector(host.size()) { assign(host); }
  device_vector(const device_vector&) = delete;
  device_vector& operator=(const device_vector&) = delete;
  ~device_vector() { check(hipFree(data_), "free"); }

  [[nodiscard]] T* data() const { return data_; }

  void assign(const std::vector<T>& host) const {
    check(hipMemcpy(data_, host.data(), size_ * sizeof(T), hipMemcpyHostToDevice), "copy to the device");
  }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(size_);
    check(hipMemcpy(host.data(), data_, size_ * sizeof(T), hipMemcpyDeviceToHost), "copy to the host");
    return host;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

class recorded_graph {
 public:
  /// `record(stream)` puts the work on a stream, which captures it.
  template <class Record>
  explicit recorded_graph(Record record) {
    hipGraph_t graph = nullptr;
    check(hipStreamCreate(&stream_), "create a stream");
    check(hipStreamBeginCapture(stream_, hipStreamCaptureModeGlobal), "begin the capture");
    record(stream_);
    check(hipStreamEndCapture(stream_, &graph), "end the capture");
    check(hipGraphInstantiate(&executable_, graph, nullptr, nullptr, 0), "instantiate the graph");
    check(hipGraphDestroy(graph), "destroy the graph");
  }
  recorded_graph(const recorded_graph&) = delete;
  recorded_graph& operator=(const recorded_graph&) = delete;
  ~recorded_graph() {
    check(hipGraphExecDestroy(executable_), "destroy the graph");
    check(hipStreamDestroy(stream_), "destroy the stream");
  }

  void run() const {
    check(hipGraphLaunch(executable_, stream_), "replay the graph");
    check(wavesort::synchronize(stream_), "finish the graph");
  }

 private:
  hipStream_t stream_ = nullptr;
  hipGraphExec_t executable_ = nullptr;
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Runs `kernel` in at least `threads` threads.
template <class Kernel, class... Arguments>
void launch(Kernel kernel, std::size_t threads, hipStream_t stream, Arguments... arguments) {
  hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(threads / 256 + 1)), dim3(256), 0, stream, arguments...);
  check(hipGetLastError(), "launch a kernel");
}

}  // namespace example
