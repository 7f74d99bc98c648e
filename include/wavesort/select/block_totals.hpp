// Sums and extremes over a block whose number of waves is known only when running.
#pragma once

#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The least and the greatest of some codes. It is empty if `low` is above `high`.
template <class Code>
struct code_span {
  Code low;
  Code high;
};

/// All the threads call together, and each call is a barrier. `Word` is at least as wide as any type that is passed.
template <class Word, unsigned MostThreads>
class block_totals {
 public:
  struct storage {
    Word of_waves[2][2][MostThreads / min_wave_size];  ///< used in turn, so that one barrier a call is enough
  };

  template <class Sum>
  struct prefix {
    Sum before;
    Sum total;
  };

  WAVESORT_DEVICE explicit block_totals(storage& shared) : shared_(shared) {}

  /// Scans what the last lane of each wave gives.
  template <class Sum>
  WAVESORT_DEVICE prefix<Sum> across_waves(Sum of_wave) {
    turn_ ^= 1;
    if (own_lane() == wave_size - 1) shared_.of_waves[turn_][0][own_wave()] = of_wave;
    __syncthreads();
    const auto mine = static_cast<Sum>(own_lane() < waves() ? shared_.of_waves[turn_][0][own_lane()] : 0);
    const Sum through = warp_scan<Sum, wave_size>::inclusive(mine);
    return {item_from<wave_size>(through - mine, own_wave()), item_from<wave_size>(through, wave_size - 1)};
  }

  /// Scans what each thread gives.
  template <class Sum>
  WAVESORT_DEVICE prefix<Sum> across_threads(Sum own) {
    const Sum through = warp_scan<Sum, wave_size>::inclusive(own);
    const prefix<Sum> earlier = across_waves(through);
    return {earlier.before + through - own, earlier.total};
  }

  /// The span that covers every thread's.
  template <class Code>
  WAVESORT_DEVICE code_span<Code> cover(code_span<Code> own) {
    turn_ ^= 1;
    Code ends[]{~own.low, own.high};  // complemented, so that both are found as the greatest
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(ends[end]);
      if (own_lane() == 0) shared_.of_waves[turn_][end][own_wave()] = ends[end];
    });
    __syncthreads();
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(static_cast<Code>(shared_.of_waves[turn_][end][lesser(own_lane(), waves() - 1)]));
    });
    return {~ends[0], ends[1]};
  }

 private:
  // These are opaque, or the addresses that follow from them take registers all through a kernel.
  static WAVESORT_DEVICE unsigned own_wave() { return opaque(threadIdx.x) / wave_size; }
  static WAVESORT_DEVICE unsigned own_lane() { return opaque(threadIdx.x) % wave_size; }
  static WAVESORT_DEVICE unsigned waves() { return blockDim.x / wave_size; }

  storage& shared_;
  unsigned turn_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
