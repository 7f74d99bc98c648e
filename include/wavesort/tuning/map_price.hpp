// What a map of an array's keys will cost, by what it does to a sample of them.
//
// Prices are in partition passes over the array. The numbers were fitted together so that the cheapest map is the
// fastest, by timing every map on an H200, on the benchmark's real keys in seven types, from 2^17 to 2^26. Each alone
// is therefore only roughly the time of the step that it names.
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

  float typical_fill;  ///< of the largest block
  float fullest;       ///< one if the fullest bucket is plainly large
  float most_varied;   ///< the same, with the copies of a key left out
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
  const float sweep = passes * (1 + only_if(map.windowed, 0.23F) + only_if(map.by_magnitude, 0.2F));
  const float sweep_waits = 0.5F * passes + only_if(map.has_pivot, 0.31F) + only_if(map.searches, 1.4F);

  // Few buckets that are only just too large are plainly so, but the size of the typical bucket tells of them. A large
  // bucket of equal keys is counted, and any other is then split.
  const float overflowing = ramp{0.73F, 1.58F}(map.typical_fill);
  const float split = map.mixed + 1.81F * map.twice + overflowing * map.fitting;
  const float levels = 1.67F * split + 1.18F * (split + map.large - map.mixed);
  const float level_waits = 3.97F * (map.large != 0 ? 1 : overflowing) + only_if(map.mixed != 0, 6.14F) +
                            only_if(map.twice != 0, 7.26F) + 0.21F * map.mixed;

  // Keys crowd the bins on chip if each comes many times, or if the leading digits are so uneven that the next ones
  // will be too. Equal steps of value or of magnitude leave a smoother density within each.
  const float repeated = ramp{0, 13.5F}(map.repeats) * (1 - 0.61F * map.twin_mates);
  const float uneven = ramp{0.93F, 12.5F}(map.skew) * (map.by_magnitude ? 0.58F : map.by_value ? 0.11F : 1);
  const float crowding =
      wide_keys ? larger(0.04F * repeated, 0.66F * uneven) : larger(1.08F * repeated, 0.06F * uneven);
  const float on_chip = (map.fitting + 0.19F * map.mixed) * (wide_keys ? 0.72F : 1.21F) *
                        (1 + crowding + 0.22F * lesser(map.typical_fill, 1.0F));

  // The fullest bucket is the last to finish. Keys that each come a hundred times make some bucket slow, or too large.
  const float on_chip_waits = map.fullest * map.fullest * (1.37F + 0.98F * crowding) +
                              0.46F * map.most_varied * map.most_varied + 0.14F * (crowding + uneven) +
                              1.18F * ramp{83, 158}(map.repeats);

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
