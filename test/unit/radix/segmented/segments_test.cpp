#include <gtest/gtest.h>

#include <bitset>
#include <limits>
#include <numeric>
#include <wavesort/core/error.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

#if defined(WAVESORT_EMULATOR)
namespace wavesort::test {

/// Once every key has been read, all have the greatest code.
struct fading_key {
  static constexpr u32 count = 3072;
  static inline std::bitset<count> was_read;
  u32 index;
};

}  // namespace wavesort::test

template <>
struct wavesort::key_traits<wavesort::test::fading_key> {
  static std::uint16_t encode(const test::fading_key& key) {
    return test::fading_key::was_read.set(key.index % test::fading_key::count).all()
               ? std::uint16_t{0xffff}
               : static_cast<std::uint16_t>(key.index * 0x9e37U);
  }
};
#endif

namespace wavesort::test {
namespace {

/// A length of each class: small, medium and large.
std::vector<std::size_t> one_of_each_class(const sorter& sort) {
  return {0, 1, 2, 7, 33, sort.small_segment, sort.small_segment + 1, sort.largest_block(), sort.largest_block() + 70};
}

sort_case of_keys(sort_case input, distribution keys, radix_order order = {}) {
  input.keys = keys;
  input.order = order;
  return input;
}

using AnySegmentedSort = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, AnySegmentedSort,
                         testing::ValuesIn(sorters_where([](const sorter& sort) { return sort.is_segmented(); })),
                         testing::PrintToStringParamName());

TEST_P(AnySegmentedSort, SucceedsWithNothingToSort) {
  EXPECT_TRUE(sorts(GetParam(), {.n = 0, .segments = segment_list{}}));
  EXPECT_TRUE(sorts(GetParam(), {.n = 0, .segments = segment_list{{0, 0}}}));
  EXPECT_TRUE(sorts(GetParam(), {.n = 500, .segments = segment_list{}}));
  EXPECT_TRUE(sorts(GetParam(), {.n = 500, .segments = segment_list{{0, 0}, {7, 7}, {500, 500}}}));
}

TEST_P(AnySegmentedSort, OrdersEdgeValuesAlikeAcrossEachClassBoundary) {
  std::vector<std::size_t> boundaries = GetParam().capacities;
  boundaries.insert(boundaries.end(), {2, 4, 8, 16, 32, 64, 128, 256, GetParam().small_segment});
  std::vector<std::size_t> lengths;
  for (const std::size_t boundary : boundaries) lengths.insert(lengths.end(), {boundary, boundary + 1});
  // A handful of segments takes a shorter path than many.
  lengths.resize(100, 3);
  EXPECT_TRUE(sorts(GetParam(), of_keys(case_of_lengths(lengths), distribution::edges)));
}

TEST_P(AnySegmentedSort, LeavesGapsRoundUnorderedSegments) {
  sort_case input = case_of_lengths(one_of_each_class(GetParam()), 5);
  segment_list segments = segments_of_lengths(one_of_each_class(GetParam()), 5);
  random_source().shuffle(segments);
  input.segments = segments;
  input.order.descending = true;
  input.storage = storage_plan::double_buffers;
  input.misaligned = true;
  input.how = submission::captured;
  EXPECT_TRUE(sorts(GetParam(), input));
}

TEST_P(AnySegmentedSort, SortsInEveryStorageAfterAnyNumberOfPasses) {
  sort_case input = case_of_lengths(one_of_each_class(GetParam()), 3);
  for (const storage_plan storage : all_storage_plans) {
    input.storage = storage;
    for (const unsigned end_bit : {0U, 8U, all_bits}) {
      EXPECT_TRUE(sorts(GetParam(), of_keys(input, distribution::uniform, {.end_bit = end_bit})));
    }
  }
}

TEST_P(AnySegmentedSort, KeepsDuplicatesAndKeysThatEqualThePadding) {
  const sort_case input = case_of_lengths(one_of_each_class(GetParam()));
  for (const bool descending : {false, true}) {
    EXPECT_TRUE(sorts(GetParam(), of_keys(input, distribution::padding, {.descending = descending})));
    EXPECT_TRUE(sorts(GetParam(), of_keys(input, distribution::two_values, {.descending = descending})));
  }
}

TEST_P(AnySegmentedSort, SortsByABitRange) {
  const unsigned bits = GetParam().key.bits;
  const sort_case input = case_of_lengths(one_of_each_class(GetParam()));
  const radix_order orders[] = {
      {false, 3, bits}, {true, bits - 1, all_bits}, {true, bits / 2 - 3, bits / 2 + 3}, {false, bits, bits}};
  for (const radix_order order : orders) EXPECT_TRUE(sorts(GetParam(), of_keys(input, distribution::uniform, order)));
}

// Such segments may add up to far more than the lists hold, and a count of one may be stale by its scatter.
TEST_P(AnySegmentedSort, StaysInBoundsWhenSegmentsOverlap) {
  const sorter& sort = GetParam();
  const auto large = static_cast<i64>(sort.largest_block()) + 1;
  const auto medium = static_cast<i64>(sort.small_segment) + 1;
  const std::pair<i64, i64> crowds[] = {{9, 300}, {medium, 3000}, {large, 40}, {3 * large, 5}};
  for (const auto& [length, count] : crowds) {
    segment_list segments;
    for (i64 i = 0; i < count; ++i) segments.push_back({10 + i % 7, 10 + i % 7 + length});
    const auto n = static_cast<std::size_t>(length == large ? 4 * large : length + 30);
    for (const storage_plan storage : {storage_plan::apart, storage_plan::in_place}) {
      sort_trial trial(sort, {.n = n, .keys = distribution::heavy_buckets, .segments = segments, .storage = storage});
      const std::string fault = fault_of([&](hipStream_t stream) { return trial.enqueue(stream); });
      EXPECT_EQ(fault.starts_with("segments overlap"), length >= medium) << fault;
      EXPECT_TRUE(trial.stayed_in_bounds());
    }
  }
}

#if defined(WAVESORT_EMULATOR)
// A segment that overlaps another may have its keys replaced between their count and their move. Here all of them then
// belong in the last bucket, which the count has left too little room.
TEST(SegmentedSort, StaysInBoundsWhenACountIsStale) {
  constexpr int n = fading_key::count;
  fading_key::was_read.reset();
  std::vector<fading_key> keys(n);
  for (u32 i = 0; i < n; ++i) keys[i].index = i;
  const device_array<fading_key> in(keys);
  const device_array<fading_key> out(n);
  const device_array<int> offsets(std::vector{0, n});
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return segmented_radix_sort_keys<tiny_config>(scratch, bytes, in.data(), out.data(), n, 1, offsets.data(),
                                                  offsets.data() + 1, 0, 16, stream);
  });
  EXPECT_TRUE(out.guards_intact());
}
#endif

/// Its last key is another at each read, as it may be where a segment that overlaps it is sorted at the same time.
struct changing_keys {
  u32* reads;
  std::ptrdiff_t last;

  __device__ u32 operator[](std::ptrdiff_t i) const {
    return (i == last ? atomicAdd(reads, 1U) : static_cast<u32>(i)) * 0x9e37'79b1U;
  }
};

TEST(SegmentedSort, StaysInBoundsWhenAKeyChangesAsItIsCounted) {
  constexpr int n = 3001;
  const device_array<u32> reads(std::vector<u32>{0});
  const device_array<int> offsets(std::vector{0, n});
  const device_array<u32> sorted(n);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return segmented_radix_sort_keys<tiny_config>(scratch, bytes, changing_keys{reads.data(), n - 1}, sorted.data(), n,
                                                  1, offsets.data(), offsets.data() + 1, 0, 32, stream);
  });
  EXPECT_TRUE(sorted.guards_intact());
}

#if defined(WAVESORT_EMULATOR)
// As on an RTX 4090, which has NVIDIA's tables and no room for the doubled class.
TEST(SegmentedSort, NeedsNoMoreSharedMemoryThanAnyGpuOfItsFamilyHas) {
  const detail::emulator::scoped_settings restore;
  detail::emulator::set_shared_bytes(detail::shared_memory_limit(detail::device_family));
  const sorter& sort = sorter_named("segmented_tuned_f32_u32");
  EXPECT_TRUE(sorts(sort, case_of_lengths(sort.capacities)));
  EXPECT_TRUE(
      sorts(sorter_named("msb_tuned_f32_u32"), {.n = sort.largest_block(), .keys = distribution::heavy_buckets}));
}
#endif

TEST(SegmentedSort, SortsEveryLengthUpToLarge) {
  const sorter& sort = sorter_named("segmented_tiny_u64_u32");
  std::vector<std::size_t> lengths(sort.largest_block() + 10);
  std::iota(lengths.begin(), lengths.end(), 0);
  EXPECT_TRUE(sorts(sort, of_keys(case_of_lengths(lengths), distribution::shared_middle)));
}

TEST(SegmentedSort, SortsEverySmallLength) {
  const sorter& sort = sorter_named("segmented_tuned_f32_u32");
  std::vector<std::size_t> lengths(sort.small_segment + 2);
  std::iota(lengths.begin(), lengths.end(), 0);
  random_source().shuffle(lengths);
  EXPECT_TRUE(sorts(sort, of_keys(case_of_lengths(lengths), distribution::few_values)));
}

// Up to five eighths of a power of two takes the shorter network, if the wave has no longer segment.
TEST(SegmentedSort, SortsWholeWavesOfOneLength) {
  for (const std::size_t length : {1U, 3U, 5U, 6U, 9U, 10U, 11U, 17U, 20U, 21U, 40U, 41U, 65U, 80U, 129U, 160U, 161U}) {
    const sort_case input = case_of_lengths(std::vector<std::size_t>(600 / length, length));
    for (const distribution keys : {distribution::shared_middle, distribution::padding}) {
      EXPECT_TRUE(sorts(sorter_named("segmented_tuned_f32_u32"), of_keys(input, keys))) << length << " items each";
    }
  }
}

// Each launch takes the segments that begin in its reach of the array, and one may end in the next.
TEST(SegmentedSort, SortsSegmentsOnBothSidesOfAReach) {
  constexpr i64 reach = detail::settings_of<short_reach_config>.reach;
  const segment_list segments{{reach - 50, reach - 1}, {reach - 1, reach + 30}, {2 * reach, 2 * reach + 500}};
  for (const storage_plan storage : {storage_plan::apart, storage_plan::in_place}) {
    EXPECT_TRUE(
        sorts(sorter_named("segmented_small100_u64_u32"), {.n = 3 * reach, .segments = segments, .storage = storage}));
  }
}

// One tie sends a whole wave from the leading bits to the whole keys, and only one lane sees it.
TEST(SegmentedSort, FindsOneTieInTheLeadingBitsInAnyLane) {
  // These fill a wave of 64 lanes, at 8 items a lane.
  sort_case input = case_of_lengths(std::vector<std::size_t>(8, 64));
  for (const u64 tied : {0U, 7U, 62U, 254U, 256U, 263U, 510U}) {
    key_vector keys(input.n);
    for (u64 i = 0; i < keys.size(); ++i) keys[i] = i % 64 << 58;
    keys[tied + 1] = keys[tied]++;
    input.given_keys = keys;
    EXPECT_TRUE(sorts(sorter_named("segmented_tiny_u64_u32"), input)) << "the tie is at " << tied;
  }
}

TEST(SegmentedSort, SortsOneGiantAmongTinyOnes) {
  random_source random;
  std::vector<std::size_t> lengths(3000);
  for (std::size_t& length : lengths) length = random.below(4);
  lengths[1234] = 20'000;
  for (const char* name : {"segmented_tiny_u64_u32", "segmented_tuned_u32"}) {
    EXPECT_TRUE(sorts(sorter_named(name), case_of_lengths(lengths)));
  }
}

// The class that suits the mean length is launched first, and the parts of a large segment must then go to others.
TEST(SegmentedSort, SortsOthersBesideManyOfOneClass) {
  const sorter& sort = sorter_named("segmented_tuned_f32_u32");
  for (const std::size_t other : {std::size_t{1}, sort.largest_block(), sort.largest_block() + 1}) {
    std::vector<std::size_t> lengths(on_cpu ? 70 : 700, 300);
    lengths[17] = other;
    sort_case input = case_of_lengths(lengths);
    for (const storage_plan storage : {storage_plan::apart, storage_plan::in_place}) {
      input.storage = storage;
      EXPECT_TRUE(sorts(sort, input)) << "beside one of " << other;
    }
  }
}

// The shortest segments of a class are the most that its list can be asked to hold.
TEST(SegmentedSort, ListsHoldAnArrayOfTheirShortestSegments) {
  for (const char* name : {"segmented_tiny_u64_u32", "segmented_small0_u64_u32"}) {
    const sorter& sort = sorter_named(name);
    EXPECT_TRUE(sorts(sort, case_of_lengths(std::vector<std::size_t>(70, sort.small_segment + 1))));
    EXPECT_TRUE(sorts(sort, case_of_lengths(std::vector<std::size_t>(35, sort.largest_block() + 1))));
  }
}

TEST(SegmentedSort, TakesOffsetsOfEveryIntegerType) {
  for (const unsigned bytes : {1U, 2U, 4U, 8U}) {
    for (const bool is_signed : {false, true}) {
      // An unsigned type is given an offset that would be negative in the signed one.
      const i64 last = bytes == 1 ? (is_signed ? 127 : 255) : bytes == 2 && !is_signed ? 33'000 : 1000;
      const segment_list segments{{last - 70, last}, {3, 20}, {25, is_signed ? -1 : 23}};
      EXPECT_TRUE(sorts(sorter_named("segmented_foreign_i64_f32"), {.n = static_cast<std::size_t>(last),
                                                                    .segments = segments,
                                                                    .offsets = {bytes, is_signed},
                                                                    .misaligned = true}));
    }
  }
}

constexpr i64 extent = 1200;
constexpr i64 greatest = std::numeric_limits<i64>::max();
constexpr std::pair<segment, const char*> bad_segments[] = {
    {{-1, 5}, " begins at -1, before 0"},
    {{extent - 3, extent + 1}, " ends at 1201, past n = 1200"},
    {{extent + 1, extent + 1}, " ends at 1201, past n = 1200"},
    {{0, greatest}, " ends at 9223372036854775807, past n = 1200"},
    {{-greatest - 1, 9}, " begins at -9223372036854775808, before 0"},
    {{0, (i64{1} << 32) + 9}, " ends at 4294967305, past n = 1200"}};

TEST(SegmentedSort, TakesASegmentThatEndsBeforeItBeginsAsEmpty) {
  const segment_list segments{{30, 40}, {20, 10}, {greatest, -greatest}, {extent + 5, 0}, {300, 1100}};
  EXPECT_TRUE(sorts(sorter_named("segmented_tiny_u64_u32"), {.n = extent, .segments = segments}));
}

TEST(SegmentedSort, ReportsABadSegmentAndSortsTheOthers) {
  for (const char* name : {"segmented_small100_u64_u32", "segmented_proxies_u32_bytes24", "segmented_tuned_u32"}) {
    for (const auto& [bad, words] : bad_segments) {
      sort_trial trial(sorter_named(name),
                       {.n = extent, .segments = segment_list{{30, 40}, bad, {50, 200}, {300, 1100}}});
      EXPECT_EQ(fault_of([&](hipStream_t stream) { return trial.enqueue(stream); }), std::string("segment 1") + words);
      EXPECT_TRUE(trial.is_sorted());
    }
  }
}

TEST(SegmentedSort, ReportsASegmentOfAnEmptyArray) {
  sort_trial trial(sorter_named("segmented_tiny_u64_u32"), {.n = 0, .segments = segment_list{{0, 0}, {0, 3}}});
  EXPECT_EQ(fault_of([&](hipStream_t stream) { return trial.enqueue(stream); }), "segment 1 ends at 3, past n = 0");
}

// The lists have no room for all three, and the one that is left out may overlap nothing.
TEST(SegmentedSort, ReportsSegmentsThatHoldMoreThanTheArray) {
  sort_trial trial(sorter_named("segmented_tuned_u32"),
                   {.n = 18'000, .segments = segment_list{{0, 9000}, {0, 9000}, {9000, 18'000}}});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "at least 27000 items, and n = 18000",
                      fault_of([&](hipStream_t stream) { return trial.enqueue(stream); }));
  EXPECT_TRUE(trial.stayed_in_bounds());
}

// With some of these counts, the small ones are listed too.
TEST(SegmentedSort, CountsNoSmallSegmentTowardAnOverlap) {
  constexpr i64 n = 12'000;
  for (const i64 count : {32, 40, 47}) {
    segment_list segments{{0, n}};
    for (i64 i = 1; i < count; ++i) segments.push_back({20 * i, 20 * i + 10});
    sort_trial trial(sorter_named("segmented_tuned_u32"), {.n = n, .segments = segments});
    EXPECT_EQ(fault_of([&](hipStream_t stream) { return trial.enqueue(stream); }), "") << count;
    EXPECT_TRUE(trial.stayed_in_bounds());
  }
}

TEST(SegmentedSort, RefusesABadSegmentWhenDebugging) {
  std::size_t index = 0;
  for (const auto& [bad, words] : bad_segments) {
    segment_list segments = segments_of_lengths(std::vector<std::size_t>(extent / 2, 2));
    segments[index] = bad;
    sort_trial trial(sorter_named("segmented_tiny_u64_u32"), {.n = extent, .segments = segments});
    sort_call call = trial.call();
    call.debug_synchronous = true;
    EXPECT_EQ(trial.enqueue(call), hipErrorInvalidValue);
    EXPECT_EQ(last_error_message(), "segment " + std::to_string(index) + words);
    EXPECT_TRUE(trial.is_untouched());
    index += 115;
  }
}

TEST(SegmentedSort, ReportsTheClassesThatItsConfigSets) {
  const std::pair<const char*, const char*> expectations[] = {
      {"segmented_tiny_u64_u32", "7 segments: 2 small, 4 medium, 1 large"},
      {"segmented_small0_u64_u32", "7 segments: 0 small, 6 medium, 1 large"},
      {"segmented_small100_u64_u32", "7 segments: 4 small, 2 medium, 1 large"}};
  for (const auto& [name, expected] : expectations) {
    sort_trial trial(sorter_named(name), case_of_lengths({2, 64, 65, 100, 101, 384, 385}));
    const std::string report = trial.debug_report();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, report);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, " ms\n", report);
    EXPECT_TRUE(trial.is_sorted());
  }
}

}  // namespace
}  // namespace wavesort::test
