// What may stand for a call's options, and the one-call form of `merge`.
#include <gtest/gtest.h>

#include <wavesort/device/gather.hpp>
#include <wavesort/device/merge.hpp>
#include <wavesort/device/scan.hpp>
#include <wavesort/device/search.hpp>

#include "support/device.hpp"

namespace wavesort::test::one_habit {
namespace {

/// What `call(stream)` leaves in `out`. It is captured, so work on another stream would be gone when the graph runs.
template <class Call>
std::vector<int> result_of(const device_array<int>& out, Call call) {
  captured_graph graph(call);
  out.buffer().write(std::vector<int>(out.size()).data());
  graph.replay();
  return out.read();
}

TEST(AStream, StandsForAnyOptions) {
  const device_array<int> in(std::vector{2, 0, 1});
  const device_array<int> sorted(std::vector{0, 0, 2});
  const device_array<int> out(3);
  EXPECT_EQ(result_of(out, [&](hipStream_t stream) { return gather(in.data(), in.data(), out.data(), 3, stream); }),
            (std::vector{1, 2, 0}));
  EXPECT_EQ(
      result_of(out, [&](hipStream_t stream) { return inclusive_scan(in.data(), out.data(), rows{1, 3}, stream); }),
      (std::vector{2, 2, 3}));
  EXPECT_EQ(
      result_of(out,
                [&](hipStream_t stream) { return lower_bound(sorted.data(), 3, in.data(), out.data(), 3, stream); }),
      (std::vector{2, 0, 2}));
}

TEST(ASortsOptions, StandForCallOptions) {
  const device_array<int> in(std::vector{2, 0, 1});
  const device_array<int> out(3);
  const auto add_up = [&](hipStream_t stream) {
    const options how{.descending = true, .stream = stream};
    return inclusive_scan(in.data(), out.data(), rows{1, 3}, how);
  };
  EXPECT_EQ(result_of(out, add_up), (std::vector{2, 2, 3}));
}

TEST(ASortsOptions, AreRefusedByMergeIfTheySetAnOrder) {
  const device_array<int> falling(std::vector{9, 5, 2});
  const device_array<int> out(std::vector<int>(6));
  for (const options& how : {options{.descending = true}, options{.end_bit = 2}, options{.nans = nan_order::first}}) {
    EXPECT_EQ(merge(falling.data(), falling.data(), out.data(), 3, 3, how), hipErrorInvalidValue);
    EXPECT_NE(std::string_view(last_error_message()).find("Pass a comparator"), std::string_view::npos);
  }
  EXPECT_EQ(out.read(), std::vector<int>(6));
  require(merge(falling.data(), falling.data(), out.data(), 3, 3, greater<>{}, options{.descending = true}));
  EXPECT_EQ(out.read(), (std::vector{9, 9, 5, 5, 2, 2}));
}

TEST(OneCallMerge, TakesValuesAndAComparator) {
  const device_array<int> a(std::vector{1, 4, 4});
  const device_array<int> b(std::vector{0, 4});
  const device_array<int> falling(std::vector{9, 5, 2});
  const device_array<int> keys(5);
  const device_array<int> values(5);
  const owned_stream stream;
  require(merge(a.data(), b.data(), keys.data(), falling.data(), b.data(), values.data(), 3, 2, stream.get()));
  stream.wait();
  EXPECT_EQ(keys.read(), (std::vector{0, 1, 4, 4, 4}));
  EXPECT_EQ(values.read(), (std::vector{0, 9, 5, 2, 4}));

  require(merge(falling.data(), a.data() + 1, keys.data(), 3, 2, greater<>{}, {.stream = stream.get()}));
  stream.wait();
  EXPECT_EQ(keys.read(), (std::vector{9, 5, 4, 4, 2}));
}

}  // namespace
}  // namespace wavesort::test::one_habit
