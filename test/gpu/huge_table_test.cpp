// Scans, sums, runs, searches, gathers and columns of more items than 32 bits can count. Inputs are made, and outputs
// are checked, on the device, as functions of their positions.
#include <gtest/gtest.h>

#include <wavesort/wavesort.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test::huge_tables {
namespace {

/// 1,000 divides it, and so do 2 and 4.
constexpr u64 n = 4'294'972'000;
static_assert(n > u64{1} << 32);

template <class T, class Rule>
__global__ void write_by_rule(T* items, u64 count, Rule rule) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += u64{gridDim.x} * blockDim.x)
    items[i] = static_cast<T>(rule(i));
}

template <class T, class Rule>
__global__ void find_first_breach(const T* items, u64 count, Rule rule, unsigned long long* first) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += u64{gridDim.x} * blockDim.x) {
    if (items[i] != static_cast<T>(rule(i))) atomicMin(first, static_cast<unsigned long long>(i));
  }
}

template <class T, class Rule>
void write_all(const device_array<T>& items, Rule rule) {
  hipLaunchKernelGGL((write_by_rule<T, Rule>), 4096, 256, 0, nullptr, items.data(), items.size(), rule);
}

template <class T, class Rule>
testing::AssertionResult follows(const device_array<T>& items, u64 count, Rule rule) {
  require(synchronize());
  const device_array<unsigned long long> first(std::vector<unsigned long long>{count});
  hipLaunchKernelGGL((find_first_breach<T, Rule>), 4096, 256, 0, nullptr, items.data(), count, rule, first.data());
  const u64 breach = first.read()[0];
  if (breach != count) return testing::AssertionFailure() << "item " << breach << " is wrong";
  return items.guards_intact() ? testing::AssertionSuccess() : testing::AssertionFailure() << "it was overrun";
}

/// `first + position / every * step`, modulo 2^64.
struct stairs {
  u64 first;
  u64 step = 0;
  u64 every = 1;

  __device__ u64 operator()(u64 position) const { return first + position / every * step; }
};

/// Its bytes do not repeat after 2^32 positions.
struct noise {
  bool reversed;

  __device__ u64 operator()(u64 position) const { return detail::scrambled(reversed ? n - 1 - position : position); }
};

bool has_bytes_an_item(u64 bytes) {
  std::size_t available = 0;
  std::size_t total = 0;
  require(release_scratch());
  require(hipMemGetInfo(&available, &total));
  return available > bytes * n + (u64{1} << 30);
}

TEST(HugeCounts, ScansAndSumsPastTwoToThe32) {
  if (!has_bytes_an_item(9)) GTEST_SKIP() << "it needs 38 GiB of device memory";
  const device_array<u8> ones(n);
  const device_array<u64> sums(n);
  write_all(ones, stairs{1});
  require(inclusive_scan(ones.data(), sums.data(), n));
  EXPECT_TRUE(follows(sums, n, stairs{1, 1}));
  require(exclusive_scan(ones.data(), sums.data(), u64{7}, rows{1, n}));
  EXPECT_TRUE(follows(sums, n, stairs{7, 1}));
  require(reduce(ones.data(), sums.data(), u64{7}, n));
  EXPECT_TRUE(follows(sums, 1, stairs{n + 7}));
  require(reduce(ones.data(), sums.data(), u64{0}, rows{n, 1}));
  EXPECT_TRUE(follows(sums, n, stairs{1}));
  for (const u64 inner : {2U, 1000U}) {
    require(inclusive_scan(ones.data(), sums.data(), axis{1, n / inner, inner}));
    EXPECT_TRUE(follows(sums, n, stairs{1, 1, inner})) << inner;
    require(reduce(ones.data(), sums.data(), u64{0}, axis{1, n / inner, inner}));
    EXPECT_TRUE(follows(sums, inner, stairs{n / inner})) << inner;
  }
}

TEST(HugeCounts, RunsAndSearchesPastTwoToThe32) {
  if (!has_bytes_an_item(16)) GTEST_SKIP() << "it needs 66 GiB of device memory";
  constexpr u64 length = 1000;
  constexpr u64 runs = n / length;
  const device_array<u32> keys(n);
  const device_array<u32> needles(runs);
  const device_array<u64> offsets(n + 1);
  const device_array<u64> count(1);
  write_all(keys, stairs{0, 1, length});
  write_all(needles, stairs{0, 1});
  require(lower_bound(keys.data(), n, needles.data(), offsets.data(), runs));
  EXPECT_TRUE(follows(offsets, runs, stairs{0, length}));
  require(upper_bound(keys.data(), n, needles.data(), offsets.data(), runs));
  EXPECT_TRUE(follows(offsets, runs, stairs{length, length}));
  require(key_offsets(keys.data(), offsets.data(), runs, n));
  EXPECT_TRUE(follows(offsets, runs + 1, stairs{0, length}));

  write_all(offsets, stairs{1});
  require(find_runs(keys.data(), nullptr, offsets.data(), count.data(), n));
  EXPECT_TRUE(follows(offsets, runs + 1, stairs{0, length}));
  EXPECT_EQ(count.read()[0], runs);
  const device_array<u32> ids(n);
  require(group_ids(ids.data(), segments{n, runs, offsets.data(), offsets.data() + 1}));
  EXPECT_TRUE(follows(ids, n, stairs{0, 1, length}));
}

TEST(HugeCounts, GathersPastTwoToThe32) {
  if (!has_bytes_an_item(10)) GTEST_SKIP() << "it needs 42 GiB of device memory";
  const device_array<u8> in(n);
  const device_array<u8> out(n);
  const device_array<u64> backwards(n);
  write_all(in, noise{false});
  write_all(backwards, stairs{n - 1, ~u64{0}});
  require(gather(in.data(), backwards.data(), out.data(), n));
  EXPECT_TRUE(follows(out, n, noise{true}));
  write_all(in, noise{true});
  require(scatter(in.data(), backwards.data(), out.data(), n));
  EXPECT_TRUE(follows(out, n, noise{false}));
  write_all(backwards, stairs{0, 1, 4});
  require(gather(in.data(), backwards.data(), out.data(), axis{1, n / 4, 4}));
  EXPECT_TRUE(follows(out, n, noise{true}));
}

/// Rows have key 1, but for the last `late`, which have 0.
struct late_zeros {
  u64 late;

  __device__ u64 operator()(u64 position) const { return position < n - late ? 1 : 0; }
};

struct late_rows_first {
  u64 late;

  __device__ u64 operator()(u64 position) const { return position < late ? n - late + position : position - late; }
};

/// Sorts a column of bytes, of which the last rows come first, by `sort(column, indices, options)`.
template <class Sort>
void expect_late_rows_first(u64 wanted, Sort sort) {
  constexpr u64 late = 2000;
  std::size_t bytes = 0;
  require(sort(column(static_cast<const u8*>(nullptr)), nullptr, call_options{.scratch_needed = &bytes}));
  const u64 each = (bytes + wanted * sizeof(u64)) / n + 2;
  if (!has_bytes_an_item(each)) GTEST_SKIP() << "it needs " << (each * n >> 30) + 2 << " GiB of device memory";
  const device_array<u8> keys(n);
  write_all(keys, late_zeros{late});
  const device_array<u64> order(wanted);
  require(sort(column(keys.data()), order.data(), call_options{}));
  EXPECT_TRUE(follows(order, wanted, late_rows_first{late}));
}

TEST(HugeCounts, ColumnsPastTwoToThe32) {
  expect_late_rows_first(n, [](const column& keys, u64* indices, const call_options& how) {
    return argsort_columns({keys}, indices, n, how);
  });
}

// Its scratch at this size fits only the largest cards.
TEST(HugeCounts, TopRowsPastTwoToThe32) {
  constexpr u64 k = 4000;
  expect_late_rows_first(k, [](const column& keys, u64* indices, const call_options& how) {
    return top_k_columns({keys}, indices, n, u64{k}, how);
  });
}

}  // namespace
}  // namespace wavesort::test::huge_tables
