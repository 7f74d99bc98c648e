// What a map of an array's keys will cost, by what it does to a sample of them.
//
// Prices are in partition passes over the array. The numbers were fitted together so that the cheapest map is the
// fastest, by timing every likely map on an H200: for about 60 kinds of key in seven types, from 2^17 items to 2^28.
// Each alone is therefore only roughly the time of the step that it names.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A bucket is the keys of one step of the map, and it is large if it does not fit on chip. Shares are of all the keys.
struct map_forecast {
  unsigned passes;
  bool windowed;
  bool by_value;
  bool by_magnitude;
  bool has_pivot;
  bool searches;  ///< for the ends of buckets, which one digit's histogram would give

  float fitting;  ///< the share in buckets that need sorting and are not plainly large
  float large;
  float mixed;  ///< the share in large buckets of different keys
  float twice;  ///< and in those that will be split twice

  float mean_fill;     ///< of the largest block, by the mean of the fitting buckets
  float typical_fill;  ///< by the bucket of a typical key
  float fullest;       ///< one where the fullest bucket begins to be plainly large
  float repeats;       ///< the copies of a typical key that share its bucket with other keys
  float twin_mates;    ///< the part of a typical bucket that those copies are
  float skew;          ///< the typical bucket over the mean one
};

namespace price {

/// Says how far a measure has gone from where an effect begins to where it is complete.
struct ramp {
  float begins;
  float complete;

  WAVESORT_DEVICE float operator()(float measure) const {
    return __saturatef((measure - begins) * (1 / (complete - begins)));
  }
};

WAVESORT_DEVICE float only_if(bool holds, float cost) { return holds ? cost : 0; }

/// `wait` is the price of one wait for the whole GPU.
WAVESORT_DEVICE float of_list(float wait) { return 1.06F + 0.25F * wait; }

WAVESORT_DEVICE float of_map(const map_forecast& map, bool wide_keys, float wait) {
  const auto passes = static_cast<float>(map.passes);
  const float sweep = passes * (1 + only_if(map.windowed, 0.17F) + only_if(map.by_magnitude, 0.19F));
  const float sweep_waits = 0.45F * passes + only_if(map.has_pivot, 0.27F) + only_if(map.searches, 1.78F);

  // Among hundreds of even buckets, chance alone makes one look full.
  const float belief = larger(ramp{0.77F, 1.3F}(map.skew), ramp{1, 1.52F}(map.fullest));
  const float typical = lesser(map.typical_fill, 1.0F);
  const float fullest = typical + belief * (lesser(map.fullest, 1.0F) - typical);

  // Few buckets that are only just too large are plainly so, but the size of the typical bucket tells of them. A large
  // bucket of equal keys is counted, and any other is then split.
  const float overflowing = larger(ramp{0.91F, 1.3F}(map.typical_fill), ramp{0.97F, 1}(map.mean_fill));
  const float split = map.mixed + 1.73F * map.twice + overflowing * map.fitting;
  const float levels = 1.76F * split + 0.73F * (split + map.large - map.mixed);
  const float level_waits = 1.61F * larger(only_if(map.large != 0, belief), overflowing) +
                            only_if(map.mixed != 0, 3.62F * belief) + only_if(map.twice != 0, 3);

  // Keys crowd the bins on chip if each comes many times, or if the leading digits are so uneven that the next ones
  // will be too. Equal steps of value or of magnitude leave a smoother density within each.
  const float repeated = ramp{0, 16.7F}(map.repeats);
  const float uneven = ramp{0.82F, 5.06F}(map.skew) * (map.by_magnitude ? 0.56F : map.by_value ? 0.1F : 1);
  const float crowding = wide_keys ? 0.54F * repeated + 0.58F * uneven
                                   : larger(1.02F * repeated * (1 - 0.88F * map.twin_mates), 0.08F * uneven);
  const float on_chip =
      (map.fitting + 0.27F * map.mixed) * (wide_keys ? 0.66F : 1.16F) * (1 + crowding + 0.32F * typical);
  // The fullest bucket is the last to finish. Keys that each come a hundred times make some bucket slow, or too large.
  const float on_chip_waits = 2.96F * fullest * fullest + 1.35F * ramp{83, 158}(map.repeats);

  return sweep + levels + on_chip + (sweep_waits + level_waits + on_chip_waits) * wait;
}

/// A key in a bucket that just fits expects `mates` others in the sample. Chance alone seldom gives it this many.
WAVESORT_DEVICE float plainly_large(float mates) { return mates + 2 * sqrtf(mates) + 1.5F; }
/// With this many twins, its bucket is taken to be large whatever else it holds.
WAVESORT_DEVICE float plainly_common(float mates) { return mates / 2 + 1; }
/// A bucket with this many blocks' worth of different keys is split twice.
inline constexpr float blocks_split_twice = 64;
/// If more than one sample in this many has no twin, the keys are taken to be too many to list, and a bucket of twins
/// to hide other keys.
inline constexpr unsigned samples_a_single = 32;

}  // namespace price

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
