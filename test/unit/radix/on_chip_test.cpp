// Keys that take the sort of one block down each of its ways.
#include <gtest/gtest.h>

#include "support/instances/radix_table.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

class OnChipSort : public sorter_suite {
 protected:
  [[nodiscard]] static u128 greatest() { return ~u128{0} >> (128 - GetParam().key.bits); }
  u128 any_key() { return (u128{random_()} << 64 | random_()) & greatest(); }
  u64 below(u64 bound) { return random_.below(bound); }

  /// Sorts `key_at(i)` for each i, shuffled, in a full block and in a part of one, in both directions.
  template <class KeyAt>
  testing::AssertionResult sorts_keys(KeyAt key_at, unsigned begin_bit = 0) {
    const std::size_t full = GetParam().largest_block();
    for (const std::size_t n : {full, full / 2 + below(full / 4)}) {
      key_vector keys(n);
      for (std::size_t i = 0; i < n; ++i) keys[i] = key_at(i) & greatest();
      random_.shuffle(keys);
      const radix_order order{.descending = n != full, .begin_bit = begin_bit};
      if (auto result = sorts(GetParam(), {.n = n, .given_keys = keys, .order = order}); !result) return result;
    }
    return testing::AssertionSuccess();
  }

 private:
  random_source random_;
};

INSTANTIATE_TEST_SUITE_P(, OnChipSort,
                         testing::Values(sorter_named("msb_tiny_u64_u32"), sorter_named("msb_tiny_i128_u64"),
                                         sorter_named("msb_tuned_u64_u32"), sorter_named("msb_tuned_f32_u32")),
                         testing::PrintToStringParamName());

TEST_P(OnChipSort, SortsBinsOfEveryReach) {
  for (const std::size_t copies : {8U, 9U, 16U, 17U, 32U, 60U, 64U, 120U, 128U, 129U, 256U, 257U}) {
    // Evenly spaced, so that each key has a bin to itself.
    const u128 gap = greatest() / (GetParam().largest_block() / copies + 1);
    EXPECT_TRUE(sorts_keys([&](std::size_t i) { return i / copies * gap; })) << copies << " copies";
  }
}

TEST_P(OnChipSort, TakesOutAHeavyKeyWhereverItLies) {
  const u128 least = greatest() / 4 + 1;
  constexpr u64 span = 1U << 12;
  for (const u128 heavy : {u128{0}, least - 1, least, least + span / 2, least + span, greatest()}) {
    for (const std::size_t tenths : {1U, 5U, 9U}) {
      // Some of the others are next to it, or to where it is brought.
      const u128 near = std::clamp(heavy, least + 1, least + span - 2);
      const auto key_at = [&](std::size_t i) {
        return i % 10 < tenths ? heavy : i % 40 == 9 ? near - 1 + below(3) : least + below(span);
      };
      EXPECT_TRUE(sorts_keys(key_at, tenths == 5 ? 3 : 0)) << tenths << " tenths";
    }
  }
}

TEST_P(OnChipSort, SortsKeysThatLeanToOneEnd) {
  const auto power_law = [&](std::size_t /*i*/) { return any_key() >> (1 + below(GetParam().key.bits - 1)); };
  EXPECT_TRUE(sorts_keys(power_law));
  u128 last = 0;
  EXPECT_TRUE(sorts_keys([&](std::size_t i) {
    return last = i % 8 == 1 ? last ^ 1 : i % 4 == 2 ? below(8) : power_law(i);
  }));
  EXPECT_TRUE(sorts_keys([&](std::size_t i) { return i % 5 == 0 ? greatest() : power_law(i) >> 4; }));
  EXPECT_TRUE(sorts_keys([&](std::size_t i) { return i == 0 ? greatest() / 2 : below(1U << 20); }));
}

// The bitonic sort settles the small clusters, and gives the large ones up to the digit sort.
TEST_P(OnChipSort, SortsClustersThatNoFractionParts) {
  for (const std::size_t size : {2U, 16U, 30U, 100U, 300U}) {
    for (const std::size_t clusters : {1U, 10'000U}) {
      u128 centre = 0;
      const auto key_at = [&](std::size_t i) {
        if (i % size == 0 || i >= size * clusters) centre = any_key();
        return centre ^ below(32);
      };
      EXPECT_TRUE(sorts_keys(key_at)) << clusters << " clusters of " << size;
    }
  }
}

TEST_P(OnChipSort, FindsOneTieAtAnyPlace) {
  constexpr std::size_t n = 200;
  for (std::size_t place = 1; place < 50; ++place) {
    key_vector keys(n);
    for (std::size_t i = 0; i < n; ++i) keys[i] = greatest() / 4 / n * i;
    keys[place] = keys[place - 1]++;
    EXPECT_TRUE(sorts(GetParam(), {.n = n, .given_keys = keys})) << "the tie is at " << place;
  }
}

// They look like plain repeats until the bins are sorted.
TEST_P(OnChipSort, SortsRepeatsOfTwins) {
  const u128 gap = greatest() / (GetParam().largest_block() / 90 + 1);
  EXPECT_TRUE(sorts_keys([&](std::size_t i) { return (i / 90 * gap + gap / 3) ^ i % 2; }));
}

// The survey compares only neighbours, and so can miss that the leading bits do not tell the twin apart.
TEST_P(OnChipSort, SortsAFewKeysAndATwinOfOne) {
  const key_vector few{greatest() / 5 * 2, greatest() / 9 * 2, greatest() / 7 * 2, greatest() / 21 * 2};
  for (const u128 twinned : few) {
    key_vector keys(GetParam().largest_block());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = few[i / 8 % few.size()];
    EXPECT_TRUE(sorts(GetParam(), {.n = keys.size(), .given_keys = keys}));
    keys[twinned == few[0] ? 12 : 4] = twinned + 1;
    EXPECT_TRUE(sorts(GetParam(), {.n = keys.size(), .given_keys = keys}));
  }
}

TEST_P(OnChipSort, SortsByOnlyTheBitsThatVary) {
  const u128 middle = greatest() / 2 + 1;
  EXPECT_TRUE(sorts_keys([&](std::size_t /*i*/) { return middle - 2 + below(4); }));
  EXPECT_TRUE(sorts_keys([&](std::size_t i) { return i % 2 == 0 ? greatest() : u128{below(4)} << 9; }, 5));
  for (unsigned trial = 0; trial < 4; ++trial) {
    const u128 varying = any_key() & any_key();
    EXPECT_TRUE(sorts_keys(
        [&](std::size_t i) { return i % 3 == 0 ? middle | below(64) : (any_key() & varying) >> i % 3 * 9; }));
  }
}

// Clusters defeat the interpolation, so the LSD sort must gather all these bits: in many fields, across the words of a
// code, and up to its top.
TEST_P(OnChipSort, GathersVaryingBitsAcrossGaps) {
  for (const unsigned width : {1U, 4U, 5U, 13U}) {
    for (const unsigned gap : {1U, 2U, 3U, 11U}) {
      u128 varying = 0;
      for (unsigned bit = 0; bit < GetParam().key.bits; ++bit)
        varying = varying << 1 | (bit % (width + gap) < width ? 1 : 0);
      const auto key_at = [&](std::size_t i) { return (any_key() >> i % 4 * (GetParam().key.bits / 4)) & varying; };
      EXPECT_TRUE(sorts_keys(key_at)) << "fields of " << width << " bits, " << gap << " apart";
    }
  }
}

// A block stops trying to interpolate while that fails, so it meets easy ranges both ways.
TEST(OnChipSorts, SortEasyAndHardRangesInAnyOrder) {
  const sorter& sort = sorter_named("segmented_tiny_u64_u32");
  random_source random;
  sort_case input = case_of_lengths(std::vector<std::size_t>(150, sort.largest_block()));
  key_vector keys(input.n);
  for (std::size_t i = 0; i < input.n; ++i) {
    const bool is_hard = i / sort.largest_block() % 50 < 35;
    keys[i] = is_hard ? u128{random.below(3)} << 60 | u128{random.below(2)} << 40 | random.below(1 << 20) : random();
  }
  input.given_keys = keys;
  EXPECT_TRUE(sorts(sort, input));
}

}  // namespace
}  // namespace wavesort::test
