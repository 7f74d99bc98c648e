// Selections from more items than 32 bits can count.
#include <gtest/gtest.h>

#include <wavesort/device/select.hpp>
#include <wavesort/device/synchronize.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {
namespace {

constexpr u64 two_to_the_32 = u64{1} << 32;

/// The keys count to 999 over and over, and then rise from position 2^32 on.
__global__ void write_late_rise(u16* keys, u64 n) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += u64{gridDim.x} * blockDim.x) {
    keys[i] = static_cast<u16>(i < two_to_the_32 ? i % 1000 : 1000 + i - two_to_the_32);
  }
}

TEST(HugeCounts, SelectionsPastTwoToThe32) {
  constexpr u64 rising = 2000;
  constexpr u64 n = two_to_the_32 + rising;
  std::size_t available = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&available, &total));
  if (available < 3 * n) GTEST_SKIP() << "it needs 12 GiB of device memory";
  const device_array<u16> keys(n);
  hipLaunchKernelGGL(write_late_rise, 4096, 256, 0, nullptr, keys.data(), n);

  for (const u64 k : {100U, 2040U, 5000U}) {
    const device_array<u64> indices(k);
    require(top_k(keys.data(), nullptr, indices.data(), n, k));
    require(synchronize());
    std::vector<u64> expected(k);
    for (u64 i = 0; i < k; ++i) expected[i] = i < rising ? n - 1 - i : 999 + 1000 * (i - rising);
    EXPECT_TRUE(indices.read() == expected) << k;
  }

  const device_array<u64> index(1);
  require(select_nth(keys.data(), nullptr, index.data(), n, two_to_the_32 + 7));
  require(synchronize());
  EXPECT_EQ(index.read()[0], two_to_the_32 + 7);

  // As bfloat16, only the multiples of 1,000 before 2^32 are zero, and a p of 1 keeps every other weight.
  const device_array<u64> count(1);
  require(top_p(reinterpret_cast<const bfloat16*>(keys.data()), nullptr, index.data(), count.data(), n, 1));
  require(synchronize());
  EXPECT_EQ(count.read()[0], n - (two_to_the_32 + 999) / 1000);
  EXPECT_EQ(index.read()[0], two_to_the_32 / 1000 * 1000 + 1);
}

}  // namespace
}  // namespace wavesort::test
