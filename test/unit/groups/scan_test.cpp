// The scans and `reduce`, in every shape.
#include <cmath>

#include "unit/groups/trials.hpp"

namespace wavesort::test::sums {
namespace {

TEST(ScansByShape, KeepTheOrderOfEachGroupsItems) {
  for_shapes<some_count, some_rows, some_ragged_rows, some_axis, some_segments>(
      40, 60'000, [](const auto& groups, random_source& random) { expect_scans<1>(groups, random); });
}

// Whole lines and up to three levels of chunks, with a thread to a line and with lanes that share one.
TEST(ScansByShape, TakeLinesOfEveryLengthAndWidth) {
  random_source random;
  for (const std::size_t inner : {2U, 3U, 7U, 8U, 9U, 70U}) {
    for (const std::size_t length : {0U, 1U, 4U, 5U, 31U, 32U, 33U, 129U, 513U, 1100U})
      expect_scans<1>(some_axis(1 + random.below(3), length, inner), random);
    expect_scans<5>(some_axis(2, 33 + random.below(600), inner), random);
  }
  expect_scans<1>(some_axis(1, 17'000, 8), random);
}

// Some batches have only groups that a thread can take, and their neighbours have one that it cannot.
TEST(ScansByShape, TakeSegmentsOfAFewItems) {
  random_source random;
  std::vector<std::size_t> lengths(1500);
  for (std::size_t& length : lengths) length = random.below(5);
  lengths[700] = 5;
  expect_scans<1>(some_segments(groups_of(lengths)), random);
}

TEST(ScansByShape, TakeLinesInPlace) {
  random_source random;
  for (const std::size_t inner : {3U, 20U}) {
    const some_axis lines(2, 700, inner);
    std::vector<u32> items = random_items<u32>(lines.in_size, random);
    const device_array<u32> data(items);
    require(exclusive_scan(data.data(), data.data(), 5U, lines.shape()));
    for (const group line : lines.in) {
      u32 sum = 5;
      for (std::size_t i = 0; i < line.length; ++i) items[line[i]] = std::exchange(sum, sum + items[line[i]]);
    }
    EXPECT_EQ(data.read(), items);
  }
}

TEST(ScansByShape, TakeItemsTooWideForAStrip) {
  for_shapes<some_segments>(12, 18'000,
                            [](const auto& groups, random_source& random) { expect_scans<5>(groups, random); });
}

// So many empty groups make a batch of all the others, which then passes some on.
TEST(ScansByShape, ShareOutABatchThatIsFarLongerThanTheMean) {
  random_source random;
  std::vector<std::size_t> lengths(5000);
  for (std::size_t g = 0; g < 60; ++g) lengths[g] = g % 3 == 0 ? 200 + random.below(100) : random.length_up_to(20'000);
  expect_scans<1>(some_segments(groups_of(lengths)), random);
}

/// The first windows fit the lists, and the next have too many chunks. The last are too many for the lists, and some of
/// them are too long for a batch.
std::array<std::vector<group>, 3> windows_past_each_limit() {
  std::vector<group> many = rows_of(700, 600, 57);
  many.insert(many.begin() + 300, {{0, 40'000}, {7, 32'768}, {9, 32'769}, {5, 0}, {3, 20}});
  return {rows_of(3, 20'000, 9000), rows_of(3, 70'000, 1), many};
}

TEST(Reduce, TakesSegmentsThatOverlap) {
  random_source random;
  for (const std::vector<group>& windows : windows_past_each_limit()) {
    expect_reduces<1>(some_segments(windows, random.below(2)), random);
    expect_reduces<5>(some_segments(windows), random);
  }
  for (u64 trial = 0; trial < (on_cpu ? 25 : 200) * test_scale() && !HasFailure(); ++trial) {
    const std::size_t scale = on_cpu || trial % 4 != 0 ? 1 : 100;
    expect_reduces<1>(some_segments(some_windows(50'000 * scale, 400'000 * scale, random), random.below(2)), random);
    expect_reduces<5>(some_segments(some_windows(4000 * scale, 40'000 * scale, random), random.below(2)), random);
  }
}

TEST(ScansByShape, ReportSegmentsThatOverlapTooMuch) {
  const some_segments groups(rows_of(3, 40'000, 1));
  const device_array<maps<1>> items(groups.in_size);
  const std::string fault = fault_of([&](hipStream_t stream) {
    return inclusive_scan(items.data(), items.data(), groups.shape(), maps<1>::then{}, {stream});
  });
  EXPECT_THAT(fault, testing::StartsWith("segments overlap"));
}

TEST(ScansByShape, AddInPlaceUpToACountOnTheDevice) {
  for_shapes<some_count>(20, 30'000, [](const some_count& array, random_source& random) {
    std::vector<u32> items = random_items<u32>(array.in_size, random);
    const device_array<u32> data(items);
    submit_call(random,
                [&](const call_options& how) { return inclusive_scan(data.data(), data.data(), array.shape(), how); });
    std::partial_sum(items.data(), items.data() + array.in[0].length, items.data());
    EXPECT_EQ(data.read(), items);
  });
}

TEST(Reduce, SumsInATypeThatHoldsWhatTheOutputCan) {
  const device_array<u8> bytes(std::vector<u8>(3000, 200));
  const device_array<i64> totals(3);
  require(reduce(bytes.data(), totals.data(), -1, rows{3, 1000}));
  EXPECT_EQ(totals.read(), std::vector<i64>(3, 199'999));
}

TEST(Reduce, TakesANumberOverANan) {
  const float nan = std::nanf("");
  const device_array<float> items(std::vector{nan, 3.0F, -2.0F, nan, nan, 7.0F});
  const device_array<float> ends(4);
  require(reduce(items.data(), ends.data(), nan, rows{2, 3}, minimum<>{}));
  require(reduce(items.data(), ends.data() + 2, nan, rows{2, 3}, maximum<>{}, {.stream = nullptr}));
  EXPECT_EQ(ends.read(), (std::vector{-2.0F, 7.0F, 3.0F, 7.0F}));
}

void expect_same_floats_on_every_run(const some_segments& groups, random_source& random) {
  std::vector<float> numbers(groups.in_size);
  for (float& number : numbers) number = static_cast<float>(random.below(1'000'000)) / 7;
  const device_array<float> items(numbers);
  const auto totals = [&] {
    const device_array<float> found(groups.capacity);
    require(reduce(items.data(), found.data(), 0, groups.shape()));
    return found.read();
  };
  const std::vector<float> first = totals();
  for (int run = 0; run < 4; ++run) EXPECT_EQ(totals(), first);
  for (std::size_t g = 0; g < groups.capacity; ++g) {
    const std::vector<float> own = groups.in[g].of(numbers);
    const double exact = std::accumulate(own.begin(), own.end(), 0.0);
    EXPECT_NEAR(first[g], exact, exact * 1e-5);
  }
}

// Blocks start in another order each time, and so list the long segments in another.
TEST(Reduce, GivesTheSameFloatsOnEveryRun) {
  random_source random;
  std::vector<std::size_t> lengths(300);
  for (std::size_t& length : lengths) length = random.length_up_to(random.one_in(20) ? 30'000 : 600);
  expect_same_floats_on_every_run(some_segments(groups_of(lengths)), random);
  for (const std::vector<group>& windows : windows_past_each_limit())
    expect_same_floats_on_every_run(some_segments(windows), random);
}

TEST(Reduce, ReportsABadSegmentAndSumsTheRest) {
  const device_array<float> items(std::vector<float>(6, 1));
  const device_array<int> offsets(std::vector{0, 3, 7});
  const device_array<float> totals(std::vector<float>(2, -1));
  EXPECT_EQ(fault_of([&](hipStream_t stream) {
              return reduce(items.data(), totals.data(), 0, segments{6, 2, offsets.data(), offsets.data() + 1},
                            {stream});
            }),
            "segment 1 ends at 7, past n = 6");
  EXPECT_EQ(totals.read(), (std::vector{3.0F, -1.0F}));
  EXPECT_THAT(refusal(reduce(items.data(), items.data(), 0, rows{2, 3}, minimum<>{})),
              testing::HasSubstr("overlaps out"));
}

TEST(ScansByShape, RefuseAnOutStrideThatWouldBeIgnoredOrIsTooShort) {
  const device_array<maps<1>> in(20);
  const device_array<maps<1>> out(20);
  const maps<1>::then op;
  EXPECT_EQ(refusal(reduce(in.data(), out.data(), maps<1>{}, rows{2, 5, 8, 5}, op)),
            "out_stride is 5, but this call's output is dense, with a stride of 1");
  EXPECT_EQ(refusal(inclusive_scan(in.data(), out.data(), rows{2, 5, 8, 1}, op)),
            "a stride of 1 is less than the length of a row, 5");
}

}  // namespace
}  // namespace wavesort::test::sums
