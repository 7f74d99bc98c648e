// `gather`, `scatter`, `find_runs`, `group_ids`, `key_offsets` and the searches.
#include "support/machine.hpp"
#include "unit/groups/trials.hpp"

namespace wavesort::test::after_sort {
namespace {

using testing::HasSubstr;

TEST(GatherAndScatter, MoveItemsInEveryShape) {
  for_shapes<some_count, some_rows, some_ragged_rows, some_axis, some_segments>(
      25, 9000, [](const auto& groups, random_source& random) { expect_moves(groups, random); });
}

// The grid has fewer threads than these have places, so each thread carries from one coordinate into the next.
TEST(GatherAndScatter, StrideOverRowsAndLines) {
  random_source random;
  expect_moves(some_axis(7, 1001, 37), random);
  expect_moves(some_axis(30'001, 3, 3), random);
  expect_moves(some_axis(1, 2, 130'001), random);
}

TEST(GatherAndScatter, ReportAnIndexOutsideItsGroupAndMoveTheRest) {
  const device_array<u64> in(std::vector<u64>{10, 11, 12, 13, 14, 15});
  const some_segments groups(groups_of({3, 3}));
  const auto moves = [&](auto call, const std::string& message, const std::vector<u64>& items) {
    const device_array<u64> out(std::vector<u64>(items.size()));
    EXPECT_EQ(fault_of([&](hipStream_t stream) { return call(out.data(), call_options{stream}); }), message);
    EXPECT_EQ(out.read(), items);
    EXPECT_TRUE(out.guards_intact());
  };
  const device_array<u32> indices(std::vector<u32>{2, 1, 0, 0, 3, 1});
  const std::string outside = "indices[4] is 3, outside its group of 3 items";
  moves([&](u64* out, const call_options& how) { return gather(in.data(), indices.data(), out, groups.shape(), how); },
        outside, {12, 11, 10, 13, 0, 14});
  moves([&](u64* out, const call_options& how) { return scatter(in.data(), indices.data(), out, rows{2, 3}, how); },
        outside, {12, 11, 10, 13, 15, 0});
  moves([&](u64* out, const call_options& how) { return gather(in.data(), indices.data(), out, axis{1, 3, 2}, how); },
        outside, {14, 13, 10, 11, 0, 13});
  const device_array<i64> heads(std::vector<i64>{-1, 1, -2, 0});
  moves([&](u64* out, const call_options& how) { return gather(in.data(), heads.data(), out, rows{2, 3}, 2, how); },
        "indices[2] is -2, outside its group of 3 items", {0, 11, 0, 13});
  const device_array<int> offsets(std::vector{0, 3, 7});
  const segments past_the_end{6, 2, offsets.data(), offsets.data() + 1};
  moves([&](u64* out, const call_options& how) { return gather(in.data(), heads.data(), out, past_the_end, 2, how); },
        "segment 1 ends at 7, past n = 6", {0, 11, 0, 0});
}

TEST(Scatter, ReadsItemsAndIndicesByTheInputsStride) {
  const device_array<u64> in(std::vector<u64>{10, 11, 5, 5, 20, 21});
  const device_array<u32> indices(std::vector<u32>{1, 0, 9, 9, 1, 0});
  const device_array<u64> out(4);
  const auto with = [&](std::size_t in_size, std::size_t indices_size, std::size_t out_size) {
    return refusal(scatter(std::span(in.data(), in_size), std::span(indices.data(), indices_size),
                           std::span(out.data(), out_size), rows{2, 2, 4, 2}));
  };
  EXPECT_THAT(with(5, 6, 4), testing::StartsWith("in is too small"));
  EXPECT_THAT(with(6, 5, 4), testing::StartsWith("indices is too small"));
  EXPECT_THAT(with(6, 6, 3), testing::StartsWith("out is too small"));
  EXPECT_EQ(with(6, 6, 4), "none");
  require(synchronize());
  EXPECT_EQ(out.read(), (std::vector<u64>{11, 10, 21, 20}));
  EXPECT_TRUE(out.guards_intact());
}

TEST(OutStride, IsRefusedWhereItWouldBeIgnoredOrIsTooShort) {
  const device_array<u64> in(20);
  const device_array<u64> out(20);
  const device_array<u32> indices(20);
  const device_array<i64> heads(20);
  const device_array<float> keys(20);
  const rows shape{2, 5, 8, 4};
  const std::string dense = "out_stride is 4, but this call's output is dense, with a stride of 3";
  EXPECT_EQ(refusal(gather(in.data(), heads.data(), out.data(), shape, 3)), dense);
  EXPECT_EQ(refusal(lower_bound(keys.data(), shape, keys.data(), indices.data(), 3)), dense);
  EXPECT_EQ(refusal(upper_bound(keys.data(), shape, keys.data(), indices.data(), 3)), dense);
  const std::string too_short = "a stride of 4 is less than the length of a row, 5";
  EXPECT_EQ(refusal(gather(in.data(), indices.data(), out.data(), shape)), too_short);
  EXPECT_EQ(refusal(scatter(in.data(), indices.data(), out.data(), shape)), too_short);
}

TEST(GatherAndScatter, RefuseWhatIsWrong) {
  const device_array<u64> items(6);
  const device_array<u32> indices(6);
  EXPECT_THAT(refusal(gather(items.data(), indices.data(), items.data(), 6)), HasSubstr("overlaps out"));
  EXPECT_THAT(refusal(scatter(items.data(), indices.data(), items.data(), 6)), HasSubstr("overlaps out"));
  EXPECT_THAT(refusal(gather(items.data(), static_cast<i64*>(nullptr), items.data(), 3, -1)), HasSubstr("k is -1"));
}

TEST(Bounds, AreFoundInEveryShapeAndOrder) {
  for_shapes<some_count, some_rows, some_ragged_rows, some_axis, some_segments>(
      25, 2000, [](const auto& groups, random_source& random) { expect_finds_bounds<float>(groups, random); });
  for_shapes<some_array>(25, 2000, [](const auto& array, random_source& random) {
    expect_finds_bounds<std::int8_t>(array, random);
    expect_finds_bounds<grid_cell>(array, random);
  });
}

// With a block's worth of needles, a group's first probes go to an index in shared memory.
TEST(Bounds, OfManyNeedlesAreFoundThroughAnIndex) {
  random_source random;
  for (u64 trial = 0; trial < 10 * test_scale(); ++trial) {
    const some_machine machine(random);
    const std::size_t length =
        random.one_in(2) ? random.length_up_to(9000) : (1U << random.below(12)) - random.below(3) / 2;
    expect_finds_bounds<float>(some_segments(groups_of({length, 0, random.length_up_to(600)})), random, 1024);
    expect_finds_bounds<std::int8_t>(some_array(length), random, 1024);
    expect_finds_bounds<grid_cell>(some_array(length), random, 1024);
  }
}

TEST(SearchesAndTheGatherOfK, TakeSegmentsThatOverlap) {
  constexpr std::size_t count = 50;
  for (const std::size_t length : {5U, 257U, 40'000U}) {
    const some_segments windows(rows_of(count, length, 1), length % 2);
    std::vector<float> rising(windows.in_size);
    std::iota(rising.begin(), rising.end(), 0.0F);
    const device_array<float> keys(rising);
    const device_array<float> needles(std::vector<float>(count, static_cast<float>(length - 1)));
    const device_array<i64> heads(std::vector<i64>(count, static_cast<i64>(length - 1)));
    std::vector<u64> numbers(windows.in_size);
    std::iota(numbers.begin(), numbers.end(), 0U);
    const device_array<u64> items(numbers);
    expected_array<u32> lower(count);
    expected_array<u32> upper(count);
    expected_array<u64> lasts(count);
    for (std::size_t g = 0; g < windows.in.size(); ++g) {
      lower[g] = static_cast<u32>(detail::excess(length - 1, g));
      upper[g] = static_cast<u32>(detail::excess(length, g));
      lasts[g] = g + length - 1;
    }
    require(lower_bound(keys.data(), windows.shape(), needles.data(), lower.data(), 1));
    require(upper_bound(keys.data(), windows.shape(), needles.data(), upper.data(), 1));
    require(gather(items.data(), heads.data(), lasts.data(), windows.shape(), 1));
    require(synchronize());
    EXPECT_TRUE(lower.is_met()) << windows;
    EXPECT_TRUE(upper.is_met()) << windows;
    EXPECT_TRUE(lasts.is_met()) << windows;
  }
}

TEST(Bounds, NeedATypeThatHoldsTheLength) {
  const device_array<float> keys(std::vector<float>(256));
  const device_array<u8> position(1);
  require(upper_bound(keys.data(), 255, keys.data(), position.data(), 1));
  EXPECT_EQ(position.read()[0], 255);
  EXPECT_THAT(refusal(upper_bound(keys.data(), 256, keys.data(), position.data(), 1)), HasSubstr("too narrow"));
}

TEST(FindRuns, TellsKeysApartAsASortDoes) {
  for_shapes<some_array, some_count>(25, 26'000, [](const auto& array, random_source& random) {
    expect_finds_runs<float>(array, random);
    expect_finds_runs<i128>(array, random);
  });
}

TEST(FindRuns, GivesSegmentsForAReductionByKey) {
  const device_array<float> keys(std::vector{-1.0F, -0.0F, 0.0F, 4.0F, 4.0F, 4.0F});
  const device_array<u32> offsets(7);
  const device_array<i64> count(1);
  const device_array<float> sums(std::vector<float>(6));
  require(find_runs(keys.data(), nullptr, offsets.data(), count.data(), 6));
  require(reduce(keys.data(), sums.data(), 1,
                 segments{6, device_count{count.data(), 6}, offsets.data(), offsets.data() + 1}));
  EXPECT_EQ(sums.read(), (std::vector<float>{0, 1, 13, 0, 0, 0}));
}

TEST(FindRuns, RefusesOutputsThatCannotHoldTheResult) {
  const device_array<float> keys(256);
  const device_array<u32> offsets(257);
  const device_array<i64> count(1);
  EXPECT_THAT(refusal(find_runs(keys.data(), keys.data(), offsets.data(), count.data(), 256)),
              HasSubstr("overlaps unique_keys"));
  EXPECT_THAT(refusal(find_runs(keys.data(), nullptr, std::span(offsets.data(), 256), count.data(), 256)),
              HasSubstr("offsets is too small"));
  EXPECT_EQ(refusal(find_runs(keys.data(), nullptr, offsets.data(), reinterpret_cast<u8*>(count.data()), 256)),
            "the type of run_count is too narrow: it holds up to 255, and n is 256");
}

TEST(GroupIds, NumberTheItemsOfEveryShape) {
  for_shapes<some_count, some_rows, some_ragged_rows, some_axis, some_segments>(
      20, 9000, [](const auto& groups, random_source& random) { expect_group_ids(groups, random); });
}

TEST(GroupIds, NeedATypeThatHoldsTheLastGroup) {
  const device_array<std::int8_t> ids(129);
  require(group_ids(ids.data(), rows{128, 1}));
  EXPECT_EQ(ids.read()[127], 127);
  EXPECT_EQ(refusal(group_ids(ids.data(), rows{129, 1})),
            "the type of ids is too narrow: it serves up to 128 groups, and there are 129");
  EXPECT_THAT(refusal(group_ids(std::span(ids.data(), 5), rows{2, 3})), HasSubstr("ids is too small"));
  EXPECT_THAT(refusal(group_ids(ids.data(), rows{2, 3, 3, 2})), HasSubstr("a stride of 2"));
}

TEST(KeyOffsets, CountTheKeysBelowEachNumber) {
  for_shapes<some_count>(60, 3000, [](const some_count& array, random_source& random) {
    const std::size_t m = random.length_up_to(1000);
    const auto begin_bit = static_cast<unsigned>(random.below(40));
    const unsigned end_bit = random.one_in(2) ? 64 : begin_bit + 11;
    std::vector<i64> numbers(array.in_size);
    for (i64& number : numbers) number = static_cast<i64>(random.length_up_to(m + 9)) - (end_bit == 64 ? 1 : 0);
    std::sort(numbers.begin(), numbers.end());
    expected_array<int> offsets(m + 1);
    for (std::size_t v = 0; v <= m; ++v) {
      const i64* const first = numbers.data();
      offsets[v] = static_cast<int>(std::lower_bound(first, first + array.in[0].length, static_cast<i64>(v)) - first);
    }
    const u64 outside = ~(detail::low_bits<u64>(end_bit) ^ detail::low_bits<u64>(begin_bit));
    for (i64& number : numbers) number = static_cast<i64>(static_cast<u64>(number) << begin_bit | (random() & outside));
    const device_array<i64> keys(numbers);
    submit_call(random, [&](const call_options& how) {
      return key_offsets(keys.data(), offsets.data(), m, array.shape(), with_order({false, begin_bit, end_bit}, how));
    });
    EXPECT_TRUE(offsets.is_met()) << array;
  });
}

TEST(KeyOffsets, RefuseADescendingOrder) {
  const device_array<i64> keys(1);
  const device_array<int> offsets(2);
  EXPECT_THAT(refusal(key_offsets(keys.data(), offsets.data(), 1, 1, {.descending = true})), HasSubstr("ascending"));
}

}  // namespace
}  // namespace wavesort::test::after_sort
