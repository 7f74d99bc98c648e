#include <wavesort/device/sort.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

template <class Config, unsigned DigitBits>
struct multi_level : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
  static constexpr unsigned digit_bits = DigitBits;
};

/// The width of a digit is no part of a kernel, so these are three sets of kernels.
const sorter_list& multi_level_sorters() {
  static const sorter_list list = [] {
    sorter_list all;
    [&]<unsigned... Bits>(std::integer_sequence<unsigned, Bits...>) {
      (radix_instance<multi_level<tiny_config, Bits>, std::int16_t, u32>::template add<sort_family::automatic>(
           all, ("i16_u32_by_" + std::to_string(Bits)).c_str()),
       ...);
    }(std::integer_sequence<unsigned, 1, 2, 3, 4, 5, 6, 7, 8>{});
    radix_instance<multi_level<tiny_config, 7>, double, payload<40, 8>>::add<sort_family::automatic>(all, "f64_wide");
    radix_instance<multi_level<default_config, 8>, u8>::add<sort_family::automatic>(all, "tuned_u8");
    return all;
  }();
  return list;
}

using MultiLevelSort = sorter_suite;
INSTANTIATE_TEST_SUITE_P(Each, MultiLevelSort, testing::ValuesIn(multi_level_sorters()),
                         testing::PrintToStringParamName());

TEST_P(MultiLevelSort, SortsOnBothSidesOfATile) {
  random_source random;
  for (const std::size_t n : {0U, 1U, 384U, 385U, 511U, 512U, 513U, 1025U}) {
    EXPECT_TRUE(sorts(GetParam(), with_random_options({.n = n}, GetParam(), random)));
  }
}

TEST_P(MultiLevelSort, SortsRandomCases) {
  random_source random(1);
  for (u64 trial = 0; trial < (on_cpu ? 4 : 20) * test_scale(); ++trial) {
    EXPECT_TRUE(sorts(GetParam(), random_case(GetParam(), on_cpu ? 3000 : 300'000, random)));
  }
}

// No pass, one pass and two: each ends on a different side, and some need a copy.
TEST_P(MultiLevelSort, LeavesTheResultInTheOutputAfterAnyNumberOfPasses) {
  for (const storage_plan storage : all_storage_plans) {
    for (const unsigned end_bit : {1U, 2U, 3U, 8U}) {
      EXPECT_TRUE(sorts(GetParam(), {.n = 600, .order = {.begin_bit = 1, .end_bit = end_bit}, .storage = storage}));
    }
  }
}

TEST(MultiLevel, SortsManyFullTiles) {
  EXPECT_TRUE(sorts(multi_level_sorters()[7], {.n = on_cpu ? 45'000U : 3'000'001U, .order = {.end_bit = 8}}));
  EXPECT_TRUE(sorts(multi_level_sorters().back(), {.n = on_cpu ? 150'000U : 5'000'001U}));
}

TEST(MultiLevel, NeedsNoCopyWithDoubleBuffers) {
  // Sixteen bits are two digits of eight, but three of six.
  sort_trial trial(multi_level_sorters()[5], {.n = 700, .storage = storage_plan::double_buffers});
  EXPECT_EQ(trial.debug_report().find("copy"), std::string::npos);
  EXPECT_TRUE(trial.swapped());
  EXPECT_TRUE(trial.is_sorted());
}

TEST(MultiLevel, ReplaysArgsortWithANewCountOnTheDevice) {
  constexpr std::size_t capacity = 3000;
  random_source random;
  const key_vector bits = make_keys(key_type_of<std::int16_t>(), distribution::uniform, capacity, random);
  const device_array<std::int16_t> keys(typed_keys<std::int16_t>(bits));
  const device_array<u32> indices(capacity);
  const device_array<int> count(1);
  using config = multi_level<tiny_config, 6>;
  const device_count shape{count.data(), capacity};
  const device_buffer scratch(argsort_scratch_bytes<std::int16_t, u32, config>(shape));
  captured_graph graph([&](hipStream_t stream) {
    return argsort<config>(keys.data(), indices.data(), shape,
                           {.stream = stream, .scratch = {scratch.data(), scratch.bytes()}});
  });
  for (const int live : {3000, 0, 257, -4, 1, 9999, 1500}) {
    count.buffer().write(&live);
    indices.buffer().fill();
    std::vector<u32> expected = indices.read();
    graph.replay();
    const auto n = static_cast<std::size_t>(std::clamp<int>(live, 0, capacity));
    const std::vector<std::size_t> order = stable_order(key_type_of<std::int16_t>(), std::span(bits).first(n));
    std::transform(order.begin(), order.end(), expected.begin(), [](std::size_t i) { return static_cast<u32>(i); });
    EXPECT_TRUE(indices.read() == expected) << live;
  }
}

#if defined(WAVESORT_EMULATOR)

TEST(MultiLevel, ReturnsEveryRuntimeErrorAndThenDoesNotSwap) {
  const detail::emulator::scoped_settings restore;
  sort_trial trial(multi_level_sorters()[5], {.n = 600, .storage = storage_plan::double_buffers});
  for (u64 k = 1;; ++k) {
    detail::emulator::fail_call(k, hipErrorLaunchFailure);
    const hipError_t error = trial.enqueue(hipStream_t{});
    if (detail::emulator::failure_pending()) break;
    EXPECT_EQ(error, hipErrorLaunchFailure) << k;
    EXPECT_FALSE(trial.swapped()) << k;
    static_cast<void>(hipGetLastError());
  }
  EXPECT_TRUE(trial.swapped());
}

#else

/// Key i is 255 - i % 256 among the last 512, and before that 7, so one digit has more than 2^32 items.
__global__ void make_lopsided_keys(u8* keys, u64 n) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += u64{gridDim.x} * blockDim.x) {
    keys[i] = i + 512 < n ? u8{7} : static_cast<u8>(~i);
  }
}

__global__ void count_misplaced_keys(const u8* keys, u64 n, u32* wrong) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += u64{gridDim.x} * blockDim.x) {
    const u64 expected = i < 14 ? i / 2 : i + 496 < n ? 7 : 255 - (n - 1 - i) / 2;
    if (keys[i] != expected) atomicAdd(wrong, 1U);
  }
}

TEST(MultiLevel, CountsPast32Bits) {
  constexpr u64 n = (u64{1} << 32) + 100'003;
  std::size_t free = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&free, &total));
  if (free < 4 * n) GTEST_SKIP() << "needs 16 GiB of device memory";
  const device_array<u8> keys(n);
  const device_array<u32> wrong(std::vector<u32>{0});
  hipLaunchKernelGGL(make_lopsided_keys, dim3(4096), dim3(256), 0, nullptr, keys.data(), n);
  require(sort_keys<multi_level<default_config, 8>>(keys.data(), keys.data(), n));
  hipLaunchKernelGGL(count_misplaced_keys, dim3(4096), dim3(256), 0, nullptr, keys.data(), n, wrong.data());
  require(hipDeviceSynchronize());
  EXPECT_EQ(wrong.read()[0], 0U);
}

#endif

}  // namespace
}  // namespace wavesort::test
