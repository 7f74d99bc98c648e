// Keys and values of 8 bytes each, which travel between passes as one item, in both forms of the pass.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>
#include <wavesort/device/sort.hpp>

#include "support/device.hpp"
#include "support/keys.hpp"

namespace wavesort::test::paired {

/// Its code is behind a pointer, so `encode` faults on any bits that are not one of the caller's keys.
struct indirect_key {
  const u32* code;
};

/// Every tile but an array's last has 4 items a thread.
struct plain : default_config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_onesweep;
  static constexpr tile_shape tile{192, 4};
  static constexpr tile_shape on_chip{64, 2};
};
struct pipelined : plain {};

}  // namespace wavesort::test::paired

template <>
struct wavesort::key_traits<wavesort::test::paired::indirect_key> {
  __host__ __device__ static std::uint32_t encode(const test::paired::indirect_key& key) { return *key.code; }
};

template <>
inline constexpr bool wavesort::detail::pipelines_tile<wavesort::test::paired::pipelined> = true;

namespace wavesort::test::paired {
namespace {

/// The arrays begin half a pair off a pair's alignment.
template <class Config>
void expect_sorts_in_place(std::size_t n) {
  SCOPED_TRACE(testing::Message() << n << " items");
  random_source random(n);
  const std::vector<u32> codes = make_keys<u32>(distribution::zipf, n, random);
  const device_array<u32> device_codes(codes);
  std::vector<u64> order(n);
  std::iota(order.begin(), order.end(), u64{0});
  const auto keys_in_order = [&] {
    std::vector<const u32*> keys(n);
    std::transform(order.begin(), order.end(), keys.begin(), [&](u64 i) { return device_codes.data() + i; });
    return keys;
  };
  const device_buffer keys(n * sizeof(indirect_key), sizeof(indirect_key));
  const device_buffer values(n * sizeof(u64), sizeof(u64));
  keys.write(keys_in_order().data());
  values.write(order.data());

  submit(submission::direct, [&](hipStream_t stream) {
    auto* const typed_keys = reinterpret_cast<indirect_key*>(keys.data());
    auto* const typed_values = reinterpret_cast<u64*>(values.data());
    return sort_pairs<Config>(typed_keys, typed_keys, typed_values, typed_values, n, {.stream = stream});
  });

  std::stable_sort(order.begin(), order.end(), [&](u64 a, u64 b) { return codes[a] < codes[b]; });
  std::vector<const u32*> sorted_keys(n);
  std::vector<u64> sorted_values(n);
  keys.read(sorted_keys.data());
  values.read(sorted_values.data());
  EXPECT_TRUE(sorted_keys == keys_in_order());
  EXPECT_TRUE(sorted_values == order);
  EXPECT_TRUE(keys.guards_intact() && values.guards_intact());
}

/// The pairs fill a whole number of tiles in each of the two arrays, or just miss that.
template <class Config>
void expect_sorts_round_whole_tiles() {
  constexpr std::size_t tile = detail::capacity_of(Config::tile);
  for (const std::size_t n : {2 * tile - 1, 2 * tile, 2 * tile + 1, 4 * tile + 1, 7 * tile + 300})
    expect_sorts_in_place<Config>(n);
}

TEST(PairedItems, StayInBoundsAndEncodeNoPaddingInThePlainPass) { expect_sorts_round_whole_tiles<plain>(); }
TEST(PairedItems, StayInBoundsAndEncodeNoPaddingInThePipelinedPass) { expect_sorts_round_whole_tiles<pipelined>(); }

}  // namespace
}  // namespace wavesort::test::paired
