// `partial_barrier` for GPUs that have only a barrier for the whole block.
#pragma once

#if defined(WAVESORT_EMULATOR)
#include <wavesort/platform/emulator.hpp>
#else
#include <wavesort/platform/amd.hpp>
#endif

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Counts the arrivals of waves since `open`. A waiting wave spins until the count reaches the next multiple of the
/// number of waves that take part.
class partial_barrier {
 public:
  WAVESORT_DEVICE void open(unsigned /*threads*/) { arrived_ = 0; }
  static WAVESORT_DEVICE void close() {}

  WAVESORT_DEVICE void arrive(unsigned /*id*/, unsigned /*threads*/) { record_arrival(); }

  WAVESORT_DEVICE void wait(unsigned /*id*/, unsigned threads) {
    const unsigned waves = threads / wave_size;
    const u32 complete = (record_arrival() / waves + 1) * waves;
    while (lane_id() == 0 && *static_cast<volatile u32*>(&arrived_) < complete) back_off();
    wave_barrier();
    __threadfence_block();
  }

 private:
  WAVESORT_DEVICE u32 record_arrival() {
    __threadfence_block();
    wave_barrier();
    return lane_id() == 0 ? atomicAdd(&arrived_, 1U) : 0;
  }

  u32 arrived_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
