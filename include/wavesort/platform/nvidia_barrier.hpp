// `partial_barrier` for NVIDIA GPUs, as a named barrier.
//
// Racecheck does not follow a named barrier for part of a block, and reports the accesses that it orders as hazards. So
// with WAVESORT_RACECHECK defined, each is an mbarrier, which racecheck does follow. That needs sm_80, and makes a
// radix sort up to 4% slower.
#pragma once

#include <wavesort/platform/common.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

class partial_barrier {
 public:
#if defined(WAVESORT_RACECHECK) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ void open(unsigned threads) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(threads) : "memory");
  }
  __device__ void close() { asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(address()) : "memory"); }

  /// Returns the phase at which the thread arrived.
  __device__ u64 arrive(unsigned /*id*/, unsigned /*threads*/) {
    u64 phase = 0;
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(phase) : "r"(address()) : "memory");
    return phase;
  }
  __device__ void wait(unsigned id, unsigned threads) {
    const u64 phase = arrive(id, threads);
    for (u32 is_over = 0; is_over == 0;) {
      asm volatile("{.reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                   : "=r"(is_over)
                   : "r"(address()), "l"(phase)
                   : "memory");
    }
    __syncwarp();
  }

 private:
  __device__ u32 address() const { return static_cast<u32>(__cvta_generic_to_shared(&state_)); }
#else
  static __device__ void open(unsigned /*threads*/) {}
  static __device__ void close() {}
  static __device__ void arrive(unsigned id, unsigned threads) {
    asm volatile("barrier.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
  }
  static __device__ void wait(unsigned id, unsigned threads) {
    asm volatile("barrier.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
  }

 private:
#endif
  u64 state_;  ///< unused by a named barrier, but the host and every architecture must agree on the size
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
