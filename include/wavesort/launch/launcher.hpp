// Launches a plan's kernels on a stream. The first error is kept and later launches do nothing, so a plan never has to
// check for errors.
#pragma once

#include <cstdio>
#include <ctime>
#include <wavesort/launch/device_state.hpp>
#include <wavesort/launch/kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Calls `body` with `family` as a compile-time constant.
template <std::size_t Index = 0, class Body>
auto with_family(gpu_family family, Body body) {
  if constexpr (Index + 1 < platform_families.size()) {
    if (family != platform_families[Index]) return with_family<Index + 1>(family, body);
  }
  return body(std::integral_constant<gpu_family, platform_families[Index]>{});
}

/// A kernel whose blocks of more than `guaranteed_threads` are launched only on devices where they fit.
template <class Body>
concept has_guaranteed_threads = requires { Body::guaranteed_threads; };

/// A kernel for which `debug_synchronous` prints more than its time.
template <class Kernel, class Launcher>
concept prints_counts = requires(Launcher& gpu, const Kernel& kernel) { print_counts(gpu, kernel); };

/// The shared memory that a kernel needs on every GPU of its family.
template <class Body>
constexpr std::size_t required_shared_bytes() {
  if constexpr (elastic_memory<typename Body::storage>) {
    return 0;
  } else if constexpr (has_guaranteed_threads<Body>) {
    return sizeof(typename Body::storage) - Body::storage::unused_bytes(Body::guaranteed_threads);
  } else {
    return sizeof(typename Body::storage);
  }
}

template <class Kernel, gpu_family Family>
launch_shape block_of(unsigned threads, std::size_t device_bytes) {
  using body = typename Kernel::template on<Family>;
  using storage = typename body::storage;
  // nvcc compiles the host code for both NVIDIA families, so a Config is checked only against the larger limit.
  constexpr gpu_family checked_family = Family == gpu_family::turing ? gpu_family::hopper : Family;
  constexpr std::size_t vote_bytes = 16;  // the LDS that `barrier_count` uses on AMD, with padding
  static_assert(required_shared_bytes<body>() + vote_bytes <= shared_memory_limit(checked_family) + extra_shared_memory,
                "wavesort: this tile does not fit in a block's shared memory; use fewer threads or items");
  launch_shape shape{0, threads != 0 ? threads : body::shape.threads, sizeof(storage), 0, trimmed_memory<storage>};
  if constexpr (elastic_memory<storage>) {
    shape.shared_bytes = lesser(sizeof(storage), device_bytes - vote_bytes);
  } else if constexpr (trimmed_memory<storage>) {
    const std::size_t used = sizeof(storage) - storage::unused_bytes(shape.threads);
    shape.shared_bytes = larger(lesser(sizeof(storage), device_bytes), used);
    shape.unused_bytes = shape.shared_bytes - used;
  }
  return shape;
}

// Each translation unit may be built for other GPUs, so each has a launcher and kernels of its own. A function that
// takes a launcher is then private to the unit too, and the public functions are `static`. So a linker can never give
// one build's threads and shared memory to another build's kernel.
namespace {

class launcher {
 public:
  /// AMD drops work silently once blocks times threads reaches 2^32. A kernel with more work than this strides.
  static constexpr u64 max_blocks = (u64{1} << 22) - 1;

  /// With `debug`, it waits for each launch, prints its time, and calls `print_counts(launcher, kernel)` if the kernel
  /// has such an overload.
  template <class Unit = launcher>
  launcher(hipStream_t stream, bool debug) : stream_(explicit_stream(stream)), debug_(debug) {
    int stream_device = 0;
    error_ = query_devices(stream_, device_, stream_device);
    if (ok() && stream_device != device_) {
      error_ = fail(hipErrorInvalidValue, "the stream belongs to device %d, but the current device is %d",
                    stream_device, device_);
    }
    if (ok()) check("the device query", query_device<Unit>(device_, info_));
    if (ok() && debug_) check("work before this call", hipStreamSynchronize(stream_));
    if (ok()) error_ = take_fault(device_, stream_, waited_for::nothing);
  }

  [[nodiscard]] hipError_t error() const { return error_; }
  [[nodiscard]] bool ok() const { return error_ == hipSuccess; }
  [[nodiscard]] bool waits() const { return debug_; }
  [[nodiscard]] gpu_family family() const { return info_.family; }
  [[nodiscard]] unsigned multiprocessors() const { return info_.multiprocessors; }
  [[nodiscard]] std::size_t shared_memory() const { return info_.shared_memory; }
  [[nodiscard]] hipStream_t stream() const { return stream_; }
  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] pool_use pool() const { return info_.pool; }

  template <class Kernel>
  [[nodiscard]] tile_shape shape_of() const {
    return with_family(family(), [](auto f) { return Kernel::template on<decltype(f)::value>::shape; });
  }

  /// Whether the device has enough shared memory for a block of `Kernel` with all its threads.
  template <class Kernel>
  [[nodiscard]] bool holds() const {
    return block_for<Kernel>(0).shared_bytes <= info_.shared_memory;
  }

  /// How many blocks of `Kernel` the device runs at once, with `threads` as in `launch`. Only speed depends on it.
  template <class Kernel>
  [[nodiscard]] u64 resident_blocks(unsigned threads = 0) {
    struct occupancy {
      int device;
      int blocks;
    };
    static thread_local occupancy cache[1024 / max_wave_size + 1]{};
    occupancy& known = cache[threads / max_wave_size];
    if (ok() && (known.blocks == 0 || known.device != device_)) {
      known = {device_, 0};
      check("the occupancy query",
            query_occupancy(run_kernel<Kernel>, block_for<Kernel>(threads), info_, known.blocks));
    }
    return larger(u64{info_.multiprocessors} * static_cast<unsigned>(known.blocks), 1);
  }

  /// Returns the reporter for a kernel that may find bad input.
  [[nodiscard]] fault_reporter faults() {
    fault_reporter reporter;
    stream_info stream;
    device_state* state = nullptr;
    if (ok()) error_ = query_stream(stream_, stream);
    if (ok()) error_ = find_or_add_device_state(device_, state);
    const auto find_reporter = [&] { return state->faults.reporter_for(stream, reporter); };
    if (ok()) check("allocating the log of faults", allocate_or_release(find_reporter));
    return reporter;
  }

  /// Launches `blocks` blocks, but at least one and at most `max_blocks`. A kernel with `trimmed_memory` may be given
  /// fewer `threads` than its shape has.
  template <class Kernel>
  void launch(const char* stage, u64 blocks, const Kernel& kernel, unsigned threads = 0) {
    if (!ok()) return;
    launch_shape shape = block_for<Kernel>(threads);
    shape.blocks = static_cast<unsigned>(lesser(larger(blocks, 1), max_blocks));
    shape.overlap = info_.overlaps_launches;
    const double start = debug_ ? milliseconds() : 0;
    check(stage, detail::launch(run_kernel<Kernel>, shape, stream_, kernel));
    if (!debug_ || !ok()) return;
    check(stage, hipStreamSynchronize(stream_));
    std::printf("wavesort: %s: %u blocks of %u threads, %.3f ms\n", stage, shape.blocks, shape.threads,
                milliseconds() - start);
    if (ok()) error_ = take_fault(device_, stream_, waited_for::nothing);
    if constexpr (prints_counts<Kernel, launcher>) {
      if (ok()) print_counts(*this, kernel);
    }
  }

  /// Launches a persistent kernel, whose blocks loop over the tasks: no more blocks than can be resident at once.
  template <class Kernel>
  void launch_resident(const char* stage, u64 tasks, const Kernel& kernel) {
    launch(stage, lesser(tasks, resident_blocks<Kernel>()), kernel);
  }

  /// Zeroes `count` objects.
  template <class T>
  void zero(T* objects, u64 count = 1) {
    static_assert(sizeof(T) % sizeof(u64) == 0 && alignof(T) >= alignof(u64));
    const u64 words = count * sizeof(T) / sizeof(u64);
    launch_resident("clear", ceil_div(words, 1024), zero_kernel{reinterpret_cast<u64*>(objects), words});
  }

  /// Waits for the device, so only `print_counts` may use it.
  template <class T>
  T read_back(const T* object) {
    T copy{};
    if (ok()) check("reading back", hipMemcpyAsync(&copy, object, sizeof(T), hipMemcpyDeviceToHost, stream_));
    if (ok()) check("reading back", hipStreamSynchronize(stream_));
    return copy;
  }

 private:
  template <class Kernel>
  [[nodiscard]] launch_shape block_for(unsigned threads) const {
    return with_family(family(),
                       [&](auto f) { return block_of<Kernel, decltype(f)::value>(threads, info_.shared_memory); });
  }

  void check(const char* stage, hipError_t error) { error_ = check_runtime(stage, error); }

  static double milliseconds() {
    std::timespec now{};
    std::timespec_get(&now, TIME_UTC);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) * 1e-6;
  }

  hipStream_t stream_;
  bool debug_;
  int device_ = 0;
  device_info info_;
  hipError_t error_ = hipSuccess;
};

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::detail
