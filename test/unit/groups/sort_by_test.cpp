// The sorts by a comparator, in every shape.
#include "support/unruly_order.hpp"
#include "unit/groups/trials.hpp"

namespace wavesort::test::comparators {
namespace {

/// Blocks hold 192 and 384 items.
struct tiny : default_config {
  static constexpr tile_shape tile{128, 3};
  static constexpr unsigned small_segment = 100;
};

TEST(SortBy, PairsInRowsLinesAndSegments) {
  for_shapes<some_rows, some_ragged_rows, some_axis, some_segments>(
      60, 4000, [](const auto& groups, random_source& random) {
        expect_sorts_by<sorted_by::pairs, u32, u32, tiny>(groups, random);
      });
}

TEST(SortBy, IndicesInEveryShape) {
  for_shapes<some_array, some_count, some_rows, some_axis, some_segments>(
      25, 3000, [](const auto& groups, random_source& random) {
        expect_sorts_by<sorted_by::indices, u32, u32, tiny>(groups, random);
      });
}

TEST(SortBy, InTheTunedShapeWithValuesInPieces) {
  for_shapes<some_segments>(12, 14'000, [](const auto& groups, random_source& random) {
    expect_sorts_by<sorted_by::pairs, u64, std::array<u32, 5>>(groups, random);
  });
}

TEST(SortBy, KeysTooWideForAWave) {
  for_shapes<some_segments>(10, 300, [](const auto& groups, random_source& random) {
    expect_sorts_by<sorted_by::keys, std::array<u64, 17>>(groups, random);
  });
}

TEST(SortBy, LosesNoItemInPlaceWhateverTheComparatorAnswers) {
  random_source random;
  const device_array<unsigned> calls(std::vector{0U});
  const some_segments groups(groups_of({3, 17, 20, 100, 101, 384, 385, 0, 2500}));
  for (const misrule rule : all_misrules) {
    const std::vector<unsigned> before = random_items<unsigned>(groups.in_size, random);
    std::vector<unsigned> positions(before.size());
    std::iota(positions.begin(), positions.end(), 0U);
    const device_array<unsigned> keys(before);
    const device_array<unsigned> values(positions);
    submit_call(random, [&](const call_options& how) {
      return sort_pairs_by<tiny>(keys.data(), keys.data(), values.data(), values.data(), groups.shape(),
                                 unruly_order{rule, calls.data()}, how);
    });
    positions = values.read();
    EXPECT_TRUE(is_permutation_of(before, keys.read(), positions)) << static_cast<int>(rule);
    for (const group each : groups.in) {
      for (const unsigned source : each.of(positions)) ASSERT_LT(source - each.first, each.length);
    }
  }
}

// These segments share a wave. Under a plain `<`, the NaNs of the first make its merges disagree.
TEST(SortBy, LeavesAGroupUnharmedByItsNeighboursNans) {
  random_source random;
  const device_array<unsigned> calls(1);
  const some_segments groups(groups_of({64, 64}));
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<unsigned> numbers(groups.in_size);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = static_cast<unsigned>(404 * (0x40'0000 + random.below(9999))) + (i < 64 && random.one_in(3) ? 0 : 4);
    }
    const device_array<unsigned> keys(numbers);
    const device_array<unsigned> values(numbers);
    require(sort_pairs_by<tiny>(keys.data(), keys.data(), values.data(), values.data(), groups.shape(),
                                unruly_order{misrule::plain_floats, calls.data()}));
    const std::vector<unsigned> second = groups.in[1].of(keys.read());
    ASSERT_TRUE(std::is_sorted(second.begin(), second.end()));
  }
}

TEST(SortBy, RefusesNarrowIndicesAndAShortStride) {
  const device_array<u32> keys(257);
  const device_array<u8> indices(257);
  EXPECT_EQ(refusal(argsort_by<tiny>(keys.data(), indices.data(), rows{1, 257}, by_low_bits{1})),
            "the index type is too narrow: it serves up to 256 items, and there are 257");
  EXPECT_EQ(refusal(argsort_by<tiny>(keys.data(), indices.data(), rows{2, 5, 8, 4}, by_low_bits{1})),
            "a stride of 4 is less than the length of a row, 5");
}

}  // namespace
}  // namespace wavesort::test::comparators
