// Random cases of every sort, graphs replayed on new data, and the reference order that all of it rests on.
#include <gtest/gtest.h>

#include "support/instances/radix_table.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// Checks the reference against the language's own comparison of what `value_of` gives.
template <class Key, class ValueOf>
void expect_reference_follows(ValueOf value_of) {
  constexpr key_type type = key_type_of<Key>();
  random_source random;
  for (const distribution kind : {distribution::edges, distribution::uniform}) {
    const key_vector bits = make_keys(type, kind, 120, random);
    const std::vector<Key> keys = typed_keys<Key>(bits);
    for (std::size_t a = 0; a < keys.size(); ++a) {
      for (std::size_t b = 0; b < keys.size(); ++b) {
        if (is_nan(type, bits[a]) || is_nan(type, bits[b])) continue;
        ASSERT_EQ(code_of(type, bits[a]) < code_of(type, bits[b]), value_of(keys[a]) < value_of(keys[b]))
            << "keys of " << sizeof(Key) << " bytes";
      }
    }
  }
}

TEST(ReferenceOrder, AgreesWithTheTypesOwn) {
  const auto itself = [](auto key) { return key; };
  expect_reference_follows<std::int8_t>(itself);
  expect_reference_follows<u32>(itself);
  expect_reference_follows<i128>(itself);
  expect_reference_follows<float>(itself);
  expect_reference_follows<double>(itself);
  expect_reference_follows<bfloat16>([](bfloat16 key) { return static_cast<float>(key); });
  expect_reference_follows<grid_cell>([](grid_cell key) { return std::pair(key.column, key.row); });
}

TEST(ReferenceOrder, PutsNansAtTheEndsByTheirSignAndTiesTheZeros) {
  // +NaN, +0, -infinity, -NaN, -0, +infinity, +0
  const key_vector halves{0x7e00, 0x0000, 0xfc00, 0xfe00, 0x8000, 0x7c00, 0x0000};
  using positions = std::vector<std::size_t>;
  EXPECT_EQ(stable_order(key_type_of<half>(), halves), (positions{3, 2, 1, 4, 6, 5, 0}));
  EXPECT_EQ(stable_order(key_type_of<half>(), halves, {.descending = true}), (positions{0, 5, 1, 4, 6, 2, 3}));
}

using RandomCases = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, RandomCases, testing::ValuesIn(all_sorters()), testing::PrintToStringParamName());

TEST_P(RandomCases, AreSorted) {
  const sorter& sort = GetParam();
  u64 salt = 0;
  for (const char letter : sort.name) salt = scramble(salt + static_cast<u8>(letter));
  random_source random(salt);
  const u64 trials = (sort.tuned ? 8 : 24) * test_scale();
  const std::size_t most = (sort.tuned ? 4 : 12) * sort.largest_block();
  for (u64 i = 0; i < trials; ++i) ASSERT_TRUE(sorts(sort, random_case(sort, most, random))) << "trial " << i;
}

using GraphReplay = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, GraphReplay, testing::ValuesIn(sorters_where([](const sorter& sort) {
                           return sort.name.ends_with("tiny_u64_u32") || sort.name.ends_with("tuned_f32_u32");
                         })),
                         testing::PrintToStringParamName());

// Each distribution takes other passes and levels than the one before, whose flags are still in the scratch.
TEST_P(GraphReplay, SortsNewKeys) {
  for (const storage_plan storage : {storage_plan::apart, storage_plan::double_buffers}) {
    sort_case input{.n = 3 * GetParam().largest_block(), .order = {.begin_bit = 8}, .storage = storage};
    sort_trial trial(GetParam(), input);
    captured_graph graph([&](hipStream_t stream) { return trial.enqueue(stream); });
    EXPECT_TRUE(trial.is_untouched());
    for (const distribution keys : {distribution::uniform, distribution::shared_prefix, distribution::shared_prefix,
                                    distribution::all_equal, distribution::heavy_buckets, distribution::uniform}) {
      input.keys = keys;
      ++input.salt;
      trial.load(input);
      graph.replay();
      EXPECT_TRUE(trial.is_sorted());
    }
  }
}

/// `count` segments in [0, n), of which the first `filled` share the items about equally and the rest are empty.
segment_list shared_among(i64 n, i64 count, i64 filled) {
  segment_list segments;
  for (i64 i = 0; i < count; ++i)
    segments.push_back(i < filled ? segment{n * i / filled, n * (i + 1) / filled} : segment{n, n});
  return segments;
}

/// The same items are small segments in one replay, and medium or large ones in the next.
void expect_replays_on_new_segments(const sorter& sort, i64 count) {
  const auto n = static_cast<i64>(4 * sort.largest_block());
  sort_case input{.n = static_cast<std::size_t>(n), .segments = shared_among(n, count, count)};
  sort_trial trial(sort, input);
  captured_graph graph([&](hipStream_t stream) { return trial.enqueue(stream); });
  for (const i64 filled : {count, i64{1}, i64{9}, i64{0}, i64{3}, count}) {
    input.segments = shared_among(n, count, filled);
    ++input.salt;
    trial.load(input);
    graph.replay();
    EXPECT_TRUE(trial.is_sorted()) << filled << " segments are filled";
  }
}

// The peers change their algorithm past 500 segments, and this library past 32.
TEST(SegmentedGraphReplay, SortsNewSegments) {
  for (const char* name : {"segmented_tiny_u64_u32", "segmented_tuned_f32_u32"}) {
    for (const i64 count : {32, 33, 500, 501}) expect_replays_on_new_segments(sorter_named(name), count);
  }
}

}  // namespace
}  // namespace wavesort::test
