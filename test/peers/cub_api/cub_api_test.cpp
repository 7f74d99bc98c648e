// A program for CUB moves to wavesort by one namespace alias. On NVIDIA it runs both ways.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <wavesort/cub_api.hpp>

#if defined(__CUDACC__)
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda/std/tuple>
#endif

#include "support/device.hpp"
#include "support/fields.hpp"
#include "support/random.hpp"

namespace cub_api_test {
namespace {

namespace test = wavesort::test;
using test::trade;
using u32 = std::uint32_t;

constexpr int threads = 64;
constexpr int items = 3;
constexpr int tile = threads * items;
constexpr int n = 9000;

struct by_day_and_price {
#if defined(__CUDACC__)
  __host__ __device__ cuda::std::tuple<std::int16_t&, float&> operator()(trade& key) const {
#else
  __host__ __device__ test::two_fields<std::int16_t&, float&> operator()(trade& key) const {
#endif
      return {
        key.day,
        key.price
      };
}
};  // namespace

struct by_low_byte_falling {
  __host__ __device__ bool operator()(u32 a, u32 b) const { return a % 256 > b % 256; }
};

/// What a call should do. The items from the last of `cuts` on are not looked at.
struct outcome {
  bool descending = false;
  int begin_bit = 0;
  int end_bit = 48;
  std::vector<int> cuts{0, n};
  bool striped = false;
};

u32 make_key(u32 /*type*/, std::uint64_t bits) { return static_cast<u32>(bits) & 0xf0f0'0f3f; }
trade make_key(trade /*type*/, std::uint64_t bits) {
  return {static_cast<float>(bits % 90) - 40.5F, static_cast<std::int16_t>(static_cast<int>(bits >> 8 & 7) - 4),
          static_cast<std::uint16_t>(bits >> 16)};
}

std::uint64_t code_of(u32 key) { return key; }
std::uint64_t code_of(const trade& key) {
  const auto price = std::bit_cast<u32>(key.price);
  return static_cast<std::uint64_t>(key.day + 0x8000) << 32 | (key.price < 0 ? ~price : price | 1U << 31);
}

using results = std::map<std::string, test::byte_vector>;

/// Two arrays of keys and two of values. The values are positions.
template <class Key>
class arrays {
 public:
  arrays() {
    test::random_source random;
    for (u32 i = 0; i < n; ++i) before_[i] = make_key(Key{}, random());
    for (u32 i = 0; i < n; ++i) positions_[i] = i;
    keys[0].buffer().write(before_.data());
    values[0].buffer().write(positions_.data());
  }

  /// Checks the arrays numbered `side`, and returns their bytes. `pairs` says whether the values should have followed.
  [[nodiscard]] test::byte_vector checked(const outcome& wanted, int side, bool pairs) const {
    const auto bits_of = [&](u32 position) {
      const std::uint64_t code = code_of(before_[position]);
      return ((wanted.descending ? ~code : code) & ((std::uint64_t{1} << wanted.end_bit) - 1)) >> wanted.begin_bit;
    };
    std::vector<u32> order = positions_;
    for (std::size_t i = 1; i < wanted.cuts.size(); ++i) {
      std::stable_sort(order.begin() + wanted.cuts[i - 1], order.begin() + wanted.cuts[i],
                       [&](u32 a, u32 b) { return bits_of(a) < bits_of(b); });
    }
    const std::vector<Key> found_keys = keys[side].read();
    const std::vector<u32> found_values = values[side].read();
    const auto count = static_cast<std::size_t>(wanted.cuts.back());
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const u32 source = order[wanted.striped ? i % items * threads + i / items : i];
      wrong += found_keys[i] == before_[source] && (!pairs || found_values[i] == source) ? 0U : 1U;
    }
    EXPECT_EQ(wrong, 0U);
    test::byte_vector bytes = keys[side].buffer().read();
    bytes.resize(count * sizeof(Key));
    const auto* const value_bytes = reinterpret_cast<const std::byte*>(found_values.data());
    if (pairs) bytes.insert(bytes.end(), value_bytes, value_bytes + count * sizeof(u32));
    return bytes;
  }

  test::device_array<Key> keys[2]{test::device_array<Key>(n), test::device_array<Key>(n)};
  test::device_array<u32> values[2]{test::device_array<u32>(n), test::device_array<u32>(n)};

 private:
  std::vector<Key> before_ = std::vector<Key>(n);
  std::vector<u32> positions_ = std::vector<u32>(n);
};

namespace with_wavesort {
namespace library = wavesort::cub_api;
#include "peers/cub_api/every_sort.inc"
}  // namespace with_wavesort

TEST(CubApi, DoesWhatEachNameSays) { EXPECT_EQ(with_wavesort::every_sort().size(), 75U); }

TEST(CubApi, RefusesANegativeEndBit) {
  std::size_t bytes = 0;
  EXPECT_EQ(wavesort::cub_api::DeviceRadixSort::SortKeys<u32>(nullptr, bytes, nullptr, nullptr, n, 0, -1),
            hipErrorInvalidValue);
}

// docs/migrating.md sets these beside the peers' sizes.
TEST(CubApi, AsksForTheScratchThatTheManualGives) {
  namespace ours = wavesort::cub_api;
  constexpr int million = 1'000'000;
  u32* const array = nullptr;
  const int* const offsets = nullptr;
  ours::DoubleBuffer<u32> both;
  std::size_t bytes = 0;
  const auto expect_about = [&](double stated, hipError_t error) {
    test::require(error);
    EXPECT_LE(static_cast<double>(bytes), 1.05 * stated);
#if defined(__CUDACC__)  // the manual's figures are NVIDIA's, which are the largest
    EXPECT_GE(static_cast<double>(bytes), 0.95 * stated);
#endif
  };
  expect_about(9'832'448, ours::DeviceRadixSort::SortPairs(nullptr, bytes, array, array, array, array, million));
  expect_about(1'832'448, ours::DeviceRadixSort::SortPairs(nullptr, bytes, both, both, million));
  expect_about(83'111'424, ours::DeviceRadixSort::SortPairs(nullptr, bytes, both, both, 100 * million));
  expect_about(1'794'048,
               ours::DeviceSegmentedSort::SortPairs(nullptr, bytes, both, both, million, 1000, offsets, offsets));
  expect_about(17'152, ours::DeviceScan::InclusiveSum(nullptr, bytes, array, million));
}

#if defined(__CUDACC__)
namespace with_cub {
namespace library = ::cub;
#include "peers/cub_api/every_sort.inc"
}  // namespace with_cub

TEST(CubApi, AgreesWithCub) {
  const results ours = with_wavesort::every_sort();
  for (const auto& [name, expected] : with_cub::every_sort()) EXPECT_TRUE(ours.at(name) == expected) << name;
}

TEST(CubApi, TakesCubsOwnDoubleBuffer) {
  const arrays<u32> data;
  ::cub::DoubleBuffer<u32> keys(data.keys[0].data(), data.keys[1].data());
  ::cub::DoubleBuffer<u32> values(data.values[0].data(), data.values[1].data());
  test::submit_with_scratch(test::submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return wavesort::cub_api::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, n, 0, 24, stream);
  });
  EXPECT_EQ(keys.selector, 1);
  EXPECT_FALSE(data.checked({.end_bit = 24}, keys.selector, true).empty());
}
#endif

}  // namespace cub_api_test
}  // namespace cub_api_test
