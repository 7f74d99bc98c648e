// The library's only `__global__` function. A kernel is a struct of its arguments with a member template
// `on<gpu_family>`, which has a `tile_shape shape`, a type `storage` for its shared memory, and a static
// `run(arguments, storage)`.
//
// Where the GPU has programmatic dependent launch, a kernel's blocks may be set up while the previous kernel still
// runs, and they begin by waiting for it.
#pragma once

#include <wavesort/core/config.hpp>
#include <wavesort/launch/handover.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A kernel with this member does not let the next kernel's blocks be set up before it ends.
template <class Kernel>
concept delaying_kernel = Kernel::delays_next_launch;

/// If this member is true, the kernel depends only on what the previous kernel waited for, so the two may run at once.
template <class Kernel>
concept overlapping_kernel = std::same_as<decltype(Kernel::overlaps_previous), bool>;

template <class Kernel>
struct device_shape {
  static constexpr unsigned threads = Kernel::template on<device_family>::shape.threads;
  static constexpr unsigned blocks = Kernel::template on<device_family>::shape.blocks;
};

namespace {  // see `launcher`

template <class Kernel>
__global__ void WAVESORT_LAUNCH_BOUNDS(device_shape<Kernel>::threads, device_shape<Kernel>::blocks)
    run_kernel(Kernel arguments) {
  using body = typename Kernel::template on<device_family>;
  bool overlaps = false;
  if constexpr (overlapping_kernel<Kernel>) overlaps = arguments.overlaps_previous;
  if (!overlaps) wait_for_previous_kernel();
  if constexpr (!delaying_kernel<Kernel>) let_next_kernel_start();
  if (overlaps) block_acquire();
  body::run(arguments, block_memory<typename body::storage>());
  if (overlaps && blockIdx.x == 0) wait_for_previous_kernel();  // so the next kernel waits for both
}

}  // namespace

/// HIP's 64-bit atomics take `unsigned long long`, which `u64` need not be.
WAVESORT_DEVICE u64 fetch_add(u64* counter, u64 amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(counter), static_cast<unsigned long long>(amount));
}

/// Zeroes `count` words. A memset would do, but the next kernel cannot be set up while a memset runs.
struct zero_kernel {
  u64* words;
  u64 count;

  template <gpu_family>
  struct on {
    static constexpr unsigned threads = 256;
    static constexpr tile_shape shape{threads, 1, 4};
    struct storage {};

    static WAVESORT_DEVICE void run(const zero_kernel& self, storage& /*shared*/) {
      for (u64 i = u64{blockIdx.x} * threads + threadIdx.x; i < self.count; i += u64{gridDim.x} * threads) {
        self.words[i] = 0;
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
