// `argsort_columns`, `group_columns` and `top_k_columns`.
#include <gmock/gmock.h>

#include <wavesort/device/sort.hpp>

#include "support/table_trial.hpp"
#include "unit/groups/trials.hpp"

namespace wavesort::test::tables {

struct tiny : default_config {
  static constexpr tile_shape tile{128, 3};
  static constexpr tile_shape on_chip{128, 3};
  static constexpr unsigned small_segment = 64;
};

}  // namespace wavesort::test::tables

template <>
inline constexpr wavesort::detail::table_settings wavesort::detail::table_settings_of<wavesort::test::tables::tiny>{0};

namespace wavesort::test::tables {
namespace {

using testing::HasSubstr;

/// The launches of `call(options)`.
template <class Call>
std::size_t launches_of(Call call) {
  std::size_t bytes = 0;
  require(call(call_options{.scratch_needed = &bytes}));
  const device_buffer scratch(bytes);
  const captured_graph graph([&](hipStream_t stream) { return call(call_options{stream, {scratch.data(), bytes}}); });
  return graph.operations();
}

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
  for_tables<some_segments>(12, [](table_trial& table, const auto& groups) { table.expect_sorts<tiny>(groups); });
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
  const auto sort = [&](const call_options& how) {
    return argsort_columns<tiny>(table.columns, indices.data(), strings.size(), how);
  };
  EXPECT_LT(launches_of(sort), 70U);
}

// They differ, or end, at any byte of the stretches and words in which a wave follows them.
TEST(Columns, TakeLongStringsThatDifferAnywhere) {
  random_source random;
  for (u64 trial = 0; trial < 12 * test_scale() && !HasFailure(); ++trial) {
    const std::string whole(300 + random.below(9000), 'm');
    std::vector<std::string> strings(2 + random.length_up_to(150), whole);
    for (std::string& each : strings) {
      const std::size_t place = random.one_in(2) ? random.below(whole.size()) : whole.size() - 1 - random.below(20);
      if (!random.one_in(4)) each[place] = random.one_in(2) ? '\0' : '\xff';
      if (random.one_in(5)) each.resize(place + random.below(2));
    }
    table_trial table(strings.size(), random);
    for (u64 before = random.below(2) * 3; before != 0; --before) table.add_numbers_of<i64>(1, false);
    table.add_strings<int>(strings);
    table.add_numbers<std::int8_t>();
    table.expect_groups<tiny>(some_array(strings.size()));
    table.expect_top_rows<tiny>(some_array(strings.size()), 1 + random.below(3));
  }
}

// The rounds run out long before the columns do, and rows tie in most of them.
TEST(Columns, TakeManyColumnsInFewLaunches) {
  random_source random;
  for (int trial = 0; trial < 4; ++trial) {
    const some_array array(700);
    table_trial table(array.in_size, random);
    for (int i = 0; i < 48; ++i) {
      table.add_numbers_of<double>(random.one_in(8) ? 2 : 1, false);
      table.add_numbers_of<i128>(random.one_in(8) ? 2 : 1, false);
    }
    for (int i = 0; i < 4; ++i) table.add_any();
    table.expect_groups<tiny>(array);
    const device_array<u32> indices(array.in_size);
    const auto sort = [&](const call_options& how) {
      return argsort_columns<tiny>(table.columns, indices.data(), array.in_size, how);
    };
    EXPECT_LT(launches_of(sort), 50U);
  }
}

// If their flags for null counted as steps, the comparator would take the last column, and no round would.
TEST(Columns, CountStringsWithABitmapAsOneStep) {
  constexpr std::size_t n = 30'000;
  static_assert(detail::max_table_stages(n) == 3);
  const device_array<int> zeros(std::vector<int>(n + 1));
  const device_array<u32> indices(n);
  const auto launches_of_last = [&](const void* valid) {
    const column columns[]{
        {nullptr, zeros.data(), {.valid = valid}}, {nullptr, zeros.data(), {.valid = valid}}, zeros.data()};
    const auto of_first = [&](std::size_t count) {
      return launches_of([&](const call_options& how) {
        return argsort_columns<tiny>(std::span(columns, count), indices.data(), n, how);
      });
    };
    return of_first(3) - of_first(2);
  };
  EXPECT_EQ(launches_of_last(zeros.data()), launches_of_last(nullptr));
}

TEST(Columns, OfOneWordAreAnArgsort) {
  random_source random;
  for (u64 trial = 0; trial < 30 * test_scale() && !HasFailure(); ++trial) {
    const some_array array(3000, random);
    const std::array<void (table_trial::*)(), 6> adders{
        &table_trial::add_numbers<int>, &table_trial::add_numbers<u32>,   &table_trial::add_numbers<i64>,
        &table_trial::add_numbers<u64>, &table_trial::add_numbers<float>, &table_trial::add_numbers<u16>};
    table_trial table(array.in_size, random);
    (table.*random.pick(adders))();
    table.expect_groups<tiny>(array);
    table.expect_sorts<tiny>(array);
  }
  const device_array<u32> keys(5000);
  const device_array<u32> indices(5000);
  EXPECT_EQ(launches_of([&](const call_options& how) {
              return argsort_columns<tiny>({keys.data()}, indices.data(), 5000, how);
            }),
            launches_of([&](const call_options& how) {
              return argsort<tiny>(keys.data(), indices.data(), 5000, with_order({}, how));
            }));
}

TEST(TopColumns, AreTheFirstOfTheWholeOrder) {
  random_source random;
  const auto expect_top_rows = [&](table_trial& table, const auto& groups) {
    table.expect_top_rows<tiny>(groups, random.one_in(4) ? random.length_up_to(1600) : 1 + random.length_up_to(12));
  };
  for_tables<some_array>(40, expect_top_rows);
  for_tables<some_count>(25, expect_top_rows);
  for_tables<some_segments>(25, expect_top_rows);
  for_tables<some_ragged_rows>(12, expect_top_rows);
}

TEST(TopColumns, ReportABadSegmentAndTakeTheRest) {
  std::vector<int> falling(200);
  std::iota(falling.rbegin(), falling.rend(), 0);
  const device_array<int> keys(falling);
  const device_array<int> offsets(std::vector{0, 100, 201});
  const device_array<u32> indices(std::vector<u32>(4, 7));
  const segments groups{200, 2, offsets.data(), offsets.data() + 1};
  EXPECT_EQ(fault_of([&](hipStream_t stream) {
              return top_k_columns<tiny>({keys.data()}, indices.data(), groups, 2, {stream});
            }),
            "segment 1 ends at 201, past n = 200");
  EXPECT_EQ(indices.read(), (std::vector<u32>{99, 98, 7, 7}));
}

TEST(TopColumns, OfOneWordTakeOneLaunchMoreThanTheirSort) {
  const device_array<int> keys(std::vector{3, 1, 2, 1});
  const device_array<u32> indices(5);
  const auto sorting = launches_of(
      [&](const call_options& how) { return argsort_columns<tiny>({keys.data()}, indices.data(), 4, how); });
  const auto first_five = [&](const call_options& how) {
    return top_k_columns<tiny>({keys.data()}, indices.data(), 4, 5, how);
  };
  EXPECT_EQ(launches_of(first_five), sorting + 1);
  require(first_five({}));
  EXPECT_EQ(indices.read(), (std::vector<u32>{1, 3, 2, 0, ~0U}));
}

TEST(Columns, RefuseOptionsThatSetAnOrder) {
  const device_array<int> keys(9);
  const device_array<u32> indices(20);
  const options how{.descending = true};
  const auto advice = HasSubstr("Set it for each column");
  EXPECT_THAT(refusal(argsort_columns<tiny>({keys.data()}, indices.data(), 9, how)), advice);
  EXPECT_THAT(refusal(top_k_columns<tiny>({keys.data()}, indices.data(), 9, 2, how)), advice);
  EXPECT_THAT(
      refusal(group_columns<tiny>({keys.data()}, indices.data(), indices.data() + 9, indices.data() + 19, 9, how)),
      advice);
}

TEST(TopColumns, RefuseWhatIsWrong) {
  const device_array<u32> numbers(9);
  const device_array<u32> indices(8);
  EXPECT_THAT(refusal(top_k_columns<tiny>({numbers.data()}, indices.data(), 9, -1)), HasSubstr("k is -1"));
  EXPECT_THAT(refusal(top_k_columns<tiny>({numbers.data()}, std::span(indices.data(), 2), 9, 3)),
              HasSubstr("indices is too small"));
  EXPECT_THAT(refusal(top_k_columns<tiny>({numbers.data()}, numbers.data() + 8, 9, 1)), HasSubstr("overlaps indices"));
  EXPECT_THAT(refusal(top_k_columns<tiny>({numbers.data()}, indices.data(), u64{1} << 32, 1)),
              HasSubstr("indices of 64 bits"));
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

TEST(Columns, TakeUnder24BytesOfScratchARow) {
  constexpr std::size_t n = std::size_t{1} << 24;
  const column columns[]{static_cast<const u64*>(nullptr), {"", static_cast<const int*>(nullptr)}};
  const std::size_t bytes = detail::scratch_of(detail::by_columns<default_config, column>{{columns}},
                                               detail::groups_of(n), detail::table_indices_of<u32*>(nullptr));
  EXPECT_LT(bytes, 24 * n);

  const column narrow[]{static_cast<const u16*>(nullptr), static_cast<const u8*>(nullptr)};
  EXPECT_LT(detail::scratch_of(detail::by_columns<default_config, column>{{narrow}}, detail::groups_of(n),
                               detail::table_indices_of<u32*>(nullptr)),
            15 * n);
}

}  // namespace
}  // namespace wavesort::test::tables
