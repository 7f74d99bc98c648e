// Kernels with a concurrency bug must fail on the emulator, and their correct twins must pass.
#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "fixture.hpp"

namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test {
namespace {

using EmulatorSchedule = fixture;
constexpr unsigned seeds = 8;

template <bool Barrier>
__global__ void exchange_between_waves(u32* wrong) {
  __shared__ std::array<u32, 256> slots;
  slots[threadIdx.x] = blockIdx.x + threadIdx.x;
  Barrier ? __syncthreads() : wave_barrier();
  const unsigned partner = threadIdx.x ^ wave_size;
  if (slots[partner] != blockIdx.x + partner) atomicAdd(wrong, 1);
}

// Reading the lane below would go unnoticed if lanes ran in order.
template <bool Barrier>
__global__ void read_lane_below(u32* wrong) {
  __shared__ std::array<u32, 256> slots;
  slots[threadIdx.x] = threadIdx.x;
  if (Barrier) wave_barrier();
  if (lane_id() != 0 && slots[threadIdx.x - 1] != threadIdx.x - 1) atomicAdd(wrong, 1);
}

unsigned seeds_that_fail(void (*kernel)(u32*)) {
  unsigned failed = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    emulator::set_seed(seed);
    const buffer wrong(1);
    hipLaunchKernelGGL(kernel, 6, 256, 0, nullptr, wrong);
    EXPECT_EQ(hipDeviceSynchronize(), hipSuccess);
    failed += wrong[0] != 0 ? 1 : 0;
  }
  return failed;
}

TEST_F(EmulatorSchedule, MissingBlockBarrierGivesWrongResults) {
  EXPECT_EQ(seeds_that_fail(exchange_between_waves<false>), seeds);
  EXPECT_EQ(seeds_that_fail(exchange_between_waves<true>), 0U);
}

TEST_F(EmulatorSchedule, MissingWaveBarrierGivesWrongResults) {
  EXPECT_EQ(seeds_that_fail(read_lane_below<false>), seeds);
  EXPECT_EQ(seeds_that_fail(read_lane_below<true>), 0U);
}

struct chain {
  u32* ticket;
  u32* totals;
  u32* waited;
};

template <bool Ticket>
__global__ void wait_for_previous_tile(chain state) {
  if (threadIdx.x == 0) {
    const u32 tile = Ticket ? atomicAdd(state.ticket, 1) : blockIdx.x;
    u32 before = 0;
    while (tile != 0 && (before = load_relaxed(state.totals + tile - 1)) == 0) {
      state.waited[tile] = 1;
      back_off();
    }
    store_relaxed(state.totals + tile, before + 1);
  }
  __syncthreads();
}

TEST_F(EmulatorSchedule, WaitingForAnUnstartedBlockIsADeadlock) {
  emulator::set_seed(77);
  for (const unsigned resident : {1U, 4U}) {
    emulator::set_resident_blocks(resident);
    const buffer ticket(1);
    const buffer totals(100);
    const buffer waited(100);
    EXPECT_EQ(launch(wait_for_previous_tile<false>, {100, 96}, nullptr, {ticket, totals, waited}),
              hipErrorLaunchFailure);
    EXPECT_TRUE(fault_mentions("deadlock"));
    EXPECT_TRUE(fault_mentions("schedule_test.cpp:"));
    EXPECT_TRUE(fault_mentions("WAVESORT_SEED=77,"));
  }
}

TEST_F(EmulatorSchedule, TicketsFinishAndWaitOnlyWhenBlocksOverlap) {
  for (const unsigned resident : {1U, 2U, 4U, 70U}) {
    emulator::set_resident_blocks(resident);
    const buffer ticket(1);
    const buffer totals(200);
    const buffer waited(200);
    ASSERT_EQ(launch(wait_for_previous_tile<true>, {200, 8}, nullptr, {ticket, totals, waited}), hipSuccess);
    EXPECT_EQ(totals[199], 200U);
    const auto waits = std::count(waited + 0, waited + 200, 1U);
    EXPECT_EQ(waits > 0, resident > 1);
    // Some tile finds its predecessor done, except that many resident blocks may form one long queue.
    EXPECT_TRUE(resident > 4 || waits < 199);
  }
}

__global__ void spin_without_back_off(u32* flag) {
  while (load_relaxed(flag) == 0) {
  }
}

__global__ void back_off_a_while(u32* done) {
  for (int i = 0; i < 200; ++i) back_off();
  atomicAdd(done, 1);
}

TEST_F(EmulatorSchedule, EndlessPollingIsADeadlockAndABoundedDelayIsNot) {
  const buffer flag(1);
  EXPECT_EQ(launch<u32*>(spin_without_back_off, {1, 1}, nullptr, flag), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("deadlock"));
  EXPECT_EQ(launch<u32*>(back_off_a_while, {3, 5}, nullptr, flag), hipSuccess);
  EXPECT_EQ(flag[0], 15U);
}

__global__ void barrier_in_each_branch(unsigned split) {
  if (threadIdx.x < split) {  // NOLINT(bugprone-branch-clone)
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void return_before_barrier(unsigned leaver) {
  if (threadIdx.x == leaver) return;
  __syncthreads();
}

__global__ void groups_of_eight(unsigned takers) {
  if (threadIdx.x < takers) wave_barrier<8>();
  __syncthreads();
}

__global__ void ballot_meets_shuffle(unsigned voters) {
  if (threadIdx.x < voters) {
    ballot(true);
  } else {
    shuffle(1, 0);
  }
}

TEST_F(EmulatorSchedule, DivergentBarrierIsReported) {
  EXPECT_EQ(launch(barrier_in_each_branch, {3, 128}, nullptr, 64U), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("divergent barrier"));
  EXPECT_EQ(launch(barrier_in_each_branch, {3, 128}, nullptr, 128U), hipSuccess);
}

TEST_F(EmulatorSchedule, ReturnBeforeABarrierIsReported) {
  EXPECT_EQ(launch(return_before_barrier, {1, 128}, nullptr, 70U), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("thread (70,0,0) has returned; in block (0,0,0)"));
  EXPECT_EQ(launch(return_before_barrier, {1, 128}, nullptr, 128U), hipSuccess);
}

TEST_F(EmulatorSchedule, DivergentGroupIsReported) {
  EXPECT_EQ(launch(groups_of_eight, {2, 64}, nullptr, 12U), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("wave_barrier"));
  EXPECT_EQ(launch(groups_of_eight, {2, 64}, nullptr, 16U), hipSuccess);
  EXPECT_EQ(launch(ballot_meets_shuffle, {2, 128}, nullptr, 5U), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("divergent wave operation"));
  EXPECT_EQ(launch(ballot_meets_shuffle, {2, 128}, nullptr, 64U), hipSuccess);
}

TEST_F(EmulatorSchedule, FaultReachesTheNextSynchronisationOnce) {
  hipLaunchKernelGGL(return_before_barrier, 1, 64, 0, nullptr, 3);
  EXPECT_EQ(hipGetLastError(), hipErrorLaunchFailure);
  EXPECT_EQ(hipStreamSynchronize(nullptr), hipErrorLaunchFailure);
  EXPECT_EQ(hipStreamSynchronize(nullptr), hipSuccess);
}

__global__ void record_arrivals(u32* count, u32* order) {
  order[atomicAdd(count, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

std::vector<u32> arrivals(u64 seed, unsigned blocks, unsigned threads) {
  emulator::set_seed(seed);
  const buffer count(1);
  const buffer order(std::size_t{blocks} * threads);
  hipLaunchKernelGGL(record_arrivals, blocks, threads, 0, nullptr, count, order);
  return order.values();
}

TEST_F(EmulatorSchedule, SeedAloneFixesTheSchedule) {
  const std::vector<u32> first = arrivals(5, 9, 100);
  EXPECT_NE(arrivals(6, 9, 100), first);
  EXPECT_EQ(arrivals(5, 9, 100), first);
}

TEST_F(EmulatorSchedule, AnyLaneMayWinAnAtomic) {
  std::set<u32> winners;
  for (u64 seed = 0; seed < 1000; ++seed) winners.insert(arrivals(seed, 1, wave_size)[0]);
  EXPECT_EQ(winners.size(), wave_size);
}

TEST_F(EmulatorSchedule, EveryBlockStartsOnceAndOutOfOrder) {
  emulator::set_resident_blocks(1);
  for (unsigned blocks = 1; blocks <= 60; ++blocks) {
    std::vector<u32> order = arrivals(blocks, blocks, 1);
    EXPECT_TRUE(blocks < 30 || !std::is_sorted(order.begin(), order.end())) << blocks;
    std::vector<u32> all(blocks);
    std::iota(all.begin(), all.end(), 0U);
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, all);
  }
}

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test
