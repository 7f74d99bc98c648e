// The contract of a sort of one array, for every type and algorithm.
#include <gtest/gtest.h>

#include <wavesort/tuning/tuning.hpp>

#include "support/instances/radix_table.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// One block's work, and several blocks' with a short last tile.
std::array<std::size_t, 2> short_and_long(const sorter& sort) { return {201, 2 * sort.largest_block() + 37}; }

using AnyArraySort = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, AnyArraySort,
                         testing::ValuesIn(sorters_where([](const sorter& sort) { return !sort.is_segmented(); })),
                         testing::PrintToStringParamName());

TEST_P(AnyArraySort, SortsAFewItems) {
  for (const std::size_t n : {0U, 1U, 2U, 65U}) {
    EXPECT_TRUE(sorts(GetParam(), {.n = n}));
    EXPECT_TRUE(sorts(GetParam(), {.n = n, .order = {.descending = true}, .storage = storage_plan::double_buffers}));
  }
}

TEST_P(AnyArraySort, OrdersEdgeValuesAlikeOnBothSidesOfEachCapacity) {
  bool descending = false;
  for (const std::size_t capacity : GetParam().capacities) {
    for (const std::size_t n : {capacity, capacity + 1}) {
      EXPECT_TRUE(sorts(GetParam(), {.n = n, .keys = distribution::edges, .order = {.descending = descending}}));
    }
    descending = !descending;
  }
}

TEST_P(AnyArraySort, SortsSeveralTilesOfMisalignedItems) {
  EXPECT_TRUE(sorts(GetParam(), {.n = short_and_long(GetParam())[1], .misaligned = true, .how = submission::captured}));
}

TEST_P(AnyArraySort, TakesOneLaunchForWhatFitsOneBlock) {
  const sorter& sort = GetParam();
  for (const std::size_t n : {std::size_t{2}, sort.tuned ? 2048 : sort.capacities.front()}) {
    sort_trial trial(sort, {.n = n, .storage = storage_plan::in_place});
    captured_graph graph([&](hipStream_t stream) { return trial.enqueue(stream); });
    // Wide values follow their keys' positions to the spare array, and are copied back.
    const bool by_position = sort.value_bytes >= detail::wide_value_bytes && sort.key.bytes >= 4 && sort.takes_pointers;
    EXPECT_EQ(graph.operations(), by_position ? 3U : 1U) << n << " items";
    graph.replay();
    EXPECT_TRUE(trial.is_sorted());
  }
}

TEST_P(AnyArraySort, KeepsKeysThatEqualThePadding) {
  for (const std::size_t n : short_and_long(GetParam())) {
    for (const bool descending : {false, true}) {
      EXPECT_TRUE(sorts(GetParam(), {.n = n, .keys = distribution::padding, .order = {.descending = descending}}));
    }
  }
}

TEST_P(AnyArraySort, SortsByABitRange) {
  const unsigned bits = GetParam().key.bits;
  const radix_order orders[] = {{false, 3, bits},     {true, bits - 1, all_bits},         {true, 0, 1},
                                {false, 0, bits - 1}, {true, bits / 2 - 3, bits / 2 + 3}, {true, 5, 5},
                                {false, bits, bits}};
  for (const std::size_t n : short_and_long(GetParam())) {
    for (const radix_order order : orders) EXPECT_TRUE(sorts(GetParam(), {.n = n, .order = order}));
  }
}

// The number of passes decides which array the last one writes.
TEST_P(AnyArraySort, SortsInEveryStorageAfterAnyNumberOfPasses) {
  const auto [short_n, long_n] = short_and_long(GetParam());
  for (const storage_plan storage : all_storage_plans) {
    EXPECT_TRUE(sorts(GetParam(), {.n = short_n, .order = {.end_bit = 8}, .storage = storage}));
    for (unsigned end_bit = 0; end_bit <= std::min(16U, GetParam().key.bits); end_bit += 8) {
      EXPECT_TRUE(sorts(GetParam(), {.n = long_n, .order = {.end_bit = end_bit}, .storage = storage}));
    }
  }
}

TEST(ArraySort, SkippedDigitsLeaveTheResultInTheRightArray) {
  for (const char* name : {"auto_tiny_u64_u32", "lsd_tiny_u64_u32", "msb_tiny_u64_u32"}) {
    for (const storage_plan storage : all_storage_plans) {
      for (const distribution keys : {distribution::all_equal, distribution::shared_prefix}) {
        // Seven and eight digits, of which one and two vary if any do.
        for (const unsigned begin_bit : {8U, 0U}) {
          EXPECT_TRUE(sorts(sorter_named(name),
                            {.n = 900, .keys = keys, .order = {.begin_bit = begin_bit}, .storage = storage}));
        }
      }
    }
  }
}

TEST(ArraySort, SweepsOnlyTheDigitsThatVary) {
  const std::pair<distribution, const char*> expectations[] = {{distribution::uniform, "8 of 8 digits swept"},
                                                               {distribution::shared_prefix, "2 of 8 digits swept"},
                                                               {distribution::shared_middle, "2 of 8 digits swept"},
                                                               {distribution::all_equal, "0 of 8 digits swept"}};
  for (const auto& [keys, expected] : expectations) {
    sort_trial trial(sorter_named("lsd_tiny_u64_u32"), {.n = 1000, .keys = keys});
    const std::string report = trial.debug_report();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, report);
    EXPECT_TRUE(trial.is_sorted());
  }
}

// Between passes, pairs take the place of the keys and values. Here those begin half a pair off a pair's alignment, and
// the pairs fill a whole number of tiles in each, or just miss that.
TEST(ArraySort, KeepsPairsInsideMisalignedArrays) {
  const sorter& sort = sorter_named("lsd_pipelined_u32_u32");
  const std::size_t tile = sort.capacities.back();
  for (const std::size_t n : {2 * tile - 1, 2 * tile, 2 * tile + 1, 4 * tile, 4 * tile + 1}) {
    for (const storage_plan storage : all_storage_plans)
      EXPECT_TRUE(sorts(sort, {.n = n, .storage = storage, .misaligned = true}));
  }
}

/// Too long for the tuned sorts to merge.
constexpr std::size_t swept_length = on_cpu ? 12'000 : 3'000'000;

// Five values of the low digit leave most tiles of the second pass with one, and some with two.
TEST(ArraySort, KeepsTheOrderOfBareKeysWhereATileNeedsIt) {
  random_source random;
  key_vector keys(swept_length);
  for (u128& key : keys) key = random.below(256) << 16 | random.below(5) << 4;
  for (const char* name : {"lsd_tuned_u32", "msb_tuned_u32"}) {
    EXPECT_TRUE(sorts(sorter_named(name), {.n = keys.size(), .given_keys = keys}));
  }
}

TEST(ArraySort, MovesNothingWhenAllKeysAreEqual) {
  for (const sorter& sort : sorters_of("tiny_u64_u32")) {
    sort_trial trial(sort, {.n = 1000, .keys = distribution::all_equal, .storage = storage_plan::double_buffers});
    EXPECT_TRUE(trial.run());
    EXPECT_TRUE(trial.is_untouched());
  }
}

// A key of one digit lists no buckets of its own, and above `small_input` the lists are sized for those alone.
TEST(ArraySort, SortsAFewBytesCountedOnTheDeviceInALargeCapacity) {
  for (const char* name : {"msb_tiny_u8_bytes3", "auto_tiny_u8_bytes3"}) {
    EXPECT_TRUE(
        sorts(sorter_named(name), {.n = 1 << 21, .segments = segment_list{{0, 100}}, .form = call_form::counted}));
  }
}

// Tiles grow with the input, and reach their full length only once there are enough to fill a GPU.
TEST(ArraySort, SortsFullTilesInManyChains) {
  EXPECT_TRUE(sorts(sorter_named("lsd_tiny_u64_u32"), {.n = 45'001, .keys = distribution::shared_prefix}));
  EXPECT_TRUE(sorts(sorter_named("auto_tiny_u64_u32"), {.n = 45'001}));
}

}  // namespace
}  // namespace wavesort::test
