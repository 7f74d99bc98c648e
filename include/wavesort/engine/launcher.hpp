// Puts a plan's kernels on a stream. After one step fails the rest do nothing, so a plan checks once, at its end.
#pragma once

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <wavesort/core/error.hpp>
#include <wavesort/engine/kernel.hpp>

namespace wavesort::detail {

/// Calls `body` with `family` as a compile-time constant.
template <std::size_t Index = 0, class Body>
auto with_family(gpu_family family, Body body) {
  if constexpr (Index + 1 < platform_families.size()) {
    if (family != platform_families[Index]) return with_family<Index + 1>(family, body);
  }
  return body(std::integral_constant<gpu_family, platform_families[Index]>{});
}

class launcher {
 public:
  /// AMD drops work silently once blocks times threads reaches 2^32. A kernel with more work than this strides.
  static constexpr u64 max_blocks = (u64{1} << 22) - 1;

  /// `Tag` is any type that the call's kernels depend on.
  template <class Tag>
  launcher(hipStream_t stream, bool debug, std::type_identity<Tag> /*tag*/) : stream_(stream), debug_(debug) {
    check("the device query", query_device<Tag>(device_));
    if (debug_ && ok()) check("work before this call", hipStreamSynchronize(stream_));
  }

  [[nodiscard]] hipError_t error() const { return error_; }
  [[nodiscard]] bool ok() const { return error_ == hipSuccess; }
  [[nodiscard]] bool debug() const { return debug_; }
  [[nodiscard]] gpu_family family() const { return device_.family; }
  [[nodiscard]] unsigned multiprocessors() const { return device_.multiprocessors; }

  template <class Kernel>
  [[nodiscard]] tile_shape shape_of() const {
    return with_family(family(), [](auto f) { return Kernel::template on<decltype(f)::value>::shape; });
  }

  /// How many blocks of `Kernel` the device is expected to run at once. Only speed depends on it.
  template <class Kernel>
  [[nodiscard]] u64 resident_blocks() const {
    return larger(u64{device_.multiprocessors} * shape_of<Kernel>().blocks, 1);
  }

  /// Launches `blocks` blocks, but at least one and at most `max_blocks`.
  template <class Kernel>
  void launch(const char* stage, u64 blocks, const Kernel& kernel) {
    if (!ok()) return;
    const std::size_t shared_bytes = with_family(family(), [](auto f) {
      constexpr std::size_t bytes = sizeof(typename Kernel::template on<decltype(f)::value>::storage);
      // nvcc compiles the host's side for both its families, so a Config is held only to the larger of their limits.
      constexpr gpu_family held_to = decltype(f)::value == gpu_family::turing ? gpu_family::hopper : decltype(f)::value;
      constexpr std::size_t taken_by_votes = 16;  // `barrier_count` on AMD, with padding
      static_assert(bytes + taken_by_votes <= shared_memory_limit(held_to),
                    "wavesort: this tile does not fit in a block's shared memory; use fewer threads or items");
      return bytes;
    });
    const launch_shape shape{static_cast<unsigned>(lesser(larger(blocks, 1), max_blocks)), shape_of<Kernel>().threads,
                             shared_bytes, device_.overlaps_launches};
    const auto start = debug_ ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point{};
    check(stage, detail::launch(run_kernel<Kernel>, shape, stream_, kernel));
    if (debug_ && ok()) {
      check(stage, hipStreamSynchronize(stream_));
      const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
      std::printf("wavesort: %s: %u blocks of %u threads, %.3f ms\n", stage, shape.blocks, shape.threads, time.count());
    }
  }

  /// Launches no more blocks than run at once, for a kernel whose blocks take task after task.
  template <class Kernel>
  void launch_resident(const char* stage, u64 tasks, const Kernel& kernel) {
    launch(stage, lesser(tasks, resident_blocks<Kernel>()), kernel);
  }

  /// Zeroes `count` objects.
  template <class T>
  void zero(T* objects, u64 count = 1) {
    static_assert(sizeof(T) % sizeof(u64) == 0 && alignof(T) >= alignof(u64));
    const u64 words = count * (sizeof(T) / sizeof(u64));
    launch_resident("clear", ceil_div(words, 1024), zero_kernel{reinterpret_cast<u64*>(objects), words});
  }

  /// Waits for the device, so only `debug_synchronous` may use it.
  template <class T>
  T read_back(const T* object) {
    T copy{};
    if (ok()) check("reading back", hipMemcpyAsync(&copy, object, sizeof(T), hipMemcpyDeviceToHost, stream_));
    if (ok()) check("reading back", hipStreamSynchronize(stream_));
    return copy;
  }

 private:
  void check(const char* stage, hipError_t error) {
    if (error != hipSuccess) error_ = fail(error, "%s failed: %s", stage, hipGetErrorString(error));
  }

  hipStream_t stream_;
  bool debug_;
  device_info device_;
  hipError_t error_ = hipSuccess;
};

}  // namespace wavesort::detail
