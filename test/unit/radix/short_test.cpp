// Arrays that are sorted by counting ranks, in one launch or by merging.
#include <gtest/gtest.h>

#include "support/instances/radix_instance.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// Sorts `input`, and says in how many launches.
std::size_t launches_for(const sorter& sort, const sort_case& input) {
  sort_trial trial(sort, input);
  captured_graph graph([&](hipStream_t stream) { return trial.enqueue(stream); });
  graph.replay();
  EXPECT_TRUE(trial.is_sorted());
  return graph.operations();
}

using AnyShortSort = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, AnyShortSort, testing::ValuesIn(sorters_where([](const sorter& sort) {
                           // Wide values add launches of their own, and the keys then carry positions as in any other
                           // sort.
                           return sort.family == sort_family::automatic && !sort.tuned &&
                                  (sort.value_bytes < detail::wide_value_bytes || sort.key.bytes < 4);
                         })),
                         testing::PrintToStringParamName());

TEST_P(AnyShortSort, MergesInEveryStorage) {
  constexpr detail::short_array_limits limits = detail::settings_of<tiny_config>.short_limits;
  constexpr std::array kinds{distribution::padding, distribution::uniform, distribution::few_values};
  std::size_t turn = 0;
  for (const storage_plan storage : all_storage_plans) {
    // The host cannot tell what an iterator shares with the output, and treats a sort that is partly in place alike.
    const bool hidden = !GetParam().takes_pointers ||
                        (GetParam().value_bytes != 0 &&
                         (storage == storage_plan::keys_in_place || storage == storage_plan::values_in_place));
    for (const auto& [n, launches] :
         {std::pair{limits.one_merge, 2U}, std::pair{limits.one_merge + 1, hidden ? 4U : 3U}}) {
      // With double buffers, an odd number of digits puts the input in the spare array.
      for (const unsigned end_bit : {8U, all_bits}) {
        const radix_order order{.descending = ++turn % 2 != 0, .end_bit = end_bit};
        EXPECT_EQ(launches_for(GetParam(), {.n = n, .keys = kinds[turn % 3], .order = order, .storage = storage}),
                  launches);
      }
    }
  }
}

TEST(ShortSort, CountsRanksInOneLaunchUnlessInPlace) {
  for (const storage_plan storage : all_storage_plans) {
    sort_trial trial(sorter_named("auto_tiny_u64_u32"),
                     {.n = detail::settings_of<tiny_config>.short_limits.one_launch, .storage = storage});
    const bool apart = storage == storage_plan::apart || storage == storage_plan::double_buffers;
    const std::string report = trial.debug_report();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, apart ? "count ranks" : "sort on chip", report);
    EXPECT_TRUE(trial.is_sorted());
  }
}

TEST(ShortSort, TakesACountFromTheDevice) {
  for (const std::size_t capacity : {200U, 450U, 700U}) {
    for (const i64 live : {0, 1, 64, 129, 200}) {
      EXPECT_TRUE(sorts(sorter_named("auto_tiny_u64_u32"),
                        {.n = capacity, .segments = segment_list{{0, live}}, .form = call_form::counted}));
    }
  }
}

// Past 8,192 keys, the last merge searches device memory.
TEST(ShortSort, SortsOnBothSidesOfEachTunedLimit) {
  constexpr detail::short_array_limits limits;
#if defined(WAVESORT_EMULATOR)
  const detail::emulator::scoped_settings restore;
  detail::emulator::set_multiprocessors(limits.multiprocessors);
  const std::array lengths{limits.one_merge};
  const std::array names{"auto_tuned_f32_u32"};
#else
  const std::array lengths{4096U, limits.one_launch, limits.one_merge, limits.two_merges};
  const std::array names{"auto_tuned_u32", "auto_tuned_f32_u32", "auto_tuned_u64_u32"};
#endif
  for (const char* name : names) {
    for (const std::size_t n : lengths) {
      EXPECT_TRUE(sorts(sorter_named(name), {.n = n, .keys = distribution::padding}));
      EXPECT_TRUE(sorts(sorter_named(name), {.n = n + 1, .storage = storage_plan::in_place}));
    }
  }
}

}  // namespace
}  // namespace wavesort::test
