// Counts past what 30, 31 and 32 bits hold.
#include <gtest/gtest.h>

#include "gpu/device_trial.hpp"

namespace wavesort::test {
namespace {

constexpr u64 two_to(unsigned power) { return u64{1} << power; }

/// Runs each case, the first being the largest, by each of the sorters in one set of arrays.
void expect_all_sorted(const sorter_list& sorters, const std::vector<device_case>& cases) {
  u64 needed = 0;
  for (const sorter& sort : sorters) needed = std::max(needed, device_trial::bytes_needed(sort, cases.front()));
  std::size_t available = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&available, &total));
  if (needed + two_to(28) > available) {
    GTEST_SKIP() << "it needs " << (needed >> 20) << " MiB of device memory, and " << (available >> 20) << " are free";
  }
  device_trial trial(sorters, cases.front());
  for (const sorter& sort : sorters) {
    for (const device_case& input : cases) EXPECT_TRUE(trial.sorts(sort, input));
  }
  EXPECT_TRUE(trial.guards_intact());
}

std::vector<device_case> counts_round(u64 n, device_case base) {
  std::vector<device_case> cases;
  for (const u64 count : {n + 1, n, n - 1}) {
    base.n = count;
    cases.push_back(base);
    base.order.descending = !base.order.descending;
  }
  return cases;
}

TEST(HugeCounts, PairsRoundTwoToThe31) { expect_all_sorted(sorters_of("tuned_f32_u32"), counts_round(two_to(31), {})); }

TEST(HugeCounts, KeysRoundTwoToThe32) {
  expect_all_sorted(sorters_of("tuned_u32"),
                    counts_round(two_to(32), {.order = {.begin_bit = 1}, .double_buffered = true}));
}

TEST(HugeCounts, PairsPastTwoToThe32) {
  expect_all_sorted(sorters_of("tuned_f32_u32"),
                    {{.n = two_to(32) + 1'000'003, .order = {.begin_bit = 1}, .double_buffered = true}});
}

TEST(HugeCounts, WideKeysPastTwoToThe31) {
  expect_all_sorted(sorters_of("tuned_u64_u32"), {{.n = two_to(31) + 1'000'003, .double_buffered = true}});
}

// A look-back word counts to 2^30.
TEST(HugeCounts, OneDigitHoldsMoreThanTwoToThe30) {
  expect_all_sorted(sorters_of("tuned_f32_u32"),
                    {{.n = 3 * two_to(29), .pattern = key_pattern::heavy, .double_buffered = true}});
}

TEST(HugeCounts, OneDigitHoldsMoreThanTwoToThe32) {
  expect_all_sorted(
      sorters_of("tuned_u32"),
      {{.n = 3 * two_to(31), .pattern = key_pattern::heavy, .order = {.begin_bit = 16}, .double_buffered = true}});
}

TEST(HugeSegments, OneIsLongerThanTwoToThe31) {
  expect_all_sorted({sorter_named("segmented_tuned_f32_u32")},
                    {{.n = two_to(31) + 20'000, .segment_length = two_to(31) + 1001, .double_buffered = true}});
}

TEST(HugeSegments, OfEachClassBeginPastTwoToThe32) {
  device_case input{.n = two_to(32) + 1'000'003, .order = {.begin_bit = 1}, .ragged = true, .double_buffered = true};
  std::vector<device_case> cases;
  for (const u64 length : {300U, 20'000U}) {
    input.segment_length = length;
    cases.push_back(input);
  }
  expect_all_sorted({sorter_named("segmented_tuned_u32")}, cases);
}

TEST(HugeSegments, AreMoreThanTwoToThe24) {
  constexpr u64 count = two_to(24) + 12'345;
  expect_all_sorted(
      {sorter_named("segmented_tuned_f32_u32"), sorter_named("segmented_small0_u64_u32")},
      {{.n = 9 * count, .segment_length = 9, .ragged = true}, {.n = count, .segment_length = 1, .ragged = true}});
}

// A row of 257 is the shortest that takes a whole block, and AMD drops the blocks of a launch past 2^32 threads.
TEST(HugeGrids, RowsOutnumberTheBlocksOfALaunch) {
  constexpr u64 count = two_to(22) + 12'345;
  expect_all_sorted({sorter_named("segmented_tuned_u32"), sorter_named("segmented_tiny_u64_u32")},
                    {{.n = 257 * count, .segment_length = 257, .as_rows = true}});
}

TEST(HugeGrids, ShortRowsBeginPastTwoToThe32) {
  constexpr u64 count = two_to(25) + 12'345;
  expect_all_sorted({sorter_named("segmented_tuned_u32")},
                    {{.n = 129 * count, .order = {.begin_bit = 1}, .segment_length = 129, .as_rows = true}});
}

}  // namespace
}  // namespace wavesort::test
