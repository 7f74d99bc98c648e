// Counts that are negative, wide or too large, and blocks of the wrong shape.
#include <array>
#include <numeric>
#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/odd_even_merge_sort.hpp>
#include <wavesort/block/radix_sort.hpp>

#include "unit/primitives/fixture.hpp"

namespace wavesort::test::misuse {
namespace {

/// Its low 32 bits are a small count.
constexpr i64 wide = (i64{1} << 32) + 2;

enum enumerated_count : u8 { thirty = 30 };

template <class Count>
__global__ void sort_first_keys(u32* keys, Count count) {
  __shared__ u32 shared[64];
  shared[threadIdx.x] = keys[threadIdx.x];
  block_bitonic_sort<u32, 64, 1>::sort_shared(shared, count);
  keys[threadIdx.x] = shared[threadIdx.x];
}

template <class Count>
void check_sort_shared(Count count, std::ptrdiff_t sorted) {
  std::vector<u32> expected = random_words(64);
  const device_array<u32> keys(expected);
  run_blocks(sort_first_keys<Count>, 1, dim3(64), keys.data(), count);
  std::sort(expected.begin(), expected.begin() + sorted);
  EXPECT_EQ(keys.read(), expected) << +count;
}

TEST(SortShared, TakesACountOfAnyType) {
  check_sort_shared(-1, 0);
  check_sort_shared(std::int8_t{-128}, 0);
  check_sort_shared(i64{40} - (i64{1} << 32), 0);
  check_sort_shared(i64{40}, 40);
  check_sort_shared(thirty, 30);
}

template <unsigned Items>
__global__ void sort_runs_of(u32* all, i64 length) {
  u32 keys[Items];
  for (unsigned i = 0; i < Items; ++i) keys[i] = all[threadIdx.x * Items + i];
  warp_bitonic_sort<u32, 8, Items>().sort_runs(keys, length);
  for (unsigned i = 0; i < Items; ++i) all[threadIdx.x * Items + i] = keys[i];
}

template <unsigned Items>
void check_run_lengths() {
  for (const i64 length : {i64{-1}, i64{0}, i64{1}, -wide, wide}) {
    std::vector<u32> expected = random_words(8 * Items);
    const device_array<u32> keys(expected);
    run_blocks(sort_runs_of<Items>, 1, dim3(8), keys.data(), length);
    if (length == wide) std::sort(expected.begin(), expected.end());
    EXPECT_EQ(keys.read(), expected) << length;
  }
}

TEST(WarpBitonicSort, ClampsTheLengthOfARun) {
  check_run_lengths<3>();
  check_run_lengths<4>();
}

/// Item i is i.
struct naturals {
  __device__ i64 operator[](std::ptrdiff_t i) const { return i; }
};

__global__ void merge_odd_counts(i64* out) {
  const naturals all;
  *out++ = merge_path(all, -1, all, 5, 3);
  *out++ = merge_path(all, 5, all, -1, 3U);
  *out++ = merge_path(all, 5U, all, 5U, -1);
  *out++ = merge_path(all, 5, all, 5, 99);
  *out++ = merge_path(all, std::int16_t{100}, all, wide, wide);
  *out++ = merge_path(all, wide, all, wide, 2 * wide - 4);
  const auto merge_two = [&](auto... bounds) {
    i64 merged[]{-7, -7};
    i64 sources[]{-7, -7};
    serial_merge(all, bounds..., merged, sources);
    *out++ = merged[0];
    *out++ = sources[1];
  };
  merge_two(0, -1, 4, 5);
  merge_two(9U, 3U, 4U, 5U);
  merge_two(-5, 1, wide, wide + 1);
}

TEST(MergePath, TakesCountsOfAnyTypeAndSign) {
  const std::vector<i64> expected{0, 3, 0, 5, 100, wide - 2, 4, -7, 4, -7, 0, wide};
  const device_array<i64> out(expected.size());
  run_blocks(merge_odd_counts, 1, dim3(1), out.data());
  EXPECT_EQ(out.read(), expected);
}

__global__ void count_held(unsigned* held, i64 valid) { atomicAdd(held, block_radix_rank<64, 3>::layout(valid).held); }

TEST(BlockRadixRank, ClampsAWideCount) {
  const device_array<unsigned> held(std::vector<unsigned>{0});
  run_blocks(count_held, 1, dim3(64), held.data(), wide);
  EXPECT_EQ(held.read()[0], 192U);
}

// A GPU does not check these.
#if defined(WAVESORT_EMULATOR)

void expect_failed_launch(const char* words) {
  EXPECT_EQ(hipDeviceSynchronize(), hipErrorLaunchFailure);
  (void)hipGetLastError();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, emulator::last_fault());
}

TEST(SortShared, ReportsACountThatNoSharedMemoryHolds) {
  const device_array<u32> keys(64);
  hipLaunchKernelGGL(sort_first_keys<unsigned>, dim3(1), dim3(64), 0, nullptr, keys.data(), ~0U);
  expect_failed_launch("sort_shared was given 4294967295 keys");
}

template <class Primitive>
__global__ void use_primitive() {
  __shared__ typename Primitive::storage shared;
  __shared__ u32 memory[256];
  u32 keys[2]{};
  Primitive primitive(shared);
  if constexpr (requires { primitive.sort(keys); }) {
    primitive.sort(keys);
  } else if constexpr (requires { primitive.inclusive(keys); }) {
    primitive.inclusive(keys);
  } else if constexpr (requires { primitive.blocked_to_striped(keys); }) {
    primitive.blocked_to_striped(keys);
  } else if constexpr (requires { Primitive::digits; }) {
    primitive.rank(keys, keys, [](u32 key) { return key; });
  } else {
    primitive.blocked(memory, keys);
  }
}

TEST(BlockPrimitives, ReportABlockOfTheWrongShape) {
  const std::array kernels{
      use_primitive<block_merge_sort<u32, 128, 2>>, use_primitive<block_bitonic_sort<u32, 128, 2>>,
      use_primitive<block_radix_sort<u32, 128, 2>>, use_primitive<block_odd_even_merge_sort<u32, 128, 2>>,
      use_primitive<block_scan<u32, 128>>,          use_primitive<block_radix_rank<128, 2>>,
      use_primitive<block_exchange<u32, 128, 2>>,   use_primitive<block_load<u32, 128, 2>>,
      use_primitive<block_store<u32, 128, 2>>};
  for (const auto kernel : kernels) {
    for (const auto& [block, words] :
         {std::pair{dim3(1024), "for (128,1,1) threads was called in a block of (1024,1,1)"},
          std::pair{dim3(64), "of (64,1,1)"}, std::pair{dim3(128, 2), "of (128,2,1)"}}) {
      hipLaunchKernelGGL(kernel, dim3(2), block, 0, nullptr);
      expect_failed_launch(words);
    }
    run_blocks(kernel, 1, dim3(128));
  }
}

#endif

}  // namespace
}  // namespace wavesort::test::misuse
