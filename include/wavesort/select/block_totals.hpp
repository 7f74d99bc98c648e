// Block-wide prefix sums and min/max reductions, for a block whose size is known only at run time.
#pragma once

#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The least and the greatest of a set of codes. The set is empty if `low` is greater than `high`.
template <class Code>
struct code_span {
  Code low;
  Code high;
};

/// The whole block must call each function, and each call contains one barrier. `Word` must be at least as wide as any
/// type that is passed.
template <class Word, unsigned MaxThreads>
class block_totals {
 public:
  struct storage {
    Word of_waves[2][2][MaxThreads / min_wave_size];  ///< double-buffered, so one barrier per call is enough
  };

  template <class Sum>
  struct prefix {
    Sum before;
    Sum total;
  };

  WAVESORT_DEVICE explicit block_totals(storage& shared) : shared_(shared) {}

  /// An exclusive sum over the waves. Only the argument of each wave's last lane is used.
  template <class Sum>
  WAVESORT_DEVICE prefix<Sum> across_waves(Sum of_wave) {
    buffer_ ^= 1;
    if (own_lane() == wave_size - 1) shared_.of_waves[buffer_][0][own_wave()] = of_wave;
    __syncthreads();
    const auto mine = static_cast<Sum>(own_lane() < waves() ? shared_.of_waves[buffer_][0][own_lane()] : 0);
    if constexpr (std::same_as<Sum, u32>) {
      return {wave_sum(own_lane() < own_wave() ? mine : 0), wave_sum(mine)};
    } else {
      const Sum inclusive = sum_up_to_lane(mine);
      return {shuffle_item<wave_size>(inclusive - mine, own_wave()), shuffle_item<wave_size>(inclusive, wave_size - 1)};
    }
  }

  /// An exclusive sum over the threads.
  template <class Sum>
  WAVESORT_DEVICE prefix<Sum> across_threads(Sum own) {
    const Sum inclusive = sum_up_to_lane(own);
    const prefix<Sum> earlier = across_waves(inclusive);
    return {earlier.before + inclusive - own, earlier.total};
  }

  /// Returns the smallest span that contains the spans of all the threads.
  template <class Code>
  WAVESORT_DEVICE code_span<Code> reduce_span(code_span<Code> own) {
    buffer_ ^= 1;
    Code ends[]{~own.low, own.high};  // `low` is complemented, so that a max reduction finds both ends
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(ends[end]);
      if (own_lane() == 0) shared_.of_waves[buffer_][end][own_wave()] = ends[end];
    });
    __syncthreads();
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(static_cast<Code>(shared_.of_waves[buffer_][end][lesser(own_lane(), waves() - 1)]));
    });
    return {~ends[0], ends[1]};
  }

 private:
  static WAVESORT_DEVICE u32 sum_up_to_lane(u32 own) { return quick_inclusive_sum(own); }
  template <class Sum>
  static WAVESORT_DEVICE Sum sum_up_to_lane(Sum own) {
    return warp_scan<Sum, wave_size>::inclusive(own);
  }

  // Without `opaque`, the compiler keeps the addresses derived from these in registers for the whole kernel.
  static WAVESORT_DEVICE unsigned own_wave() { return opaque(threadIdx.x) / wave_size; }
  static WAVESORT_DEVICE unsigned own_lane() { return opaque(threadIdx.x) % wave_size; }
  static WAVESORT_DEVICE unsigned waves() { return blockDim.x / wave_size; }

  storage& shared_;
  unsigned buffer_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
