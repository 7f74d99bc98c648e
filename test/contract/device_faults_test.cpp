// Who hears of bad input that only the device can see, and what a call leaves of the runtime's own error.
#include <gtest/gtest.h>

#include <wavesort/device/synchronize.hpp>

#include "support/instances/radix_table.hpp"
#include "support/instances/tour.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

class DeviceFault : public testing::Test {
 protected:
  static constexpr const char* message = "segment 1 ends at 7, past n = 6";

  static void expect_fault(hipError_t error) {
    EXPECT_EQ(error, hipErrorInvalidValue);
    EXPECT_STREQ(last_error_message(), message);
  }

  /// Leaves a fault on `stream` that nobody has asked for.
  void cause_fault(hipStream_t on) {
    require(bad.enqueue(on));
    require(hipStreamSynchronize(on));
  }

  sort_trial bad{sorter_named("segmented_tiny_u64_u32"), {.n = 6, .segments = segment_list{{0, 3}, {3, 7}}}};
  sort_trial good{sorter_named("auto_tiny_u64_u32"), {.n = 100}};
  owned_stream stream;
  owned_stream other;
};

TEST_F(DeviceFault, IsReturnedOnceBySynchronize) {
  for (hipStream_t on : {stream.get(), hipStream_t{}}) {
    require(bad.enqueue(on));
    expect_fault(synchronize(on));
    EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
    EXPECT_EQ(synchronize(on), hipSuccess);
    EXPECT_STREQ(last_error_message(), "");
  }
}

TEST_F(DeviceFault, LeavesOtherStreamsAlone) {
  cause_fault(stream.get());
  EXPECT_EQ(good.enqueue(other.get()), hipSuccess);
  EXPECT_EQ(synchronize(other.get()), hipSuccess);
  EXPECT_EQ(synchronize(), hipSuccess);
  cause_fault(other.get());
  expect_fault(synchronize(stream.get()));
  expect_fault(synchronize(other.get()));
}

// A graph takes no fault, so its replays can add a second. The other stream's fault frees a slot ahead of the first.
TEST_F(DeviceFault, IsTheFirstOfItsStream) {
  cause_fault(other.get());
  captured_graph graph([&](hipStream_t on) { return bad.enqueue(on); });
  graph.launch();
  expect_fault(synchronize(other.get()));
  bad.load({.n = 6, .segments = segment_list{{0, 8}, {3, 6}}});
  graph.launch();
  expect_fault(synchronize());
  EXPECT_EQ(synchronize(), hipSuccess);
}

TEST_F(DeviceFault, GoesToTheNextCallWhichLaunchesNothing) {
  cause_fault(stream.get());
  expect_fault(good.enqueue(stream.get()));
  stream.wait();
  EXPECT_TRUE(good.is_untouched());
  require(good.enqueue(stream.get()));
  stream.wait();
  EXPECT_TRUE(good.is_sorted());
}

TEST_F(DeviceFault, IsNotTakenByASizeQueryOrUnderCapture) {
  cause_fault(stream.get());
  sort_call query = good.call();
  query.scratch = nullptr;
  query.stream = stream.get();
  EXPECT_EQ(good.enqueue(query), hipSuccess);

  hipGraph_t graph = nullptr;
  require(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
  EXPECT_EQ(good.enqueue(stream.get()), hipSuccess);
  require(hipStreamEndCapture(stream.get(), &graph));
  require(hipGraphDestroy(graph));
  expect_fault(synchronize(stream.get()));
}

TEST_F(DeviceFault, InAGraphGoesToAnySynchronizeOnEveryReplay) {
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  require(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
  EXPECT_EQ(bad.enqueue(stream.get()), hipSuccess);
  require(hipStreamEndCapture(stream.get(), &graph));
  require(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (hipStream_t on : {other.get(), stream.get(), other.get()}) {
    require(hipGraphLaunch(executable, on));
    expect_fault(synchronize(on));
    EXPECT_EQ(synchronize(on), hipSuccess);
  }
  require(hipGraphExecDestroy(executable));
  require(hipGraphDestroy(graph));
}

__global__ void do_nothing() {}

/// The error of a launch with too many threads, which is left pending.
hipError_t fail_a_launch() {
  hipLaunchKernelGGL(do_nothing, dim3(1), dim3(5000), 0, nullptr);
  return hipPeekAtLastError();
}

class PendingError : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(fail_a_launch(), hipSuccess);
    int device = 0;
    require(hipGetDevice(&device));
    if (hipGetLastError() == hipSuccess) GTEST_SKIP() << "this runtime forgets an error at the next success";
  }
};

// On NVIDIA the tuned sorts ask for more shared memory than a kernel gets by default.
TEST_F(PendingError, OutlivesASuccessAndARefusal) {
  for (const char* name : {"auto_tuned_u32", "auto_tuned_u64_u32", "segmented_tuned_f32_u32"}) {
    sort_trial trial(sorter_named(name), {.n = on_cpu ? 300 : 1'000'000});
    const hipError_t pending = fail_a_launch();
    sort_call refused = trial.call();
    refused.n = -1;
    EXPECT_EQ(trial.enqueue(refused), hipErrorInvalidValue);
    EXPECT_EQ(trial.enqueue(nullptr), hipSuccess);
    EXPECT_EQ(synchronize(), hipSuccess);
    EXPECT_EQ(hipGetLastError(), pending) << name;
    EXPECT_TRUE(trial.is_sorted());
  }
}

TEST_F(PendingError, OutlivesEveryFunction) {
  for (const tour_stop& stop : short_tour()) {
    const auto call = stop.prepare();
    call->load(0);
    const hipError_t pending = fail_a_launch();
    EXPECT_EQ(call->enqueue(nullptr), hipSuccess);
    EXPECT_EQ(hipGetLastError(), pending) << stop;
    EXPECT_TRUE(call->is_right()) << stop;
  }
}

}  // namespace
}  // namespace wavesort::test
