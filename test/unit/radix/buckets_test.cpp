// Inputs that strain the MSB sort's splitting, merging and bottom level, and the automatic choice of it.
#include <gtest/gtest.h>

#include <numeric>
#include <wavesort/radix/pass/work_lists.hpp>

#include "support/instances/radix_table.hpp"
#include "support/sampled_places.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// Shuffled 64-bit keys, of which `sizes[i]` have the leading digit i. The bits of `noise` are random.
key_vector keys_in_buckets(const std::vector<std::size_t>& sizes, u64 noise = ~u64{0} >> 8) {
  random_source random(sizes.size());
  key_vector keys;
  for (u64 digit = 0; digit < sizes.size(); ++digit) {
    for (std::size_t i = 0; i < sizes[digit]; ++i) keys.push_back(digit << 56 | (random() & noise));
  }
  random.shuffle(keys);
  return keys;
}

sort_case case_of(const key_vector& keys) { return {.n = keys.size(), .given_keys = keys}; }

class SkewedKeys : public testing::TestWithParam<distribution> {};
INSTANTIATE_TEST_SUITE_P(, SkewedKeys, testing::ValuesIn(all_distributions),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(SkewedKeys, AreSortedByEveryFamily) {
  for (const sorter& sort : sorters_of("tiny_u64_u32")) {
    EXPECT_TRUE(sorts(sort, {.n = 300, .keys = GetParam()}));
    EXPECT_TRUE(sorts(sort, {.n = 2500, .keys = GetParam(), .order = {.descending = true}}));
  }
}

// Whether the bins of the on-chip sort are even, uneven or crowded depends on the keys.
TEST_P(SkewedKeys, AreSortedOnChipInTheTunedShapes) {
  EXPECT_TRUE(sorts(sorter_named("msb_tuned_u64_u32"), {.n = 2200, .keys = GetParam()}));
  EXPECT_TRUE(sorts(sorter_named("msb_tuned_u32"), {.n = 3500, .keys = GetParam()}));
}

using BucketSort = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, BucketSort,
                         testing::Values(sorter_named("msb_tiny_u64_u32"), sorter_named("auto_tiny_u64_u32"),
                                         sorter_named("segmented_tiny_u64_u32"), sorter_named("msb_tuned_u64_u32")),
                         testing::PrintToStringParamName());

// With the second digit shared, no pass but the first changes the buckets' sizes.
TEST_P(BucketSort, SortsBucketsOnBothSidesOfEachCapacity) {
  for (const std::size_t capacity : GetParam().capacities) {
    std::vector<std::size_t> sizes{capacity - 1, 1, capacity, capacity + 1, 0, 2};
    if (3 * capacity < GetParam().largest_block()) sizes.push_back(GetParam().largest_block());
    EXPECT_TRUE(sorts(GetParam(), case_of(keys_in_buckets(sizes, 0xff))));
    EXPECT_TRUE(sorts(GetParam(), case_of(keys_in_buckets(sizes))));
  }
}

TEST_P(BucketSort, MergesTinyBucketsRoundAHeavyOne) {
  std::vector<std::size_t> sizes(256);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = i % 7;
  for (const std::size_t heavy : {0U, 100U, 255U}) {
    std::vector<std::size_t> with_heavy = sizes;
    with_heavy[heavy] = GetParam().largest_block() + 1;
    EXPECT_TRUE(sorts(GetParam(), case_of(keys_in_buckets(with_heavy))));
  }
}

TEST_P(BucketSort, FinishesLargeBucketsOfEqualKeys) {
  const std::size_t large = GetParam().largest_block() + 1;
  key_vector keys = keys_in_buckets({large, 3, large}, 0);
  keys.back() ^= 0x0001'0001'0001'0001;
  sort_case input = case_of(keys);
  for (const storage_plan storage : {storage_plan::apart, storage_plan::in_place}) {
    input.storage = storage;
    EXPECT_TRUE(sorts(GetParam(), input));
  }
}

TEST_P(BucketSort, SortsCrowdedKeys) {
  random_source random;
  for (const crowding kind : all_crowdings) {
    for (const std::size_t n : {std::size_t{199}, GetParam().largest_block() - 1}) {
      sort_case input = case_of(make_crowded_keys(kind, n, random));
      input.order.descending = n == 199;
      EXPECT_TRUE(sorts(GetParam(), input)) << name_of(kind);
    }
  }
}

TEST(Buckets, OfEqualKeysAreNotTakenForSortedWithOneDescent) {
  for (const std::size_t at : {1U, 32U, 64U, 128U, 129U, 150U, 299U}) {
    key_vector keys(300, 0);
    std::fill_n(keys.begin(), at, 1);
    EXPECT_TRUE(sorts(sorter_named("msb_tiny_u64_u32"), case_of(keys))) << "the descent is at " << at;
  }
}

TEST(Buckets, OfALongSegmentWithTwoDigitsTakeTwoLevels) {
  const sorter& sort = sorter_named("segmented_tiny_u64_u32");
  sort_case input = case_of_lengths({130 * sort.largest_block()});
  input.order = {.begin_bit = 3, .end_bit = 19};
  random_source random;
  key_vector keys(input.n);
  for (u128& key : keys) key = random() & ~u64{0x3d800};  // four values of the leading digit
  input.given_keys = keys;
  sort_trial trial(sort, input);
  const std::string report = trial.debug_report();
  EXPECT_TRUE(trial.is_sorted());
  EXPECT_NE(report.find("level 1: 4 ranges"), std::string::npos) << report;
  EXPECT_EQ(report.find("level 2"), std::string::npos) << report;
  input.storage = storage_plan::in_place;
  EXPECT_TRUE(sorts(sort, input));
}

// Each level samples only copies of the least key that is left, and so splits off nothing else. Of the other keys, most
// are small and a few have one high bit each, so that the digits which take over need a level each.
TEST(Buckets, AHeavyOneThatDefeatsEverySampleIsSplitByDigits) {
  constexpr std::size_t n = 3200;
  for (const char* name : {"segmented_tiny_u64_u32", "segmented_tiny_u128_u64"}) {
    const sorter& sort = sorter_named(name);
    random_source random;
    key_vector keys(n);
    std::vector<std::size_t> left(n);
    std::iota(left.begin(), left.end(), 0);
    for (unsigned level = 0; level < detail::sampled_levels; ++level) {
      for (const std::size_t place : sampled_places(left.size())) keys[left[place]] = level + 1;
      std::erase_if(left, [&](std::size_t place) { return keys[place] != 0; });
    }
    random.shuffle(left);
    for (const std::size_t place : left) keys[place] = 16 + random.below(128);
    for (unsigned bit = 8; bit < sort.key.bits; bit += 4) keys[left[bit]] = u128{1} << bit;
    for (const storage_plan storage : {storage_plan::apart, storage_plan::in_place, storage_plan::double_buffers}) {
      sort_trial trial(sort, {.n = n, .given_keys = keys, .storage = storage});
      const std::string report = trial.debug_report();
      const std::string last_digit = "level " + std::to_string(detail::sampled_levels + sort.key.bytes - 1);
      EXPECT_PRED_FORMAT2(testing::IsSubstring, last_digit, report);
      EXPECT_TRUE(trial.is_sorted());
    }
  }
}

// One digit cuts the spread keys into buckets that fit on chip. It cuts the narrow ones into 16, which do not.
TEST(Buckets, AreChosenForSpreadKeysAndNotForNarrowOnes) {
  const std::pair<distribution, const char*> expectations[] = {{distribution::uniform, "as MSB"},
                                                               {distribution::shared_middle, "as LSD"}};
  for (const auto& [keys, expected] : expectations) {
    sort_trial trial(sorter_named("auto_tiny_u64_u32"), {.n = 12'000, .keys = keys});
    const std::string report = trial.debug_report();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, report);
    EXPECT_TRUE(trial.is_sorted());
  }
}

// The leading digits are equal in half of the keys.
TEST(Buckets, TooLargeForTheChipAreSplit) {
  random_source random;
  key_vector keys(4000);
  for (u128& key : keys)
    key = random.one_in(2) ? random() : random.below(4) * 0x0101'0101'0000'0000 + random.below(1U << 30);
  for (const char* name : {"auto_tiny_u64_u32", "msb_tiny_u64_u32"}) {
    EXPECT_TRUE(sorts(sorter_named(name), case_of(keys)));
  }
}

}  // namespace
}  // namespace wavesort::test
