// Real concurrency: AMD's shapes on whatever GPU this is, many streams on a busy card, and a soak against the peer.
#include <gtest/gtest.h>

#include <chrono>
#include <future>

#include "gpu/device_trial.hpp"
#include "support/instances/radix_instance.hpp"
#include "support/instances/tour.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

template <detail::gpu_family Family, unsigned KeyBytes>
struct shapes_of : default_config {
  static constexpr detail::sort_policy policy = detail::tuning_for<default_config, KeyBytes, 4>::on(Family);
  static constexpr tile_shape tile = policy.pass;
  static constexpr tile_shape on_chip = policy.bucket[detail::largest_class];
};

sorter_list amd_shaped_sorters() {
  sorter_list list;
  radix_instance<shapes_of<detail::gpu_family::cdna, 4>, u32, u32>::add_all(list, "cdna_u32_u32");
  radix_instance<shapes_of<detail::gpu_family::rdna, 8>, i64, u32>::add_all(list, "rdna_i64_u32");
  return list;
}

/// Tiny tiles are among them for their long look-backs.
sorter_list stressed_sorters() {
  sorter_list list =
      sorters_where([](const sorter& sort) { return sort.tuned || sort.name.ends_with("tiny_u64_u32"); });
  for (const sorter& sort : amd_shaped_sorters()) list.push_back(sort);
  return list;
}

/// A chain of tiny tiles waits for the whole of the one before it, so those get fewer items.
device_case stress_case(const sorter& sort, u64 most, random_source& random) {
  return random_device_case(sort, std::min<u64>(most, 500 * sort.largest_block()), random);
}

using AmdShapes = sorter_suite;
INSTANTIATE_TEST_SUITE_P(, AmdShapes, testing::ValuesIn(amd_shaped_sorters()), testing::PrintToStringParamName());

TEST_P(AmdShapes, SortOnBothSidesOfEachCapacity) {
  random_source random;
  for (const std::size_t capacity : GetParam().capacities) {
    for (const std::size_t n : {capacity - 1, capacity, capacity + 1, 5 * capacity}) {
      EXPECT_TRUE(sorts(GetParam(), with_random_options({.n = n}, GetParam(), random)));
    }
  }
}

TEST_P(AmdShapes, SortMillionsOfItems) {
  device_case input{.n = 30'000'001, .segment_length = GetParam().is_segmented() ? 6000U : 0U, .ragged = true};
  device_trial trial({GetParam()}, input);
  for (const key_pattern pattern : all_key_patterns) {
    input.pattern = pattern;
    EXPECT_TRUE(trial.sorts(GetParam(), input));
  }
  EXPECT_TRUE(trial.guards_intact());
}

/// Holds its multiprocessors for a millisecond or so, and frees them at different times.
__global__ void __launch_bounds__(1024) hog(u64* sink) {
  u64 state = threadIdx.x;
  for (unsigned i = 0; i < 1000 * (1 + blockIdx.x % 4); ++i) state = scramble(state + i);
  sink[threadIdx.x] = state;
}

constexpr unsigned host_threads = 8;

/// Runs `work(i)` on each of the host threads, while this one keeps the card busy.
void run_beside_a_hog(const std::function<void(unsigned)>& work) {
  int multiprocessors = 0;
  require(hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, 0));
  const device_array<u64> sink(1024);
  const owned_stream hog_stream;
  std::vector<std::future<void>> threads;
  threads.reserve(host_threads);
  for (unsigned i = 0; i < host_threads; ++i) threads.push_back(std::async(std::launch::async, work, i));
  for (std::future<void>& thread : threads) {
    while (thread.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      // Most of the card and not all, so that a sort runs beside it with fewer resident blocks than it expects.
      hipLaunchKernelGGL(hog, static_cast<unsigned>(multiprocessors) * 7 / 4, 1024, 0, hog_stream.get(), sink.data());
      require(hipGetLastError());
      hog_stream.wait();
    }
    thread.get();
  }
}

TEST(BusyCard, SortsOnEightStreamsFromEightThreads) {
  constexpr u64 most = 1 << 21;
  const sorter_list sorters = stressed_sorters();
  std::vector<device_trial> trials;
  trials.reserve(host_threads);
  for (unsigned i = 0; i < host_threads; ++i) trials.emplace_back(sorters, device_case{.n = most, .segment_length = 1});
  run_beside_a_hog([&](unsigned index) {
    random_source random(index);
    for (u64 i = 0; i < 40 * test_scale(); ++i) {
      const sorter& sort = sorters[random.below(sorters.size())];
      ASSERT_TRUE(trials[index].sorts(sort, stress_case(sort, most, random))) << "thread " << index;
    }
  });
  for (const device_trial& trial : trials) EXPECT_TRUE(trial.guards_intact());
}

// Allocating and freeing wait for the whole device, so they are kept out of the threads.
TEST(BusyCard, RunsEveryFunctionOnEightStreamsFromEightThreads) {
  const std::vector<tour_stop> stops = short_tour();
  std::array<std::vector<std::unique_ptr<checked_call>>, host_threads> calls;
  for (unsigned index = 0; index < host_threads; ++index) {
    for (const tour_stop& stop : stops) {
      calls[index].push_back(stop.prepare());
      calls[index].back()->load(index);
    }
  }
  run_beside_a_hog([&](unsigned index) {
    const owned_stream stream;
    for (const auto& call : calls[index]) require(call->enqueue(stream.get()));
    stream.wait();
  });
  for (const auto& of_thread : calls) {
    for (std::size_t i = 0; i < stops.size(); ++i) EXPECT_TRUE(of_thread[i]->is_right()) << stops[i];
  }
}

TEST(Soak, RandomSortsMatchThePeer) {
  constexpr u64 most = 1 << 22;
  const sorter_list sorters = stressed_sorters();
  device_trial trial(sorters, {.n = most, .segment_length = 1});
  random_source random;
  const u64 count = number_from_environment("WAVESORT_SOAK_SORTS", 10'000);
  if (count == 0) GTEST_SKIP() << "WAVESORT_SOAK_SORTS is 0";
  for (u64 i = 0; i < count; ++i) {
    const sorter& sort = sorters[random.below(sorters.size())];
    ASSERT_TRUE(trial.sorts(sort, stress_case(sort, most, random))) << "sort " << i;
    ASSERT_TRUE(trial.matches_peer()) << "sort " << i;
  }
  EXPECT_TRUE(trial.guards_intact());
}

}  // namespace
}  // namespace wavesort::test
