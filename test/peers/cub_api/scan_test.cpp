// `DeviceScan` against a loop on the host. On NVIDIA the same program also runs on CUB.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <wavesort/cub_api.hpp>

#if defined(__CUDACC__)
#include <cub/device/device_scan.cuh>
#endif

#include "support/device.hpp"
#include "support/random.hpp"

namespace cub_scan_test {
namespace {

namespace test = wavesort::test;

constexpr int scanned = 20'000;

struct add {
  __host__ __device__ std::int64_t operator()(std::int64_t a, std::int64_t b) const { return a + b; }
};

/// Associative, and not commutative.
struct last_odd {
  __host__ __device__ int operator()(int a, int b) const { return b % 2 != 0 ? b : a; }
};

template <class Op>
struct scan_outcome {
  Op op;
  bool exclusive;
  std::optional<std::int64_t> init;
};

template <class Op>
scan_outcome<Op> inclusive(Op op, std::optional<std::int64_t> init = {}) {
  return {op, false, init};
}

template <class Op>
scan_outcome<Op> exclusive(Op op, std::int64_t init) {
  return {op, true, init};
}

using scan_results = std::map<std::string, test::byte_vector>;

/// The output starts as a copy of the input, for the calls in place. The items are small, so floats add exactly, and
/// the first is even, so `last_odd` shows what came before it.
template <class In, class Out, class Op, class Call>
test::byte_vector checked_scan(const char* name, const scan_outcome<Op>& wanted, Call call) {
  test::random_source random;
  std::vector<In> items(scanned, In{2});
  std::generate(items.begin() + 1, items.end(), [&] { return static_cast<In>(random.below(200)); });
  const test::device_array<In> in(items);
  const test::device_array<Out> out(std::vector<Out>(items.begin(), items.end()));
  const test::owned_stream stream;
  std::size_t bytes = 0;
  test::require(call(nullptr, bytes, in.data(), out.data(), stream.get()));
  const test::device_buffer scratch(bytes);
  test::require(hipDeviceSynchronize());
  test::require(call(scratch.data(), bytes, in.data(), out.data(), stream.get()));
  stream.wait();

  using sum = decltype(wanted.op(0, 0));
  std::vector<Out> expected;
  std::optional<std::int64_t> so_far = wanted.init;
  for (const In item : items) {
    const sum next = so_far ? wanted.op(static_cast<sum>(*so_far), static_cast<sum>(item)) : static_cast<sum>(item);
    expected.push_back(static_cast<Out>(wanted.exclusive ? so_far.value_or(0) : next));
    so_far = next;
  }
  EXPECT_TRUE(out.read() == expected) << name;
  EXPECT_TRUE(in.read() == items && out.guards_intact() && scratch.guards_intact()) << name;
  return out.buffer().read();
}

namespace with_wavesort {
namespace library = wavesort::cub_api;
#include "peers/cub_api/every_scan.inc"
}  // namespace with_wavesort

TEST(CubScan, DoesWhatEachNameSays) { EXPECT_GE(with_wavesort::every_scan().size(), 13U); }

TEST(CubScan, HasTheOperatorsOfHipcub) {
  namespace hipcub = wavesort::cub_api;
  static_assert(hipcub::Sum()(2, 3) == 5 && hipcub::Min()(2, 3) == 2 && hipcub::Max()(2, 3) == 3);
  const auto greatest = [](int a, int b) { return std::max(a, b); };
  const test::device_array<int> start(std::vector<int>{150});
  checked_scan<int, int>("Max", exclusive(greatest, 150),
                         [&](void* scratch, std::size_t& bytes, const int* in, int* out, hipStream_t stream) {
                           return hipcub::DeviceScan::ExclusiveScan(scratch, bytes, in, out, hipcub::Max(),
                                                                    hipcub::FutureValue(start.data()), scanned, stream,
                                                                    false);
                         });
}

TEST(CubScan, RefusesANegativeCount) {
  std::size_t bytes = 0;
  int* const items = nullptr;
  EXPECT_EQ(wavesort::cub_api::DeviceScan::InclusiveSum(nullptr, bytes, items, items, -1), hipErrorInvalidValue);
}

#if defined(__CUDACC__)
namespace with_cub {
namespace library = ::cub;
#include "peers/cub_api/every_scan.inc"
}  // namespace with_cub

TEST(CubScan, AgreesWithCub) { EXPECT_TRUE(with_wavesort::every_scan() == with_cub::every_scan()); }

TEST(CubScan, TakesCubsOwnFutureValue) {
  const test::device_array<int> start(std::vector<int>{1001});
  checked_scan<int, int>("FutureValue", exclusive(last_odd{}, 1001),
                         [&](void* scratch, std::size_t& bytes, const int* in, int* out, hipStream_t stream) {
                           return wavesort::cub_api::DeviceScan::ExclusiveScan(scratch, bytes, in, out, last_odd{},
                                                                               ::cub::FutureValue<int>(start.data()),
                                                                               scanned, stream);
                         });
}
#endif

}  // namespace
}  // namespace cub_scan_test
