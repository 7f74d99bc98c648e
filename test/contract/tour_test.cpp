// The tests named Tour* are what `./run sanitizers` runs, so they stay small.
#include "support/instances/tour.hpp"

#include "support/instances/radix_table.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

using Tour = testing::TestWithParam<tour_stop>;
INSTANTIATE_TEST_SUITE_P(, Tour, testing::ValuesIn(whole_tour()), testing::PrintToStringParamName());

TEST_P(Tour, IsRight) {
  const auto call = GetParam().prepare();
  submit(submission::direct, [&](hipStream_t stream) { return call->enqueue(stream); });
  EXPECT_TRUE(call->is_right());
}

TEST(TourWhenDebugging, ChecksTheSegmentsFirst) {
  sort_trial trial(sorter_named("segmented_tiny_u64_u32"), {.n = 90, .segments = segment_list{{0, 9}, {20, 91}}});
  sort_call call = trial.call();
  call.debug_synchronous = true;
  EXPECT_EQ(trial.enqueue(call), hipErrorInvalidValue);
  EXPECT_TRUE(trial.is_untouched());
}

using CapturedTour = testing::TestWithParam<tour_stop>;
INSTANTIATE_TEST_SUITE_P(, CapturedTour, testing::ValuesIn(short_tour()), testing::PrintToStringParamName());

TEST_P(CapturedTour, ReplaysOnNewDataAndItsOwnOldScratch) {
  const bool has_no_scratch = GetParam().name.ends_with("_argsort");
  if (has_no_scratch && !graphs_can_allocate()) GTEST_SKIP() << "a graph cannot allocate on this GPU";
  const auto call = GetParam().prepare();
  captured_graph graph([&](hipStream_t stream) { return call->enqueue(stream); });
  for (u64 salt = 1; salt <= 3; ++salt) {
    call->load(salt);
    graph.replay();
    EXPECT_TRUE(call->is_right()) << "replay " << salt;
  }
}

}  // namespace
}  // namespace wavesort::test
