// A fault goes to its own stream and to no other, however many streams and devices there are or have been.
#include <deque>
#include <future>
#include <wavesort/device/gather.hpp>

#include "support/random.hpp"
#include "unit/launch/fixture.hpp"

namespace wavesort::test {
namespace {

/// A gather of one item from a group of one, so that any index but zero is a fault.
class one_gather {
 public:
  explicit one_gather(int index) : index_(index), memory_(std::vector{7, index, 0}) {}

  [[nodiscard]] hipError_t enqueue(hipStream_t stream) const {
    return gather(memory_.data(), memory_.data() + 1, memory_.data() + 2, 1, {.stream = stream});
  }

  [[nodiscard]] testing::AssertionResult is_reported_on(hipStream_t stream) const {
    const hipError_t error = synchronize(stream);
    const std::string expected = "indices[0] is " + std::to_string(index_) + ", outside its group of 1 items";
    if (error == hipErrorInvalidValue && last_error_message() == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure() << hipGetErrorName(error) << ": " << last_error_message();
  }

 private:
  int index_;
  device_array<int> memory_;
};

using FaultRecord = fresh_device;

// The allocator tends to give each new stream the handle of the last.
TEST_F(FaultRecord, GivesNoStreamTheFaultOfADestroyedOne) {
  const one_gather forgotten(1);
  const one_gather bad(2);
  const one_gather good(0);
  for (unsigned i = 0; i < detail::fault_log_length + 100; ++i) {
    const owned_stream stream;
    ASSERT_EQ(forgotten.enqueue(stream.get()), hipSuccess) << i;
  }
  require(hipDeviceSynchronize());
  const owned_stream with_bad_input;
  const owned_stream with_good_input;
  require(bad.enqueue(with_bad_input.get()));
  require(good.enqueue(with_good_input.get()));
  EXPECT_EQ(synchronize(with_good_input.get()), hipSuccess);
  EXPECT_TRUE(bad.is_reported_on(with_bad_input.get()));
  EXPECT_EQ(synchronize(), hipSuccess);
}

TEST_F(FaultRecord, KeepsTheFaultOfEachOfManyStreams) {
  const std::deque<owned_stream> streams(600);
  const one_gather calls[]{one_gather(0), one_gather(1), one_gather(2)};
  for (unsigned round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < streams.size(); ++i) require(calls[(i + round) % 3].enqueue(streams[i].get()));
    for (std::size_t i = streams.size(); i-- != 0;) {
      if ((i + round) % 3 != 0) {
        ASSERT_TRUE(calls[(i + round) % 3].is_reported_on(streams[i].get())) << i;
      }
      ASSERT_EQ(synchronize(streams[i].get()), hipSuccess) << i;
    }
  }
}

TEST_F(FaultRecord, KeepsHostThreadsApart) {
  const one_gather calls[]{one_gather(0), one_gather(1), one_gather(2), one_gather(3)};
  std::vector<std::future<void>> threads;
  threads.reserve(std::size(calls));
  for (const one_gather& call : calls) {
    threads.push_back(std::async(std::launch::async, [&call, is_bad = &call != calls] {
      const owned_stream stream;
      for (unsigned i = 0; i < (on_cpu ? 50 : 2000); ++i) {
        require(call.enqueue(stream.get()));
        if (is_bad) {
          ASSERT_TRUE(call.is_reported_on(stream.get())) << i;
        }
        ASSERT_EQ(synchronize(stream.get()), hipSuccess) << i;
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

// Graphs are the way to have faults on many owners with no call between them.
TEST_F(FaultRecord, WarnsEveryStreamOnceIfItsLogOverflows) {
  const one_gather bad(1);
  const owned_stream unlucky;
  const owned_stream helper;
  require(one_gather(0).enqueue(unlucky.get()));
  std::deque<captured_graph> graphs;
  for (unsigned i = 0; i <= detail::fault_log_length; ++i)
    graphs.emplace_back([&](hipStream_t stream) { return bad.enqueue(stream); });
  for (captured_graph& graph : graphs) graph.launch();
  for (unsigned i = 0; i < detail::fault_log_length; ++i) ASSERT_TRUE(bad.is_reported_on(helper.get())) << i;
  EXPECT_EQ(synchronize(unlucky.get()), hipErrorInvalidValue);
  EXPECT_STREQ(last_error_message(), "more than 4096 streams had bad input at once, and this may be one of them");
  EXPECT_EQ(synchronize(unlucky.get()), hipSuccess);
  EXPECT_EQ(synchronize(owned_stream().get()), hipSuccess);
}

TEST_F(FaultRecord, ReportsOneFaultForInputThatIsAllBad) {
  const std::size_t n = on_cpu ? 5000 : 1 << 26;
  const device_array<int> indices(n);
  const device_array<int> out(n);
  indices.buffer().fill(std::byte{0xff});
  const auto all_bad = [&](hipStream_t stream) {
    return gather(indices.data(), indices.data(), out.data(), n, {.stream = stream});
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "is -1, outside its group", fault_of(all_bad));
  captured_graph graph(all_bad);
  for (unsigned replay = 0; replay < 3; ++replay) {
    graph.launch();
    EXPECT_EQ(synchronize(), hipErrorInvalidValue);
    EXPECT_EQ(synchronize(), hipSuccess);
  }
}

TEST_F(FaultRecord, IsEmptyAfterAReset) {
  require(one_gather(1).enqueue(nullptr));
  require(hipDeviceSynchronize());
  require(hipDeviceReset());
  EXPECT_EQ(synchronize(), hipSuccess);
  const one_gather bad(2);
  EXPECT_EQ(bad.enqueue(nullptr), hipSuccess);
  EXPECT_TRUE(bad.is_reported_on(nullptr));
}

TEST_F(FaultRecord, FollowsAStreamToItsDevice) {
#if defined(WAVESORT_EMULATOR)
  emulator::set_devices(2);
#endif
  int devices = 0;
  require(hipGetDeviceCount(&devices));
  if (devices < 2) GTEST_SKIP() << "this machine has one device";
  require(hipSetDevice(1));
  const owned_stream on_second;
  const one_gather bad(1);
  require(bad.enqueue(on_second.get()));
  require(hipSetDevice(0));

  EXPECT_EQ(one_gather(0).enqueue(on_second.get()), hipErrorInvalidValue);
  EXPECT_STREQ(last_error_message(), "the stream belongs to device 1, but the current device is 0");
  EXPECT_EQ(synchronize(), hipSuccess);
  require(hipDeviceReset());
  EXPECT_TRUE(bad.is_reported_on(on_second.get()));
  int current = -1;
  require(hipGetDevice(&current));
  EXPECT_EQ(current, 0);
}

#if defined(WAVESORT_EMULATOR)

TEST_F(FaultRecord, RecoversFromEachFailureOfItsFirstUse) {
  for (u64 k = 1, failed = 1; failed != 0; ++k) {
    require(hipDeviceReset());
    const one_gather bad(1);
    emulator::fail_call(k);
    const hipError_t error = bad.enqueue(nullptr);
    failed = emulator::failure_pending() ? 0 : 1;
    emulator::fail_call(0);
    ASSERT_EQ(error, failed != 0 ? hipErrorUnknown : hipSuccess) << k;
    if (failed != 0) require(bad.enqueue(nullptr));
    ASSERT_TRUE(bad.is_reported_on(nullptr)) << k;
  }
}

#endif

}  // namespace
}  // namespace wavesort::test
