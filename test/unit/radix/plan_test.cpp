// Each plan that the survey of an array can lead to, and samples that mislead it.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "support/instances/radix_table.hpp"
#include "support/sampled_places.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

using key_maker = std::function<u128(std::size_t position, random_source& random)>;

key_vector keys_by(std::size_t n, const key_maker& make) {
  random_source random(n);
  key_vector keys(n);
  for (std::size_t i = 0; i < n; ++i) keys[i] = make(i, random);
  return keys;
}

/// Sorts in the way that `input` says, and checks that the report has the words `planned`.
testing::AssertionResult sorts_as(const char* planned, const char* name, const sort_case& input) {
  sort_trial trial(sorter_named(name), input);
  const std::string report = trial.debug_report();
  if (report.find(planned) == std::string::npos)
    return testing::AssertionFailure() << planned << " is not in " << report;
  return trial.is_sorted();
}

sort_case case_by(std::size_t n, const key_maker& make, storage_plan storage = storage_plan::apart) {
  return {.n = n, .given_keys = keys_by(n, make), .storage = storage};
}

constexpr std::array three_storages{storage_plan::apart, storage_plan::in_place, storage_plan::double_buffers};
constexpr const char* tiny_pairs = "auto_tiny_u64_u32";
constexpr u64 greatest_key = ~u64{0};

TEST(Plan, ListsAFewValues) {
  for (const storage_plan storage : three_storages) {
    for (const u64 least : {u64{0}, u64{1}}) {
      const std::array values{least, least + 1, u64{1} << 40, (u64{1} << 40) + 2, greatest_key - 1, greatest_key};
      const auto make = [&](std::size_t /*position*/, random_source& random) { return random.pick(values); };
      EXPECT_TRUE(sorts_as("1 of 8 digits swept over 5000 items, as MSB, by splitters", tiny_pairs,
                           case_by(5000, make, storage)));
    }
  }
}

TEST(Plan, SweepsSmallIntegersOfBothSignsInAWindow) {
  for (const bool descending : {false, true}) {
    sort_case input =
        case_by(20'000, [](std::size_t /*position*/, random_source& random) { return random.below(20'000) - 10'000; });
    input.order.descending = descending;
    EXPECT_TRUE(sorts_as("in a window", "auto_foreign_i64_f32", input));
  }
}

// The first of these leaves edges to be sorted, and the second leaves buckets too.
TEST(Plan, KeepsSentinelsAndOutliersOutOfTheWindow) {
  for (const storage_plan storage : three_storages) {
    for (const u64 values : {u64{20'000}, u64{1} << 24}) {
      const auto make = [&](std::size_t position, random_source& random) {
        return position % 997 == 5  ? random()
               : random.one_in(200) ? greatest_key
                                    : (u64{1} << 50) + random.below(values);
      };
      EXPECT_TRUE(sorts_as("in a window", tiny_pairs, case_by(12'000, make, storage)));
    }
  }
}

// No map of equal steps fits keys of every magnitude.
TEST(Plan, CutsSkewedKeysBySplitters) {
  for (const storage_plan storage : three_storages) {
    const auto make = [&](std::size_t /*position*/, random_source& random) { return random() >> random.below(12); };
    EXPECT_TRUE(sorts_as("by splitters", tiny_pairs, case_by(12'000, make, storage)));
  }
}

// A splitter that is a candidate twice encloses a bucket of equal keys, even at either end of the codes.
TEST(Plan, GivesACommonKeyABucketOfItsOwn) {
  for (const storage_plan storage : three_storages) {
    for (const u64 common : {u64{0}, u64{0x1234'5678'9abc'def0}, greatest_key}) {
      const auto make = [&](std::size_t /*position*/, random_source& random) {
        return random.one_in(3) ? common : random() >> random.below(12);
      };
      EXPECT_TRUE(sorts_as("by splitters", tiny_pairs, case_by(6000, make, storage)));
    }
  }
}

// The bins of the on-chip sort cannot part such keys, and they have few enough digits for an LSD sort.
TEST(Plan, SortsTightClustersAsLsd) {
  for (const bool clustered : {false, true}) {
    const auto make = [&](std::size_t /*position*/, random_source& random) {
      return clustered ? random.below(1000) * 61 << 40 | random.below(1 << 16)
                       : random.below(1 << 24) << 32 | random.below(1 << 8);
    };
    EXPECT_TRUE(sorts_as(clustered ? "4 of 8 digits swept" : "as MSB", tiny_pairs, case_by(12'000, make)));
  }
}

// The keys each have about 60 copies, or else are distinct but for 10% of padding. The sample that chooses the map sees
// only distinct keys, so only the probes can find the repeats.
TEST(Plan, SortsAsLsdWhereTheProbesFindRepeats) {
  constexpr std::size_t n = 20'000;
  for (const bool repeated : {false, true}) {
    key_vector keys = keys_by(n, [&](std::size_t position, random_source& random) {
      if (repeated) return detail::scrambled(random.below(330)) >> 40;
      return position % 10 == 7 ? u64{0} : random.below(1 << 24);
    });
    random_source random;
    for (const std::size_t place : sampled_places(n)) keys[place] = random.below(1 << 24);
    keys[sampled_places(n)[9] + 1] = greatest_key;  // which must not cost the LSD sort five more passes
    EXPECT_TRUE(
        sorts_as(repeated ? "3 of 8 digits swept" : "1 of 8 digits swept", tiny_pairs, {.n = n, .given_keys = keys}));
  }
}

// In place, three passes end in the spare array, and the copy back makes them cost more than two and an on-chip sort.
TEST(Plan, CountsTheCopyAfterAnOddNumberOfPassesInPlace) {
  const auto make = [](std::size_t /*position*/, random_source& random) { return random.below(1 << 24); };
  EXPECT_TRUE(sorts_as("as LSD", tiny_pairs, case_by(100'000, make)));
  EXPECT_TRUE(sorts_as("as MSB", tiny_pairs, case_by(100'000, make, storage_plan::in_place)));
}

// Sampled floats that are not moderate give no map of values, and the sort must go another way.
TEST(Plan, SortsFloatsThatHaveNoMapOfValues) {
  const auto make = [](std::size_t /*position*/, random_source& random) {
    return std::bit_cast<u32>(
        std::ldexp(1 + static_cast<float>(random.below(1 << 20)), static_cast<int>(random.below(100))));
  };
  EXPECT_TRUE(sorts(sorter_named("auto_tiny_f32_u32"), case_by(8000, make)));
}

// The sample sees a narrow range, and nearly all the keys lie on either side of it.
TEST(Plan, SplitsEdgesThatAreTooLargeForTheChip) {
  constexpr std::size_t n = 3000;
  for (const unsigned bits : {14U, 40U}) {
    key_vector keys = keys_by(n, [](std::size_t /*position*/, random_source& random) { return random(); });
    for (const std::size_t place : sampled_places(n)) keys[place] = (u64{1} << 63) + (keys[place] >> (64 - bits));
    EXPECT_TRUE(sorts_as("in a window", tiny_pairs, {.n = n, .given_keys = keys}));
  }
}

// The key's neighbours differ from it only in their last bits, so digits alone would take a level each.
TEST(Plan, SplitsOffTheCommonKeyOfABucketInOneLevel) {
  for (const u64 common : {u64{0}, u64{0x1234'5678'9abc'def0}, greatest_key}) {
    const auto make = [&](std::size_t position, random_source& random) {
      return position % 16 == 5 ? common ^ u64 { 1 } << random.below(64) : position % 16 == 9 ? random() : common;
    };
    sort_trial trial(sorter_named("segmented_tiny_u64_u32"), case_by(3072, make));
    const std::string report = trial.debug_report();
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "level 3", report);
    EXPECT_TRUE(trial.is_sorted());
  }
}

// One key that the sample misses may differ above the digit that the first level bets on.
TEST(Plan, SplitsALargeSegmentWhereItsSamplesFirstDiffer) {
  constexpr std::size_t n = 3072;
  const std::size_t unseen = sampled_places(n)[0] == 1 ? 2 : 1;
  for (const u64 odd_one : {u64{0}, (u64{1} << 20) - 1, u64{1} << 20, greatest_key}) {
    const auto make = [&](std::size_t position, random_source& random) {
      return position == unseen ? odd_one : random.below(1 << 20);
    };
    sort_trial trial(sorter_named("segmented_tiny_u64_u32"), case_by(n, make));
    const bool guessed_right = trial.debug_report().find("level 1") == std::string::npos;
    EXPECT_EQ(guessed_right, odd_one < u64{1} << 20) << odd_one;
    EXPECT_TRUE(trial.is_sorted());
  }
}

sort_case measured_case(radix_order order) {
  return {.n = 8000, .given_keys = floats_with_unsampled_extremes(8000), .order = order};
}

TEST(Plan, SweepsByValueOnlyWholeFloatsThatItSpreads) {
  EXPECT_TRUE(sorts_as("by value", "auto_tiny_f32_u32", measured_case({})));
  EXPECT_TRUE(sorts_as("by value", "auto_tiny_f32_u32", measured_case({.descending = true})));
  for (const sort_case& input :
       {measured_case({.begin_bit = 1}), sort_case{.n = 8000, .keys = distribution::two_values}}) {
    sort_trial trial(sorter_named("auto_tiny_f32_u32"), input);
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "by value", trial.debug_report());
    EXPECT_TRUE(trial.is_sorted());
  }
}

TEST(Plan, PutsNaNsInTheStepAtTheirEnd) {
  for (const nan_order nans : {nan_order::first, nan_order::last, nan_order::greatest}) {
    for (const bool descending : {false, true}) {
      sort_case input = measured_case({.descending = descending, .nans = nans});
      input.form = call_form::argsort;
      EXPECT_TRUE(sorts(sorter_named("auto_tiny_f32_u32"), input));
    }
  }
}

// Only the negative zeros show in what order the zeros come out.
TEST(Plan, KeepsTheOrderOfZerosAmongBareFloats) {
  const auto make = [](std::size_t /*position*/, random_source& random) {
    return random.one_in(16) ? random.below(2) << 63 : random() >> 2;
  };
  EXPECT_TRUE(sorts(sorter_named("lsd_tiny_f64"), case_by(2048, make)));
}

using MisleadingSample = testing::TestWithParam<distribution>;
INSTANTIATE_TEST_SUITE_P(, MisleadingSample,
                         testing::Values(distribution::uniform, distribution::all_equal, distribution::two_values,
                                         distribution::shared_prefix, distribution::shared_middle,
                                         distribution::measured),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(MisleadingSample, CostsOnlyTime) {
  constexpr std::size_t n = 3000;
  random_source random;
  for (const char* name : {tiny_pairs, "auto_tiny_f32_u32"}) {
    const sorter& sort = sorter_named(name);
    for (const distribution truth :
         {distribution::uniform, distribution::all_equal, distribution::heavy_buckets, distribution::edges}) {
      key_vector keys = make_keys(sort.key, truth, n, random);
      const std::vector<std::size_t> places = sampled_places(n);
      const key_vector shown = make_keys(sort.key, GetParam(), places.size(), random);
      for (std::size_t i = 0; i < places.size(); ++i) keys[places[i]] = shown[i];
      EXPECT_TRUE(sorts(sort, {.n = n,
                               .given_keys = keys,
                               .order = {.descending = random.one_in(2)},
                               .storage = random.pick(all_storage_plans)}))
          << name_of(truth);
    }
  }
}

TEST(OrderedInput, IsCopiedAndNotSwept) {
  for (const storage_plan storage : all_storage_plans) {
    EXPECT_TRUE(
        sorts_as("0 of 8 digits swept", tiny_pairs, {.n = 3000, .keys = distribution::sorted, .storage = storage}));
  }
}

TEST(OrderedInput, IsReversedWithItsTiesInTheirOrder) {
  const auto falling = [](std::size_t position, random_source& /*random*/) {
    return (3000 - position) / 7 * 1000 + (position < 1500 ? 3000 - position : 0) % 7;
  };
  for (const storage_plan storage : all_storage_plans) {
    EXPECT_TRUE(sorts_as("reversed", tiny_pairs, case_by(3000, falling, storage)));
  }
  sort_case indexed = case_by(3000, falling);
  indexed.form = call_form::argsort;
  EXPECT_TRUE(sorts(sorter_named(tiny_pairs), indexed));
}

TEST(OrderedInput, IsNotReversedWhereTiesAreLong) {
  const auto falling = [](std::size_t position, random_source& /*random*/) { return (3000 - position) / 500; };
  EXPECT_TRUE(sorts_as("1 of 8 digits swept", tiny_pairs, case_by(3000, falling)));
}

/// Long enough, in tiny tiles, for a merge to pay.
constexpr std::size_t merged_length = 85'003;

using SortedButForATail = testing::TestWithParam<std::pair<storage_plan, u64>>;
INSTANTIATE_TEST_SUITE_P(, SortedButForATail,
                         testing::Values(std::pair(storage_plan::apart, 30'000),
                                         std::pair(storage_plan::in_place, 30'000),
                                         std::pair(storage_plan::double_buffers, 200),
                                         std::pair(storage_plan::keys_in_place, 200)));

// The tail's keys tie with the head's, and the first of them fill whole tiles.
TEST_P(SortedButForATail, IsMerged) {
  const auto [storage, values] = GetParam();
  const auto make = [values = values](std::size_t position, random_source& random) {
    return position < 82'000 ? position * values / 82'000 : position < 83'000 ? 0 : random.below(values);
  };
  sort_case input = case_by(merged_length, make, storage);
  EXPECT_TRUE(sorts_as("merged", tiny_pairs, input));
  input.form = call_form::argsort;
  EXPECT_TRUE(storage != storage_plan::apart || sorts(sorter_named(tiny_pairs), input));
}

using OneStepOutOfOrder = testing::TestWithParam<std::pair<const char*, std::size_t>>;
INSTANTIATE_TEST_SUITE_P(, OneStepOutOfOrder,
                         testing::Values(std::pair("AtTheStart", 1), std::pair("BetweenWaves", 5 * 256 + 64),
                                         std::pair("BetweenTiles", 7 * 256), std::pair("AtTheEnd", 2999)),
                         [](const auto& test) { return std::string(test.param.first); });

// Two neighbours are exchanged, which no spot check sees.
TEST_P(OneStepOutOfOrder, IsNotTakenForOrder) {
  for (const bool descending : {false, true}) {
    const std::size_t late = GetParam().second;
    sort_case input = case_by(3000, [=](std::size_t position, random_source& /*random*/) {
      return position == late ? late - 1 : position == late - 1 ? late : position;
    });
    input.order.descending = descending;
    EXPECT_TRUE(sorts(sorter_named(tiny_pairs), input));
  }
}

}  // namespace
}  // namespace wavesort::test
