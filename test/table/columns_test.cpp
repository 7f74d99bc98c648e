// `argsort_columns` and `group_columns`.
#include <gmock/gmock.h>

#include "by_shape/trials.hpp"
#include "support/table_trial.hpp"

namespace wavesort::test::tables {
namespace {

using testing::HasSubstr;

struct tiny : default_config {
  static constexpr tile_shape tile{128, 3};
  static constexpr tile_shape on_chip{128, 3};
  static constexpr unsigned small_segment = 64;
};

template <class Shape, class Check>
void for_tables(u64 trials, Check check) {
  random_source random;
  for (u64 trial = 0; trial < (on_cpu ? 1 : 5) * trials * test_scale() && !testing::Test::HasFailure(); ++trial) {
    const Shape groups(on_cpu || trial % 10 != 0 ? 1500 : 50'000, random);
    table_trial table(groups.in_size, random);
    for (u64 columns = random.below(5); columns != 0; --columns) table.add_any();
    check(table, groups);
  }
}

TEST(Columns, AreSortedAndGrouped) {
  for_tables<some_array>(80, [](table_trial& table, const auto& array) { table.expect_groups<tiny>(array); });
}

TEST(Columns, AreSortedUpToACountOnTheDevice) {
  for_tables<some_count>(30, [](table_trial& table, const auto& array) { table.expect_sorts<tiny>(array); });
}

TEST(Columns, AreSortedInSegmentsAndRaggedRows) {
  const auto expect_sorts = [](table_trial& table, const auto& groups) { table.expect_sorts<tiny, u16>(groups); };
  for_tables<some_segments>(30, expect_sorts);
  for_tables<some_ragged_rows>(8, expect_sorts);
}

// Each string differs from the next only at its end, so a round tells only a few apart and the comparator does the
// rest.
TEST(Columns, TakeStringsThatNoFewRoundsTellApart) {
  random_source random;
  std::vector<std::string> strings(900);
  for (std::string& each : strings) each = std::string(random.below(300), 'a') + 'b';
  for (int trial = 0; trial < 4; ++trial) {
    table_trial table(strings.size(), random);
    table.add_strings<int>(strings);
    table.add_numbers<bool>();
    table.expect_groups<tiny>(some_array(strings.size()));
  }
}

TEST(Columns, TakeHugeAndEqualStringsWithNoMoreLaunches) {
  random_source random;
  std::vector<std::string> strings(on_cpu ? 500 : 1'000'000, "the same, and longer than a few words");
  strings[1] = strings[7] = strings[9] = std::string(on_cpu ? 100'000 : 1'000'000, 'x');
  strings[7].back() = 'w';
  table_trial table(strings.size(), random);
  table.add_strings<i64>(strings);
  table.expect_groups<tiny>(some_array(strings.size()));
  const device_array<u32> indices(strings.size());
  const device_buffer scratch(100 * strings.size() + (4 << 20));
  const captured_graph graph([&](hipStream_t stream) {
    return argsort_columns<tiny>(table.columns, indices.data(), strings.size(),
                                 {stream, {scratch.data(), scratch.bytes()}});
  });
  EXPECT_LT(graph.operations(), 70U);
}

TEST(Columns, ReplayOnANewCount) {
  random_source random;
  some_count array(0, random);
  array.in_size = 1200;
  table_trial table(array.in_size, random);
  table.add_numbers<std::int8_t>();
  table.add_strings<int>(table.some_strings());
  table_trial::grouping found = table.outputs();
  const device_buffer scratch(4 << 20);
  captured_graph graph([&](hipStream_t stream) {
    return group_columns<tiny>(table.columns, found.indices.data(), found.offsets.data(), found.count.data(),
                               array.shape(), {stream, {scratch.data(), scratch.bytes()}});
  });
  for (const std::size_t live : {700U, 0U, 1200U, 1U, 40U}) {
    array.set(live);
    graph.replay();
    found.expect(table, live);
  }
}

TEST(Columns, ReportOffsetsThatRunBackwardsAndReadNothingOutside) {
  const device_array<char> bytes(std::vector{'b', 'a', 'c', 'a'});
  const device_array<u32> indices(3);
  const auto fault_with = [&](const std::vector<int>& offsets, const char* data) {
    const device_array<int> bounds(offsets);
    return fault_of([&](hipStream_t stream) {
      return argsort_columns<tiny>({column(bytes.data()), column(data, bounds.data())}, indices.data(), 3, {stream});
    });
  };
  EXPECT_EQ(fault_with({0, 2'000'000'000, 3, 4}, bytes.data()),
            "the offsets run backwards at string 1, to 3, in column 1");
  EXPECT_EQ(fault_with({-4, 1, 2, 4}, bytes.data()), "the offsets run backwards at string 0, to -4, in column 1");
  EXPECT_EQ(fault_with({0, 0, 2, 2}, nullptr), "string 1 has 2 bytes, but those of column 1 are null");
  EXPECT_EQ(fault_with({5, 5, 5, 5}, nullptr), "");
  EXPECT_EQ(indices.read(), (std::vector<u32>{1, 0, 2}));
}

TEST(Columns, AreTwoInOnePairOfBracesAndStringsInTwo) {
  const device_array<u8> bytes(std::vector<u8>{'b', 'a', 'b', 'a'});
  const device_array<int> numbers(std::vector{0, 1, 3, 4});
  const device_array<u32> indices(3);
  require(argsort_columns<tiny>({bytes.data(), numbers.data()}, indices.data(), 3));
  EXPECT_EQ(indices.read(), (std::vector<u32>{1, 0, 2}));
  require(argsort_columns<tiny>({{bytes.data(), numbers.data()}}, indices.data(), 3));
  EXPECT_EQ(indices.read(), (std::vector<u32>{2, 1, 0}));
}

TEST(Columns, TakeTheBytesOfStringsByAnyBytePointer) {
  const auto are_strings = [](auto... bytes) {
    return (column(bytes, static_cast<const int*>(nullptr)).data.has_strings() && ...);
  };
  std::byte byte{};
  const std::int8_t number = 0;
  EXPECT_TRUE(are_strings("", u8"", &byte, &number, static_cast<void*>(&byte), nullptr));
}

TEST(Columns, RefuseWhatIsWrong) {
  const device_array<u32> numbers(9);
  const device_array<u32> indices(8);
  const auto with = [&](const column& second) {
    return refusal(argsort_columns<tiny>({numbers.data(), second}, indices.data(), 8));
  };
  EXPECT_THAT(with(static_cast<const float*>(nullptr)), HasSubstr("column 1 is null"));
  EXPECT_THAT(with({"", static_cast<const int*>(nullptr)}), HasSubstr("column 1's offsets is null"));
  EXPECT_THAT(with(indices.data()), HasSubstr("overlaps indices"));
  EXPECT_THAT(with({numbers.data(), {.valid = indices.data()}}), HasSubstr("column 1's valid"));
  EXPECT_THAT(with({numbers.data(), {.valid_offset = -1}}), HasSubstr("valid_offset is -1"));
  EXPECT_THAT(refusal(argsort_columns<tiny>({numbers.data()}, indices.data(), u64{1} << 32)),
              HasSubstr("indices of 64 bits"));
}

TEST(Columns, TakeScratchThatNoPointerChanges) {
  const u8 bitmap = 0;
  const auto needed = [](const void* valid) {
    std::size_t bytes = 0;
    require(argsort_columns<tiny>({column(static_cast<const u64*>(nullptr), {.valid = valid})},
                                  static_cast<u32*>(nullptr), 100'000, {.scratch_needed = &bytes}));
    return bytes;
  };
  EXPECT_EQ(needed(nullptr), needed(&bitmap));
}

}  // namespace
}  // namespace wavesort::test::tables
