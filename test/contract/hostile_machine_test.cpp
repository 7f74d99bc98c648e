// Schedules and failures that only the emulator can be made to produce.
#if defined(WAVESORT_EMULATOR)

#include <gtest/gtest.h>

#include <wavesort/core/error.hpp>

#include "support/instances/radix_table.hpp"
#include "support/instances/tour.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

namespace emulator = detail::emulator;

/// Takes every kernel of its sort, and more than one level where there are levels.
sort_case thorough_case(const sorter& sort) {
  sort_case input = sort.is_segmented() ? case_of_lengths({1100, 5, 0, 200, 40, 500}, 2) : sort_case{.n = 1500};
  input.keys = distribution::heavy_buckets;
  input.order.end_bit = 40;
  return input;
}

class HostileMachine : public sorter_suite {
  emulator::scoped_settings restore_;
};
INSTANTIATE_TEST_SUITE_P(, HostileMachine, testing::ValuesIn(sorters_of("tiny_u64_u32")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Pipelined, HostileMachine, testing::ValuesIn(sorters_of("pipelined_u32_u32")),
                         testing::PrintToStringParamName());

TEST_P(HostileMachine, SortsUnderManySchedules) {
  random_source random;
  for (u64 i = 0; i < 40 * test_scale(); ++i) {
    emulator::set_seed(random());
    emulator::set_resident_blocks(static_cast<unsigned>(2 + random.below(14)));
    emulator::set_multiprocessors(static_cast<unsigned>(1 + random.below(12)));
    const sort_case input = i % 2 == 0 ? thorough_case(GetParam()) : random_case(GetParam(), 2500, random);
    ASSERT_TRUE(sorts(GetParam(), input)) << "trial " << i;
  }
}

// The device claims room for many blocks, so a block that waits for one that has not started never ends.
TEST_P(HostileMachine, SortsWithOneResidentBlock) {
  emulator::set_resident_blocks(1);
  emulator::set_multiprocessors(16);
  random_source random;
  for (u64 i = 0; i < 8 * test_scale(); ++i) {
    emulator::set_seed(random());
    ASSERT_TRUE(sorts(GetParam(), thorough_case(GetParam()))) << "trial " << i;
  }
}

TEST_P(HostileMachine, AsksNothingOfTheDeviceForTheScratchSize) {
  sort_call call;
  call.n = call.segments = 1'000'000;
  const u64 calls = emulator::call_count();
  EXPECT_EQ(GetParam().run(call), hipSuccess);
  EXPECT_EQ(emulator::call_count(), calls);
}

/// Fails each runtime call of the sort in turn.
void expect_failures_are_returned(const sorter& sort, const sort_case& input, bool debug_synchronous) {
  sort_trial trial(sort, input);
  sort_call call = trial.call();
  call.debug_synchronous = debug_synchronous;
  require(trial.enqueue(call));  // only a process's first call allocates the log of faults
  trial.load(input);
  const std::size_t allocations = emulator::live_allocations();
  const u64 first_call = emulator::call_count();
  require(trial.enqueue(call));
  const u64 calls = emulator::call_count() - first_call;
  ASSERT_GE(calls, 2U);

  for (u64 k = 1; k <= calls; ++k) {
    SCOPED_TRACE(testing::Message() << "call " << k << " of " << calls << " fails");
    const hipError_t injected = k % 2 == 0 ? hipErrorLaunchFailure : hipErrorOutOfMemory;
    trial.load(input);
    emulator::fail_call(k, injected);
    ASSERT_EQ(trial.enqueue(call), injected);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, hipGetErrorString(injected), last_error_message());
    EXPECT_FALSE(trial.swapped());
    EXPECT_EQ(emulator::live_allocations(), allocations);
    EXPECT_TRUE(trial.stayed_in_bounds());
    trial.load(input);
    EXPECT_TRUE(trial.run());
  }
}

TEST_P(HostileMachine, ReturnsEachFailureAndThenWorks) {
  sort_case input = GetParam().is_segmented() ? case_of_lengths({400, 5, 70}) : sort_case{.n = 400};
  // An odd number of digits is what exchanges double buffers.
  input.order.end_bit = 24;
  input.storage = storage_plan::double_buffers;
  expect_failures_are_returned(GetParam(), input, false);
  expect_failures_are_returned(GetParam(), input, true);
  expect_failures_are_returned(GetParam(), {.n = 50, .order = input.order, .storage = input.storage}, false);
}

class HostileTour : public testing::TestWithParam<tour_stop> {
  emulator::scoped_settings restore_;
};
INSTANTIATE_TEST_SUITE_P(, HostileTour, testing::ValuesIn(short_tour()), testing::PrintToStringParamName());

TEST_P(HostileTour, IsRightWithAnyNumberOfResidentBlocks) {
  const auto call = GetParam().prepare();
  emulator::set_multiprocessors(16);
  random_source random;
  for (u64 i = 0; i < 4 * test_scale(); ++i) {
    emulator::set_seed(random());
    emulator::set_resident_blocks(1U << i % 4);
    call->load(i);
    require(call->enqueue(nullptr));
    ASSERT_TRUE(call->is_right()) << "trial " << i;
  }
}

// Each failure leaves the scratch as far as the call had come, and the next call starts from that.
TEST_P(HostileTour, ReturnsEachFailureAndThenWorks) {
  const auto call = GetParam().prepare();
  call->load(0);
  require(call->enqueue(nullptr));  // only a process's first call allocates the log of faults
  const std::size_t allocations = emulator::live_allocations();
  u64 k = 1;
  for (;; ++k) {
    call->load(k);
    emulator::fail_call(k, hipErrorOutOfMemory);
    const hipError_t error = call->enqueue(nullptr);
    const bool failed = !emulator::failure_pending();
    emulator::fail_call(0);
    ASSERT_EQ(error, failed ? hipErrorOutOfMemory : hipSuccess) << "call " << k;
    ASSERT_EQ(emulator::live_allocations(), allocations) << "call " << k;
    if (!failed) break;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, hipGetErrorString(error), last_error_message());
  }
  EXPECT_GT(k, 2U);
  EXPECT_TRUE(call->is_right());
}

}  // namespace
}  // namespace wavesort::test

#endif
