// An array that takes 85% of the card, which only the sorts in little memory have room for.
#include <gtest/gtest.h>

#include <wavesort/device/low_memory_sort.hpp>
#include <wavesort/device/sort.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test::full_card {
namespace {

/// A key is a label above its position. So the labels are in stable order just when the whole keys rise.
constexpr unsigned position_bits = 40;

enum class labels : u8 { uniform, skewed, all_equal, falling };

__device__ u64 key_at(labels kind, u64 seed, u64 position) {
  const u64 noise = scramble(seed + position);
  u64 label = noise >> position_bits;
  if (kind == labels::skewed) label >>= noise % 24;
  if (kind == labels::all_equal) label = 7;
  if (kind == labels::falling) label = ~position >> 14;
  return label << position_bits | position;
}

__global__ void write_labelled_keys(u64* keys, u64 n, labels kind, u64 seed) {
  const u64 threads = u64{gridDim.x} * blockDim.x;
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += threads) keys[i] = key_at(kind, seed, i);
}

/// If each of the `n` keys is one of the input's and they rise strictly, they are the whole input in order.
__global__ void count_misplaced_keys(const u64* keys, u64 n, labels kind, u64 seed, unsigned long long* misplaced) {
  const u64 threads = u64{gridDim.x} * blockDim.x;
  unsigned long long own = 0;
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += threads) {
    const u64 position = keys[i] % (u64{1} << position_bits);
    if (position >= n || keys[i] != key_at(kind, seed, position) || (i != 0 && keys[i - 1] >= keys[i])) ++own;
  }
  if (own != 0) atomicAdd(misplaced, own);
}

TEST(FullCard, SortsKeysThatTake85PercentOfIt) {
  require(release_scratch());
  std::size_t available = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&available, &total));
  const u64 n = total / 100 * 85 / sizeof(u64);
  std::size_t scratch = 0;
  require(low_memory_sort_keys(static_cast<u64*>(nullptr), n, {.scratch_needed = &scratch}));
  if (const u64 needed = n * sizeof(u64) + scratch; needed + total / 200 > available) {
    GTEST_SKIP() << "it needs " << (needed >> 20) << " MiB of device memory, and " << (available >> 20) << " are free";
  }

  const device_array<u64> keys(n);
  const device_array<unsigned long long> misplaced(1);
  const u64 seed = random_source()();
  const auto expect_sorts = [&](labels kind, unsigned begin_bit) {
    misplaced.buffer().fill(std::byte{0});
    hipLaunchKernelGGL(write_labelled_keys, 2048, 256, 0, nullptr, keys.data(), n, kind, seed);
    require(low_memory_sort_keys(keys.data(), n, {.begin_bit = begin_bit}));
    hipLaunchKernelGGL(count_misplaced_keys, 2048, 256, 0, nullptr, keys.data(), n, kind, seed, misplaced.data());
    require(hipGetLastError());
    require(synchronize());
    EXPECT_EQ(misplaced.read()[0], 0U) << "of " << n << " keys, with labels of kind " << static_cast<int>(kind)
                                       << ", sorted from bit " << begin_bit;
  };
  expect_sorts(labels::uniform, 0);
  for (const labels kind : {labels::uniform, labels::skewed, labels::all_equal, labels::falling}) {
    expect_sorts(kind, position_bits);
  }

  EXPECT_EQ(sort_keys(keys.data(), keys.data(), n), hipErrorOutOfMemory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "low_memory_sort_keys", last_error_message());
  EXPECT_TRUE(keys.guards_intact());
}

}  // namespace
}  // namespace wavesort::test::full_card
