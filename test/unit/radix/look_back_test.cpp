// The look-back by itself, where tiles can claim more items than the emulator could sort.
#include <gtest/gtest.h>

#include <wavesort/radix/pass/look_back.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {
namespace {

using detail::radix;

constexpr u32 claiming_tiles = 23;
/// Two tiles make a chain, and all but fill the 30 bits of its count.
constexpr unsigned claiming_chain_shift = 1;
constexpr u32 claim = (1U << 29) - 1;

/// One thread a digit takes the tiles in order, so it never waits.
__global__ void resolve_claims(detail::look_back_state state, const u64* starts, u64* places) {
  for (u32 tile = 0; tile < claiming_tiles; ++tile) state.clear<radix>(tile, tile);
  for (u32 tile = 0; tile < claiming_tiles; ++tile) {
    const detail::look_back offsets(state, tile, tile, tile + 1 == claiming_tiles, 0, starts);
    offsets.announce(threadIdx.x, claim - threadIdx.x);
    places[tile * radix + threadIdx.x] = offsets.resolve(threadIdx.x, claim - threadIdx.x);
  }
}

TEST(LookBack, CarriesMoreThan32BitsFromChainToChain) {
  std::vector<u64> tagged(radix);
  for (u64 digit = 0; digit < radix; ++digit) tagged[digit] = digit << 30 | detail::look_back_state::final_tag;
  const device_array<u64> starts(tagged);
  const device_array<u32> status(claiming_tiles * radix);
  const device_array<u64> bases(((claiming_tiles >> claiming_chain_shift) + 1) * radix);
  const device_array<u64> places(claiming_tiles * radix);
  const detail::look_back_state state{status.data(), bases.data(), claiming_chain_shift};
  hipLaunchKernelGGL(resolve_claims, dim3(1), dim3(radix), 0, nullptr, state, starts.data(), places.data());
  require(hipGetLastError());

  const std::vector<u64> found = places.read();
  for (u64 tile = 0; tile < claiming_tiles; ++tile) {
    for (u64 digit = 0; digit < radix; ++digit) {
      ASSERT_EQ(found[tile * radix + digit], (digit << 30) + tile * (claim - digit)) << "tile " << tile;
    }
  }
  EXPECT_TRUE(status.guards_intact() && bases.guards_intact());
}

}  // namespace
}  // namespace wavesort::test
