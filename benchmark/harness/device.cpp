#include "harness/device.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <wavesort/platform/platform.hpp>
#include <wavesort/version.hpp>

#include "harness/grid.hpp"
#if defined(__CUDACC__)
#include <cub/version.cuh>
#else
#include <rocprim/rocprim_version.hpp>
#endif

namespace bench {
namespace {

using offset_type = unsigned long long;  // the 64-bit type that atomicMin takes

__global__ void find_difference(const std::byte* a, const std::byte* b, std::size_t bytes, offset_type* first) {
  const std::size_t words = bytes / sizeof(std::uint64_t);
  // The word after the last whole one is partial, or empty.
  for (std::size_t word = first_index(); word <= words; word += grid_size()) {
    const std::size_t begin = word * sizeof(std::uint64_t);
    if (word < words &&
        reinterpret_cast<const std::uint64_t*>(a)[word] == reinterpret_cast<const std::uint64_t*>(b)[word]) {
      continue;
    }
    for (std::size_t at = begin; at < bytes; ++at) {
      if (a[at] != b[at]) {
        atomicMin(first, static_cast<offset_type>(at));
        return;
      }
    }
  }
}

hipEvent_t make_event() {
  hipEvent_t event = nullptr;
  check(hipEventCreate(&event), "create an event");
  return event;
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(hipMalloc(&memory, bytes), "allocate " + std::to_string(bytes) + " bytes");
  return memory;
}

std::string dotted(int version) {
  return std::to_string(version / 100000) + '.' + std::to_string(version / 100 % 1000) + '.' +
         std::to_string(version % 100);
}

}  // namespace

void check(int error, const std::string& action) {
  if (error != static_cast<int>(hipSuccess)) {
    throw std::runtime_error("could not " + action + ": " + hipGetErrorString(static_cast<hipError_t>(error)));
  }
}

arena::arena() {
  // The largest row holds 3 GiB of input, and as much again for each of output, expected output and scratch.
  constexpr std::size_t enough = std::size_t{16} << 30;
  std::size_t available = 0;
  std::size_t total = 0;
  check(hipMemGetInfo(&available, &total), "ask for the GPU's free memory");
  const std::size_t bytes = std::min(enough, available / 8 * 7);
  memory_ = {static_cast<std::byte*>(allocate(bytes)), bytes};
}

arena::~arena() { static_cast<void>(hipFree(memory_.data())); }

buffer arena::take(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  const std::size_t begin = (used_ + alignment - 1) / alignment * alignment;
  if (begin + bytes > memory_.size()) {
    throw out_of_room("needs more than " + std::to_string(memory_.size() >> 20) + " MiB of GPU memory");
  }
  used_ = begin + bytes;
  return memory_.subspan(begin, bytes);
}

void copy(buffer from, buffer to) {
  check(hipMemcpyAsync(to.data(), from.data(), from.size(), hipMemcpyDeviceToDevice, nullptr), "copy");
}

void upload(std::span<const std::byte> host, buffer to) {
  check(hipMemcpy(to.data(), host.data(), host.size(), hipMemcpyHostToDevice), "copy to the device");
}

void fill(buffer to, unsigned char byte) { check(hipMemsetAsync(to.data(), byte, to.size(), nullptr), "fill"); }

std::size_t first_difference(buffer a, buffer b) {
  static auto* const device_first = static_cast<offset_type*>(allocate(sizeof(offset_type)));
  offset_type first = a.size();
  check(hipMemcpy(device_first, &first, sizeof first, hipMemcpyHostToDevice), "start a comparison");
  launch_over((a.size() / sizeof(std::uint64_t)) + 1, find_difference, a.data(), b.data(), a.size(), device_first);
  check(hipMemcpy(&first, device_first, sizeof first, hipMemcpyDeviceToHost), "finish the work");
  return first;
}

double milliseconds(const std::function<void()>& work) {
  static hipEvent_t start = make_event();
  static hipEvent_t stop = make_event();
  check(hipEventRecord(start, nullptr), "record an event");
  work();
  check(hipEventRecord(stop, nullptr), "record an event");
  check(hipEventSynchronize(stop), "finish the work");
  float elapsed = 0;
  check(hipEventElapsedTime(&elapsed, start, stop), "read the time");
  return elapsed;
}

machine describe_machine() {
  int device = 0;
  int interface_version = 0;
  hipDeviceProp_t properties{};
  check(hipGetDevice(&device), "find a GPU");
  check(hipGetDeviceProperties(&properties, device), "describe the GPU");
  check(hipDriverGetVersion(&interface_version), "ask for the driver's version");
#if defined(__CUDACC__)
  const std::string peer = "CUB " + dotted(CUB_VERSION);
  std::string driver =
      "CUDA " + std::to_string(interface_version / 1000) + '.' + std::to_string(interface_version % 1000 / 10);
  std::ifstream kernel_module("/sys/module/nvidia/version");
#else
  const std::string peer = "rocPRIM " + dotted(ROCPRIM_VERSION);
  std::string driver = "HIP " + std::to_string(interface_version);
  std::ifstream kernel_module("/sys/module/amdgpu/version");
#endif
  if (std::string version; kernel_module >> version) driver = version + " (" + driver + ')';
  return {.gpu = properties.name, .driver = driver, .peer = peer, .library = "wavesort " + dotted(WAVESORT_VERSION)};
}

}  // namespace bench
