// Leading digits for floats. Their own leading bits are an exponent, which takes few values, so where they are spread
// like measurements it parts them better to cut their range into equal steps.
#pragma once

#include <wavesort/radix/job.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::detail {

/// Maps a float linearly to two digits, at the low end of its result. It keeps the keys' order, but merges neighbours.
struct float_scale {
  using bits = u32;
  using code = u32;
  static constexpr bool takes_any_bits = true;
  static constexpr u32 sign = top_bit<u32>;
  static constexpr u32 infinity = static_cast<u32>(infinity_bits<float>);

  float slope;  ///< zero where there is no scale
  float intercept;
  // A NaN stands as the finite float at the end where it belongs.
  u32 nan_keeps;
  u32 nan_sets;

  WAVESORT_DEVICE u32 operator()(u32 key) const {
    if ((key | sign) > (infinity | sign)) key = (key & nan_keeps) | nan_sets;
    // Fused by name, so that every kernel rounds alike. Adding 2^23 leaves an integer in the fraction's bits.
    const float unit = __saturatef(fmaf(copy_bits<float>(key), slope, intercept));
    return copy_bits<u32>(fmaf(unit, 0x1p16F - 1, 0x1p23F));
  }
};

inline constexpr unsigned scale_digits = 2;

template <class Job>
concept scalable = std::same_as<decltype(Job::order.codec), float_codec<u32>>;

/// The digits that a histogram counts: the key's, and then any of its scale.
template <class Job>
inline constexpr unsigned counted_digits = Job::max_digits + (scalable<Job> ? scale_digits : 0);

/// The same sort, by the scale's digits.
template <class Job>
using scaled_job_of =
    sort_job<key_order<float_scale>, decltype(Job::keys), decltype(Job::values), typename Job::tuning>;

template <class Job>
WAVESORT_DEVICE scaled_job_of<Job> scaled(const Job& job, const float_scale& scale) {
  constexpr unsigned bits = scale_digits * radix_bits;
  return {{scale, low_bits<u32>(bits), 0, bits}, job.keys, job.values, job.alias};
}

/// Fits a scale to twice the range of a sample, which leaves room for the tails that it missed. Every block finds the
/// same. Magnitudes from 2^60 up are ignored, and a range under 2^-60 has no scale, so that the slope is finite and
/// flushing denormals changes nothing.
template <unsigned Threads>
class scale_sampler {
 public:
  struct storage {
    u32 extremes[2][Threads / min_wave_size];
  };

  template <class Job>
  static WAVESORT_DEVICE float_scale fit(const Job& job, u64 n, storage& shared) {
    constexpr u32 sign = float_scale::sign;
    constexpr unsigned together = 8;  // they share a sector of memory
    const u64 index = n / (Threads / together) * (threadIdx.x / together) + threadIdx.x % together;
    const u32 key = job.keys.at(side::input, 0).get(lesser(index, n - 1));
    const u32 ascending = key >= sign ? ~key : key | sign;
    const bool counts = (key & ~sign) < copy_bits<u32>(0x1p60F);
    const u32 mine[2] = {wave_max(counts ? ~ascending : 0), wave_max(counts ? ascending : 0)};
    if (lane_id() == 0) {
      shared.extremes[0][threadIdx.x / wave_size] = mine[0];
      shared.extremes[1][threadIdx.x / wave_size] = mine[1];
    }
    __syncthreads();
    const unsigned wave = lesser(lane_id(), Threads / wave_size - 1);
    const u32 least = ~wave_max(shared.extremes[0][wave]);
    const u32 greatest = wave_max(shared.extremes[1][wave]);
    if (least >= greatest) return {};

    const auto value = [](u32 code) { return copy_bits<float>(code >= sign ? code ^ sign : ~code); };
    const float range = value(greatest) - value(least);
    if (range < 0x1p-60F) return {};
    const float_codec<u32> codec = job.order.codec;
    const float slope = (codec.flip == 0 ? 0.5F : -0.5F) / range;
    const bool by_bits = codec.most_ordinary == ~0U;
    const u32 nan_sign = !by_bits && (codec.nan_code == 0) == (codec.flip == 0) ? sign : 0;
    return {slope, 0.5F - slope * (value(least) + range / 2), by_bits ? sign : 0,
            nan_sign | (float_scale::infinity - 1)};
  }
};

}  // namespace wavesort::detail
