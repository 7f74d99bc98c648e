// The type in which a scan sums, where the input, `init`, the output and the operator's result differ.
#include <gtest/gtest.h>

#include <array>
#include <wavesort/device/scan.hpp>

#include "support/keys.hpp"

namespace wavesort::test {
namespace {

template <class In, class Out, class Op = plus<>, class Init = In>
using summed_in = detail::accumulator<const In*, Out*, Op, Init>;

struct larger_of {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

struct either {
  __host__ __device__ bool operator()(int a, int b) const { return a != 0 || b != 0; }
};

struct add_wide {
  __device__ i64 operator()(i64 a, i64 b) const { return a + b; }
};

// A scan that needs no wider type pays for none.
static_assert(std::same_as<summed_in<u8, u8>, u8> && std::same_as<summed_in<u8, u8, plus<>, int>, u8>);
static_assert(std::same_as<summed_in<u32, u32>, u32> && std::same_as<summed_in<u64, u64, plus<>, int>, u64>);
static_assert(std::same_as<summed_in<float, float>, float> && std::same_as<summed_in<bool, bool>, bool>);
static_assert(std::same_as<summed_in<float, float, plus<>, i64>, float>);
static_assert(std::same_as<summed_in<u8, u64, larger_of>, u8> && std::same_as<summed_in<half, half, larger_of>, half>);
// An operator's result does not narrow the first item, which no operator touches.
static_assert(std::same_as<summed_in<int, int, either>, int> && std::same_as<summed_in<u64, u64, plus<u32>>, u64>);
static_assert(std::same_as<summed_in<i64, float, plus<float>>, float>);

/// `scan(scratch, bytes, in, out, n, stream)` of `items`. They are arrays because a vector of bool is none.
template <class Out, class In, std::size_t N, class Scan>
std::array<Out, N> scanned(const In (&items)[N], Scan scan) {
  const device_array<In> in(N);
  const device_array<Out> out(N);
  in.buffer().write(items);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return scan(scratch, bytes, in.data(), out.data(), stream);
  });
  std::array<Out, N> sums{};
  out.buffer().read(sums.data());
  return sums;
}

template <class In, class Out, std::size_t N, class Op = plus<>>
void expect_inclusive(const In (&items)[N], const Out (&sums)[N], Op op = {}) {
  const auto scan = [&](void* scratch, std::size_t& bytes, In* in, Out* out, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, in, out, N, op, stream);
  };
  EXPECT_EQ(scanned<Out>(items, scan), std::to_array(sums));
}

template <class In, class Out, std::size_t N, class Init, class Op = plus<>>
void expect_exclusive(const In (&items)[N], Init init, const Out (&sums)[N], Op op = {}) {
  const auto scan = [&](void* scratch, std::size_t& bytes, In* in, Out* out, hipStream_t stream) {
    return exclusive_scan(scratch, bytes, in, out, init, N, op, stream);
  };
  EXPECT_EQ(scanned<Out>(items, scan), std::to_array(sums));
}

constexpr int two_billion = 2'000'000'000;

TEST(ScanAccumulator, AnIntegerSumThatFitsTheOutputIsExact) {
  expect_inclusive<u8, u64>({200, 100, 1}, {200, 300, 301});
  expect_inclusive<bool, int>({true, true, false, true}, {1, 2, 2, 3});
  expect_exclusive<int, i64>({two_billion, two_billion, 1}, 0, {0, two_billion, 4'000'000'000});
  expect_exclusive<u32, i64>({1, 1, 1}, -5, {-5, -4, -3});
  expect_exclusive<int, i64>({-1, -1, 0}, 1U, {1, 0, -1});
  expect_inclusive<u64, u128>({~u64{0}, 1}, {~u64{0}, u128{1} << 64});
  expect_inclusive<u8, bool>({0, 255, 1}, {false, true, true});
}

// A tile's own sum is out of range here, though every prefix is within it.
TEST(ScanAccumulator, SignedSumsDoNotOverflowOnTheWay) {
  std::vector<int> items(30'000);
  items[0] = -two_billion;
  items[20'000] = items[20'001] = two_billion;
  const device_array<int> array(items);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, array.data(), array.data(), items.size(), {}, stream);
  });
  EXPECT_EQ(array.read().back(), two_billion);
}

TEST(ScanAccumulator, IntegersAreRoundedOnlyAsTheyAreWritten) {
  expect_inclusive<int, float>({1 << 24, 1, 1, -(1 << 24)}, {0x1p24F, 0x1p24F, 0x1p24F + 2, 2});
  expect_inclusive<int, float>({two_billion, two_billion}, {2e9F, 4e9F});
  constexpr i64 big = i64{1} << 62;
  // The last sum is just past halfway between two doubles.
  expect_inclusive<i64, double>({-big, -big, -big, -big, -2049}, {-0x1p62, -0x1p63, -0x3p62, -0x1p64, -0x1p64 - 4096});
}

TEST(ScanAccumulator, FloatsAreSummedInTheWidestType) {
  expect_inclusive<half, float>({half(60000.0F), half(60000.0F)}, {60000, 120000});
  expect_exclusive<bfloat16, float>({bfloat16(1.0F), bfloat16(1.0F)}, half(2047.0F), {2047, 2048});
  expect_inclusive<float, double>({0x1p24F, 1}, {0x1p24, 0x1p24 + 1});
  expect_exclusive<float, float>({1, 1, 0}, 0x1p24, {0x1p24F, 0x1p24F, 0x1p24F + 2});
  expect_inclusive<float, int>({0x1p24F, 0.5F, 0.5F}, {1 << 24, 1 << 24, (1 << 24) + 1});
}

TEST(ScanAccumulator, WritesSixteenBitFloats) {
  const auto scan = [](void* scratch, std::size_t& bytes, bfloat16* in, bfloat16* out, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, in, out, 3, {}, stream);
  };
  const auto sums = scanned<bfloat16, bfloat16>({bfloat16(256.0F), bfloat16(1.0F), bfloat16(1.0F)}, scan);
  EXPECT_EQ(static_cast<float>(sums[2]), 258.0F);
}

TEST(ScanAccumulator, AnOperatorGetsItsResultType) {
  expect_inclusive<u8, u64>({200, 100, 1}, {200, 300, 301}, plus<u64>{});
  expect_exclusive<u32, i64>({1, ~0U, 1}, -5, {-5, -4, 4'294'967'291}, add_wide{});
}

/// An output that names no type, and is assigned a `T`.
template <class T>
struct write_only {
  struct reference {
    T* place;
    __device__ reference& operator=(T sum) {
      *place = sum;
      return *this;
    }
  };
  T* items;
  __host__ __device__ reference operator[](std::ptrdiff_t i) const { return {items + i}; }
};

TEST(ScanAccumulator, AWriteOnlyOutputGetsAllThatItTakes) {
  const auto scan = [](void* scratch, std::size_t& bytes, auto* in, auto* out, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, in, write_only<std::remove_pointer_t<decltype(out)>>{out}, 2, {}, stream);
  };
  EXPECT_EQ((scanned<int, u8>({200, 100}, scan)[1]), 300);
  EXPECT_EQ((scanned<i64, int>({-two_billion, -two_billion}, scan)[1]), -4'000'000'000);
  EXPECT_EQ((scanned<u64, u32>({~0U, 1}, scan)[1]), u64{1} << 32);
  EXPECT_EQ((scanned<double, float>({0x1p24F, 1}, scan)[1]), 0x1p24 + 1);
}

}  // namespace
}  // namespace wavesort::test
