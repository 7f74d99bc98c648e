// The memory that calls without scratch leave with the library.
#include <algorithm>
#include <deque>
#include <future>
#include <wavesort/device/gather.hpp>
#include <wavesort/device/sort.hpp>
#include <wavesort/device/synchronize.hpp>

#include "support/random.hpp"
#include "unit/launch/fixture.hpp"

namespace wavesort::test {
namespace {

/// Quick to compile, and its scratch is a little more than the capacity's keys.
struct plain_sort : default_config {
  static constexpr auto algorithm = radix_algorithm::lsd_multi_level;
  static constexpr tile_shape tile{256, 16};
};

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// A sort without scratch. Only the first `n` keys are sorted, so `megabytes` sets the scratch and not the time.
class sort_without_scratch {
 public:
  explicit sort_without_scratch(std::size_t megabytes, std::size_t n = 3000, u64 salt = 0)
      : keys_(std::max(megabytes * mebibyte / sizeof(u16), n)), count_(std::vector{n}), sorted_(n) {
    for (std::size_t i = 0; i < n; ++i) sorted_[i] = static_cast<u16>(scramble(salt * n + i));
    require(hipMemcpy(keys_.data(), sorted_.data(), n * sizeof(u16), hipMemcpyHostToDevice));
    require(hipStreamSynchronize(nullptr));
    std::sort(sorted_.begin(), sorted_.end());
  }

  [[nodiscard]] hipError_t enqueue(hipStream_t stream = nullptr) const {
    return sort_keys<plain_sort>(keys_.data(), keys_.data(), device_count{count_.data(), keys_.size()},
                                 {.stream = stream});
  }

  [[nodiscard]] bool is_sorted(hipStream_t stream = nullptr) const {
    require(synchronize(stream));
    std::vector<u16> keys(sorted_.size());
    require(hipMemcpy(keys.data(), keys_.data(), keys.size() * sizeof(u16), hipMemcpyDeviceToHost));
    return keys == sorted_;
  }

 private:
  device_array<u16> keys_;
  device_array<std::size_t> count_;
  std::vector<u16> sorted_;
};

struct device_memory {
  std::size_t available = 0;
  std::size_t total = 0;

  device_memory() { require(hipMemGetInfo(&available, &total)); }
};

class ScratchCache : public fresh_device {
 protected:
  ScratchCache() {
#if defined(WAVESORT_EMULATOR)
    emulator::set_memory_bytes(1024 * mebibyte);
#endif
    // The runtime takes memory of its own for the kernels when they first run.
    require(sort_without_scratch(1).enqueue());
    require(release_scratch());
  }

  /// What has been allocated since `before`.
  static std::size_t taken_since(const device_memory& before) { return before.available - device_memory().available; }

  std::size_t limit = 0;  ///< in MiB

  void SetUp() override { limit = device_memory().total / 64 / mebibyte; }
};

TEST_F(ScratchCache, KeepsOneBlockForALoopUntilItIsReleased) {
  const sort_without_scratch sort(limit / 4);
  const device_memory before;
  require(sort.enqueue());
  const std::size_t kept = taken_since(before);
  EXPECT_GE(kept, limit / 4 * mebibyte);
  for (unsigned i = 0; i < 3; ++i) {
    const owned_stream stream;
    EXPECT_TRUE(sort.is_sorted());
    require(sort.enqueue(stream.get()));
    require(sort.enqueue(stream.get()));
    stream.wait();
    EXPECT_LT(taken_since(before), kept + kept / 2);
  }
  require(release_scratch());
  EXPECT_LT(taken_since(before), kept / 2);
  require(release_scratch());
  require(sort.enqueue());
  EXPECT_TRUE(sort.is_sorted());
}

TEST_F(ScratchCache, NeverHoldsMoreThanItsShare) {
  std::deque<sort_without_scratch> sorts;
  for (const std::size_t sixteenths : {1U, 2U, 5U, 9U, 3U, 12U, 20U, 1U}) sorts.emplace_back(limit * sixteenths / 16);
  const std::deque<owned_stream> streams(3);
  const device_memory before;
  for (std::size_t i = 0; i < sorts.size(); ++i) {
    require(sorts[i].enqueue(streams[i % 3].get()));
    EXPECT_TRUE(sorts[i].is_sorted(streams[i % 3].get())) << i;
    EXPECT_LE(taken_since(before), before.total / 64) << i;
  }
}

TEST_F(ScratchCache, IsGivenBackWhenAnAllocationFails) {
  const sort_without_scratch small(limit * 3 / 4);
  const sort_without_scratch large(limit * 5 / 4);
#if defined(WAVESORT_EMULATOR)
  emulator::set_memory_bytes(device_memory().total - device_memory().available + limit * 7 / 4 * mebibyte);
#else
  const device_buffer ballast(device_memory().available - limit * 7 / 4 * mebibyte);
#endif
  require(small.enqueue());
  EXPECT_EQ(large.enqueue(), hipSuccess);
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
  EXPECT_TRUE(large.is_sorted());

  require(small.enqueue());
  scratch_buffer buffer;
  EXPECT_EQ(buffer.reserve(limit * 3 / 2 * mebibyte), hipSuccess);
  EXPECT_EQ(large.enqueue(), hipErrorOutOfMemory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "bytes of scratch failed", last_error_message());
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
}

TEST_F(ScratchCache, ForgetsWhatAResetHasFreed) {
  require(sort_without_scratch(1).enqueue());
  require(hipDeviceReset());
  // These are likely to get the address that the cached block had.
  const std::deque<device_buffer> bystanders = [] {
    std::deque<device_buffer> all;
    for (unsigned i = 0; i < 4; ++i) all.emplace_back(2 * mebibyte - 512);
    return all;
  }();
  require(release_scratch());
  const sort_without_scratch sort(1);
  require(sort.enqueue());
  EXPECT_TRUE(sort.is_sorted());
  for (const device_buffer& each : bystanders)
    EXPECT_TRUE(each.read() == byte_vector(each.bytes(), device_buffer::filler));
}

TEST_F(ScratchCache, ServesACallWhileAnotherStreamCaptures) {
  const sort_without_scratch cached(1);
  const sort_without_scratch too_large(limit + 1);
  const blocking_stream capturing;
  const owned_stream other;
  require(cached.enqueue(capturing.get()));
  require(hipStreamSynchronize(capturing.get()));
  require(hipStreamBeginCapture(capturing.get(), hipStreamCaptureModeGlobal));
  EXPECT_EQ(cached.enqueue(other.get()), hipSuccess);
  EXPECT_EQ(too_large.enqueue(other.get()), hipSuccess);
  EXPECT_EQ(release_scratch(), hipSuccess);
  hipGraph_t graph = nullptr;
  ASSERT_EQ(hipStreamEndCapture(capturing.get(), &graph), hipSuccess);
  require(hipGraphDestroy(graph));
  EXPECT_TRUE(cached.is_sorted(other.get()));
  EXPECT_TRUE(too_large.is_sorted(other.get()));
}

TEST_F(ScratchCache, IsNotLentToAGraph) {
  if (!graphs_can_allocate()) GTEST_SKIP() << "a graph cannot allocate on this GPU";
  const sort_without_scratch sort(1);
  require(sort_without_scratch(1).enqueue());
  captured_graph graph([&](hipStream_t stream) { return sort.enqueue(stream); });
  require(release_scratch());
  graph.replay();
  EXPECT_TRUE(sort.is_sorted());
}

// Two of the threads share a stream, and one keeps releasing.
TEST_F(ScratchCache, KeepsThreadsAndStreamsApart) {
  const std::deque<owned_stream> streams(3);
  std::vector<std::future<void>> threads;
  threads.reserve(4);
  for (unsigned thread = 0; thread < 4; ++thread) {
    threads.push_back(std::async(std::launch::async, [thread, stream = streams[thread % 3].get()] {
      for (unsigned round = 0; round < (on_cpu ? 2 : 10); ++round) {
        std::deque<sort_without_scratch> sorts;
        for (unsigned i = 0; i < 4; ++i) sorts.emplace_back(0, on_cpu ? 3000 : 100'000 << i, thread * 100 + i);
        for (const sort_without_scratch& sort : sorts) require(sort.enqueue(stream));
        if (thread == 1) require(release_scratch());
        for (const sort_without_scratch& sort : sorts) ASSERT_TRUE(sort.is_sorted(stream));
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

#if defined(WAVESORT_EMULATOR)

TEST_F(ScratchCache, LendsABlockThatIsInUseOnlyToItsOwnStream) {
  const sort_without_scratch sort(1);
  const std::deque<owned_stream> streams(70);
  const std::size_t before = emulator::live_allocations();
  const u64 waits = emulator::device_wait_count();
  emulator::set_streams_busy(true);
  for (std::size_t i = 0; i < 3; ++i) {
    require(sort.enqueue(streams[i].get()));
    require(sort.enqueue(streams[i].get()));
    EXPECT_EQ(emulator::live_allocations(), before + i + 1);
  }
  EXPECT_EQ(emulator::device_wait_count(), waits);
  const device_memory with_three;
  for (const owned_stream& stream : streams) require(sort.enqueue(stream.get()));
  EXPECT_LE(taken_since(with_three), (limit - 6) * mebibyte);
  EXPECT_TRUE(sort.is_sorted());
}

TEST_F(ScratchCache, UsesThePoolOnlyWhereItCanBeReliedOn) {
  const sort_without_scratch too_large(limit + 1);
  for (const auto pools : {emulator::pool_model::none, emulator::pool_model::hip, emulator::pool_model::cuda}) {
    for (const bool busy : {false, true}) {
      emulator::set_memory_pools(pools);
      emulator::set_streams_busy(busy);
      const device_memory before;
      const u64 waits = emulator::device_wait_count();
      EXPECT_EQ(too_large.enqueue(), hipSuccess);
      EXPECT_EQ(emulator::device_wait_count() - waits, pools == emulator::pool_model::cuda ? 0U : 1U);
      EXPECT_EQ(taken_since(before), 0U);
    }
  }
}

// What an earlier call has freed in stream order may come back only when the stream is waited for.
TEST_F(ScratchCache, WaitsForTheStreamIfThePoolHasNoRoom) {
  emulator::set_memory_pools(emulator::pool_model::cuda);
  emulator::set_streams_busy(true);
  const sort_without_scratch too_large(limit + 1);
  hipError_t error = hipErrorOutOfMemory;
  for (u64 k = 1; error != hipSuccess; ++k) {
    emulator::fail_call(k, hipErrorOutOfMemory);
    error = too_large.enqueue();
    ASSERT_FALSE(emulator::failure_pending()) << "every lack of memory failed the call";
  }
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
  EXPECT_TRUE(too_large.is_sorted());
}

TEST_F(ScratchCache, IsGivenBackToMakeRoomForTheLogOfFaults) {
  const sort_without_scratch sort(1);
  const device_array<int> items(std::vector{7, 0, 0});
  require(sort.enqueue());
  emulator::set_memory_bytes(device_memory().total - device_memory().available);
  EXPECT_EQ(gather(items.data(), items.data() + 1, items.data() + 2, 1), hipSuccess);
  EXPECT_EQ(items.read(), (std::vector{7, 0, 7}));
}

TEST_F(ScratchCache, IsSeparateForEachDevice) {
  emulator::set_devices(2);
  const sort_without_scratch sort(1);
  const std::size_t before = emulator::live_allocations();
  for (const int device : {0, 1, 0, 1}) {
    require(hipSetDevice(device));
    require(sort.enqueue());
  }
  EXPECT_EQ(emulator::live_allocations(), before + 2);
  require(release_scratch());
  EXPECT_EQ(emulator::live_allocations(), before + 1);
  require(hipSetDevice(0));
  require(release_scratch());
  EXPECT_EQ(emulator::live_allocations(), before);
}

#elif !defined(WAVESORT_INTERPRETER)

/// Ends when the host says so, or after some seconds.
__global__ void wait_for_host(volatile int* gate) {
  for (const auto start = clock64(); *gate == 0 && clock64() - start < 10'000'000'000;) continue;
  gate[1] = 1;
}

TEST_F(ScratchCache, MakesNoCallWaitForTheDeviceOrForAnotherStream) {
  const sort_without_scratch held_up(1);
  const sort_without_scratch larger(limit / 4);
  const sort_without_scratch independent(1);
  const std::deque<owned_stream> streams(2);
  int* gate = nullptr;
  require(hipHostMalloc(&gate, 2 * sizeof(int), 0));
  gate[0] = gate[1] = 0;
  hipLaunchKernelGGL(wait_for_host, dim3(1), dim3(1), 0, streams[0].get(), gate);
  require(held_up.enqueue(streams[0].get()));
  require(larger.enqueue(streams[0].get()));
  require(independent.enqueue(streams[1].get()));
  streams[1].wait();
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
  EXPECT_EQ(detail::load_acquire(gate[1]), 0);
  detail::atomic_swap(gate[0], 1);
  EXPECT_TRUE(held_up.is_sorted(streams[0].get()) && larger.is_sorted() && independent.is_sorted());
}

#endif

}  // namespace
}  // namespace wavesort::test
