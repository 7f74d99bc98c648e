// The pipelined pass as AMD machine code. No AMD table chooses it, so only this checks that it keeps the rules for AMD.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>
#include <wavesort/device/sort.hpp>

#include "support/device.hpp"
#include "support/keys.hpp"

#if defined(WAVESORT_INTERPRETER)
#include <interpreter/control.hpp>
#endif

namespace wavesort::test::handover {

/// Three groups of rankers, so that one both waits for its turn and passes it on.
template <radix_algorithm Algorithm>
struct pipelined : default_config {
  static constexpr radix_algorithm algorithm = Algorithm;
  static constexpr tile_shape tile{192, 4};
  static constexpr tile_shape on_chip{128, 3};
};

}  // namespace wavesort::test::handover

template <wavesort::radix_algorithm Algorithm>
inline constexpr bool wavesort::detail::pipelines_tile<wavesort::test::handover::pipelined<Algorithm>> = true;

namespace wavesort::test::handover {
namespace {

template <radix_algorithm Algorithm>
void expect_pipelined_sort(distribution kind) {
  constexpr std::size_t n = 50'001;
  SCOPED_TRACE(name_of(kind));
  random_source random;
  const std::vector<u32> keys = make_keys<u32>(kind, n, random);
  std::vector<u32> order(n);
  std::iota(order.begin(), order.end(), 0U);
  const device_array<u32> device_keys(keys);
  const device_array<u32> values(order);
  submit(submission::direct, [&](hipStream_t stream) {
    return sort_pairs<pipelined<Algorithm>>(device_keys.data(), device_keys.data(), values.data(), values.data(), n,
                                            {.stream = stream});
  });

  std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return keys[a] < keys[b]; });
  std::vector<u32> sorted(n);
  std::transform(order.begin(), order.end(), sorted.begin(), [&](u32 source) { return keys[source]; });
  EXPECT_TRUE(device_keys.read() == sorted);
  EXPECT_TRUE(values.read() == order);
}

/// On the interpreter, `body` runs with one resident block, and with a few and many that each take several tiles.
template <class Body>
void with_each_residency(Body body) {
#if defined(WAVESORT_INTERPRETER)
  const interpreter::settings usual = interpreter::current_settings();
  for (const unsigned blocks : {1U, 3U, 16U}) {
    SCOPED_TRACE(testing::Message() << blocks << " resident blocks");
    interpreter::current_settings() = {.stale_caches = true, .resident_blocks = blocks, .finds_races = true};
    body();
  }
  interpreter::current_settings() = usual;
#else
  body();
#endif
}

// Four passes use each side twice, so a block can meet its own stale lines of the pairs.
TEST(PipelinedPass, HandsPairsFromPassToPass) {
  with_each_residency([] {
    expect_pipelined_sort<radix_algorithm::lsd_onesweep>(distribution::uniform);
    expect_pipelined_sort<radix_algorithm::lsd_onesweep>(distribution::sorted_tail);
  });
}

TEST(PipelinedPass, SplitsLargeRanges) {
  with_each_residency([] { expect_pipelined_sort<radix_algorithm::msb>(distribution::heavy_buckets); });
}

}  // namespace
}  // namespace wavesort::test::handover
