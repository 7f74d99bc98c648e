// The sorts in little memory. Most of these force the number of chunks and shrink the pages, so that a few thousand
// items are merged from many runs, and pages are evicted again and again.
#include <gtest/gtest.h>

#include <wavesort/device/low_memory_sort.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test::low_memory {

/// A Config that derives from this takes its settings, which each test sets.
struct forced_cut {
  static inline detail::low_memory_settings settings;
};

struct tiny : tiny_config, forced_cut {};

/// The sort of the chunks that is quickest to compile.
template <class Config>
struct never_waiting : Config, forced_cut {
  static constexpr auto algorithm = radix_algorithm::lsd_multi_level;
};

}  // namespace wavesort::test::low_memory

template <std::derived_from<wavesort::test::low_memory::forced_cut> Config>
// NOLINTNEXTLINE(misc-use-internal-linkage): it specialises the library's
inline constexpr const wavesort::detail::low_memory_settings& wavesort::detail::low_memory_settings_of<Config> =
    Config::settings;

namespace wavesort::test::low_memory {
namespace {

/// An iterator that cannot be moved forward, and gives no reference to a part of an item.
template <class T>
struct whole_items {
  using value_type = T;

  struct handle {
    T& item;

    __device__ handle& operator=(const T& from) {
      item = from;
      return *this;
    }
    __device__ operator T() const { return item; }
  };

  T* first;

  __device__ handle operator[](std::ptrdiff_t i) const { return {first[i]}; }
};

template <class Config, class Key, class Value, class Keys, class Values>
hipError_t run_low_memory_sort(sort_call& call) {
  options how{call.order.descending, call.order.begin_bit, call.order.end_bit, call.order.nans, call.stream};
  how.scratch = {call.scratch, call.scratch_bytes};
  if (call.keys.first == nullptr) how.scratch_needed = &call.scratch_bytes;
  const Keys keys{static_cast<Key*>(call.keys.first)};
  if constexpr (std::is_void_v<Value>) {
    return low_memory_sort_keys<Config>(keys, call.n, how);
  } else {
    return low_memory_sort_pairs<Config>(keys, Values{static_cast<Value*>(call.values.first)}, call.n, how);
  }
}

template <class Config, class Key, class Value = void, class Keys = Key*, class Values = Value*>
sorter low_memory_sorter(const char* name) {
  using value = detail::value_or_none<Value>;
  return {.name = name,
          .family = sort_family::automatic,
          .key = key_type_of<Key>(),
          .value_bytes = std::is_void_v<Value> ? 0 : sizeof(value),
          .value_alignment = alignof(value),
          .tuned = Config::tile.threads == 0,
          .takes_pointers = false,
          .takes_any_offsets = false,
          .small_segment = 0,
          .capacities = {},
          .run = run_low_memory_sort<Config, Key, Value, Keys, Values>};
}

sorter float_pairs() { return low_memory_sorter<tiny, float, u32>("f32_u32"); }
sorter tuned_pairs() { return low_memory_sorter<never_waiting<default_config>, u8, u32>("tuned_u8_u32"); }

/// Values that are staged, none, values that are gathered, and values that must be assigned whole.
std::vector<sorter> tiny_sorters() {
  using config = never_waiting<tiny_config>;
  using record = payload<24, 8>;
  return {float_pairs(), low_memory_sorter<config, u64>("u64"), low_memory_sorter<config, i128, u16>("i128_u16"),
          low_memory_sorter<config, grid_cell, payload<300, 4>>("cell_bytes300"),
          low_memory_sorter<config, u16, record, whole_items<u16>, whole_items<record>>("iterators")};
}

/// A page has at most `page_items`. The scratch has no room to spare, so its guards see any overrun.
void cut_into(const sorter& sort, unsigned chunks, u64 page_items) {
  forced_cut::settings = {.fixed_bytes = 0,
                          .largest_page_bytes = page_items * (sort.key.bytes + sort.value_bytes),
                          .min_chunks = chunks,
                          .max_chunks = chunks};
}

sort_case in_place_case(std::size_t n, distribution keys = distribution::uniform) {
  return {.n = n, .keys = keys, .storage = storage_plan::in_place};
}

/// Draws the chunks, the pages, the blocks, the length and every option.
testing::AssertionResult sorts_a_random_case(const sorter& sort, random_source& random) {
  const auto chunks = static_cast<unsigned>(2 + random.below(detail::max_merged_chunks - 1));
  const u64 page_items = u64{1} << random.below(9);
  cut_into(sort, chunks, page_items);
  if (random.one_in(2)) forced_cut::settings.max_blocks = 1 + random.below(3);
  const u64 pages = 1 + random.below(on_cpu ? std::min<u64>(3000 / page_items, 100) : 2000);
  const u64 n = pages * page_items - (random.one_in(3) ? 0 : random.below(page_items));
  sort_case input = with_random_options({.n = n}, sort, random);
  input.storage = storage_plan::in_place;
  input.order.nans =
      random.pick(std::array{nan_order::by_bits, nan_order::first, nan_order::last, nan_order::greatest});
  return sorts(sort, input) << " (" << chunks << " chunks, pages of " << page_items << ")";
}

class LowMemorySort : public sorter_suite {};
INSTANTIATE_TEST_SUITE_P(, LowMemorySort, testing::ValuesIn(tiny_sorters()), testing::PrintToStringParamName());

TEST_P(LowMemorySort, SortsWithAnyOptions) {
  random_source random;
  for (u64 i = 0; i < 100 * test_scale(); ++i) ASSERT_TRUE(sorts_a_random_case(GetParam(), random)) << "trial " << i;
}

TEST_P(LowMemorySort, SortsLengthsRoundAPageAndAChunk) {
  cut_into(GetParam(), 3, 8);
  for (const std::size_t n : {0U, 1U, 8U, 9U, 16U, 17U, 24U, 25U, 47U, 48U, 49U}) {
    EXPECT_TRUE(sorts(GetParam(), in_place_case(n, distribution::few_values)));
  }
}

// In these the runs are used up one after another, from either end, or all together.
TEST(LowMemoryMerge, KeepsTiesInOrderWhereverTheRunsLie) {
  using enum distribution;
  const sorter sort = float_pairs();
  for (const distribution keys : {all_equal, two_values, one_outlier, sorted, reversed, sorted_runs, padding, edges}) {
    cut_into(sort, 7, 16);
    EXPECT_TRUE(sorts(sort, in_place_case(650, keys)));
  }
}

// The first chunk of the output takes three items from each of the four runs, and so frees no frame at all.
TEST(LowMemoryMerge, HasFramesEnoughWhenEveryRunLeavesAPagePartlyMerged) {
  constexpr std::size_t page = 4;
  constexpr std::size_t chunk = 3 * page;
  const sorter sort = low_memory_sorter<never_waiting<tiny_config>, u64>("u64");
  cut_into(sort, 4, page);
  sort_case input = in_place_case(4 * chunk);
  input.given_keys = key_vector(input.n);
  for (std::size_t i = 0; i < input.n; ++i) (*input.given_keys)[i] = i % chunk * 4 + i / chunk;
  EXPECT_TRUE(sorts(sort, input));
}

TEST(LowMemoryMerge, FillsTheTunedTile) {
  const sorter sort = tuned_pairs();
  for (const unsigned chunks : {10U, detail::max_merged_chunks}) {
    cut_into(sort, chunks, 1 << 20);
    EXPECT_TRUE(sorts(sort, in_place_case(chunks * 4096 - 5)));
  }
}

/// Sorted runs that take no memory. In each, every key comes three times.
struct computed_runs {
  u64 run_length;

  [[nodiscard]] __device__ computed_runs at(detail::side /*unused*/, u64 /*zero*/) const { return *this; }
  [[nodiscard]] __device__ u64 get(u64 position) const { return position % run_length / 3; }
};

TEST(LowMemoryMerge, SplitsTheLongestArray) {
  constexpr unsigned runs = 8;
  constexpr u64 run_length = detail::max_count / runs;
  constexpr unsigned page_bits = 32;
  const device_buffer scratch(1 << 16);
  detail::scratch_layout layout(scratch.data());
  const detail::page_table table(layout, detail::max_count, page_bits, runs);
  auto order = detail::make_key_order<u64>({});
  detail::launcher gpu(nullptr, false);
  gpu.launch("split", 1, detail::split_runs_kernel<decltype(order), computed_runs>{order, {run_length}, table});
  require(gpu.error());
  require(synchronize());

  std::vector<u64> splits(table.pages * runs);
  require(hipMemcpy(splits.data(), table.splits, splits.size() * sizeof(u64), hipMemcpyDeviceToHost));
  for (u64 i = 0; i < splits.size(); ++i) {
    const u64 before = i / runs << page_bits;
    const u64 run = i % runs;
    const u64 of_last_key = std::min<u64>(detail::excess(before % (3 * runs), 3 * run), 3);
    ASSERT_EQ(splits[i], run * run_length + before / (3 * runs) * 3 + of_last_key) << i;
  }
}

TEST(LowMemoryMerge, ReplaysOnNewKeys) {
  const sorter sort = float_pairs();
  cut_into(sort, 5, 32);
  sort_trial trial(sort, in_place_case(1000));
  captured_graph graph([&](hipStream_t stream) { return trial.enqueue(stream); });
  EXPECT_TRUE(trial.is_untouched());
  for (const distribution keys : {distribution::reversed, distribution::zipf, distribution::uniform}) {
    trial.load(in_place_case(1000, keys));
    graph.replay();
    EXPECT_TRUE(trial.is_sorted());
  }
}

TEST(LowMemoryCall, ChoosesItsChunksAndFindsItsOwnScratch) {
  const sorter sort = float_pairs();
  forced_cut::settings = {.fixed_bytes = 0};
  sort_trial trial(sort, in_place_case(5000));
  EXPECT_LT(trial.scratch().bytes(), (scratch_bytes<float, u32, tiny>(5000)));
  sort_call call = trial.call();
  call.scratch = nullptr;
  call.scratch_bytes = 0;
  require(trial.enqueue(call));
  require(synchronize());
  EXPECT_TRUE(trial.is_sorted());
}

TEST(LowMemoryCall, TakesTheOrdinarySortOnlyWhileThatFitsTheBound) {
  const sorter sort = low_memory_sorter<default_config, u64>("default_u64");
  for (const std::size_t n : {30'000U, 900'001U}) {
    sort_trial trial(sort, in_place_case(n, distribution::sentinels));
    EXPECT_EQ(trial.scratch().bytes() < scratch_bytes<u64>(n), n > 500'000) << n;
    EXPECT_TRUE(trial.run());
  }
}

TEST(LowMemoryCall, RefusesBadArgumentsByName) {
  const sorter sort = float_pairs();
  cut_into(sort, 4, 16);
  sort_trial trial(sort, in_place_case(500));
  const auto expect_refused = [&](const char* cause, auto spoil) {
    sort_call call = trial.call();
    spoil(call);
    EXPECT_EQ(trial.enqueue(call), hipErrorInvalidValue) << cause;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, last_error_message());
  };
  expect_refused("scratch is too small", [](sort_call& call) { --call.scratch_bytes; });
  expect_refused("n is -1", [](sort_call& call) { call.n = -1; });
  expect_refused("bit range", [](sort_call& call) { call.order.end_bit = 33; });
  expect_refused("values is null", [](sort_call& call) { call.values.first = nullptr; });
  expect_refused("overlaps values", [](sort_call& call) { call.values.first = call.keys.first; });

  const std::span keys(static_cast<float*>(trial.call().keys.first), 499);
  EXPECT_EQ(low_memory_sort_pairs<tiny>(keys, static_cast<u32*>(trial.call().values.first), 500), hipErrorInvalidValue);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "keys is too small", last_error_message());
  require(synchronize());
  EXPECT_TRUE(trial.is_untouched());
}

#if defined(WAVESORT_EMULATOR)

TEST_P(LowMemorySort, SortsUnderManySchedules) {
  const detail::emulator::scoped_settings restore;
  random_source random(1);
  for (u64 i = 0; i < 40 * test_scale(); ++i) {
    detail::emulator::set_seed(random());
    detail::emulator::set_resident_blocks(i % 3 == 0 ? 1 : static_cast<unsigned>(2 + random.below(14)));
    detail::emulator::set_multiprocessors(static_cast<unsigned>(1 + random.below(16)));
    ASSERT_TRUE(sorts_a_random_case(GetParam(), random)) << "trial " << i;
  }
}

TEST(LowMemoryCall, IsNamedByASortThatHasNoRoomAndThenFits) {
  constexpr std::size_t n = 20'000;
  const sorter sort = float_pairs();
  forced_cut::settings = {.fixed_bytes = 0};
  sort_trial trial(sort, in_place_case(n));
  auto* const keys = static_cast<float*>(trial.call().keys.first);
  auto* const values = static_cast<u32*>(trial.call().values.first);
  const detail::emulator::scoped_settings restore;
  require(release_scratch());
  std::size_t available = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&available, &total));

  detail::emulator::set_memory_bytes(total - available + trial.scratch().bytes() / 2);
  EXPECT_EQ(low_memory_sort_pairs<tiny>(keys, values, n), hipErrorOutOfMemory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "bytes of scratch failed", last_error_message());
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "low_memory", last_error_message());

  detail::emulator::set_memory_bytes(total - available + trial.scratch().bytes() + 4096);
  EXPECT_EQ(sort_pairs<tiny>(keys, keys, values, values, n), hipErrorOutOfMemory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "bytes of scratch failed", last_error_message());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "low_memory_sort_keys and low_memory_sort_pairs", last_error_message());
  EXPECT_TRUE(trial.is_untouched());

  EXPECT_EQ(low_memory_sort_pairs<tiny>(keys, values, n, {.nans = nan_order::by_bits}), hipSuccess);
  require(synchronize());
  EXPECT_TRUE(trial.is_sorted());
}

#endif

}  // namespace
}  // namespace wavesort::test::low_memory
