// The peers' block sorts need room for a tile of keys and for a tile of values. Whenever each fits a `__shared__`
// variable, so must ours.
#include <gtest/gtest.h>

#include <algorithm>
#include <wavesort/cub_api.hpp>

#include "support/fields.hpp"
#include "unit/primitives/fixture.hpp"

namespace wavesort::test::block_storage {
namespace {

template <unsigned Words>
struct record {
  int words[Words];

  bool operator==(const record&) const = default;
};

/// With as many items a thread as fit.
template <class Key, class Value, unsigned Threads>
constexpr bool fullest_tile_fits() {
  constexpr std::size_t most =
      std::min(shared_variable_bytes / std::max(sizeof(Key), sizeof(Value)), std::size_t{65'535});
  constexpr auto items = static_cast<unsigned>(most / Threads);
  static_assert(sizeof(typename cub_api::BlockRadixSort<Key, Threads, items, Value>::TempStorage) <=
                shared_variable_bytes);
  static_assert(sizeof(typename cub_api::BlockMergeSort<Key, Threads, items, Value>::TempStorage) <=
                shared_variable_bytes);
  return true;
}

template <class Key, class... Values>
constexpr bool fits_with = ((fullest_tile_fits<Key, Values, 128>() && fullest_tile_fits<Key, Values, 768>() &&
                             fullest_tile_fits<Key, Values, 1023>() && fullest_tile_fits<Key, Values, 1024>()) &&
                            ...);

template <class... Keys>
constexpr bool all_fit = (fits_with<Keys, cub_api::NullType, int, i64, record<3>, record<8>> && ...);

static_assert(all_fit<u8, short, int, double, trade, record<3>, record<4>>);

// A tile that needs dynamic shared memory anyway keeps its padding, and so does one with room for it.
static_assert(sizeof(cub_api::BlockRadixSort<int, 1024, 32>::TempStorage) > 1024 * 32 * sizeof(int));
static_assert(sizeof(cub_api::BlockMergeSort<int, 1024, 8>::TempStorage) > 1024 * 8 * sizeof(int) + 1000);

/// Its code has 16 bytes, and it travels with its value. So both are wider than the room that an item has.
using wide_key = record<3>;
constexpr unsigned wide_threads = 1024;

struct by_second_and_first {
  __host__ __device__ two_fields<int&, int&> operator()(wide_key& key) const { return {key.words[1], key.words[0]}; }
};

template <unsigned Items>
__global__ void __launch_bounds__(wide_threads) sort_wide(wide_key* all_keys, u64* all_values) {
  wide_key keys[Items];
  u64 values[Items];
  for (unsigned i = 0; i < Items; ++i) {
    keys[i] = all_keys[threadIdx.x * Items + i];
    values[i] = all_values[threadIdx.x * Items + i];
  }
  cub_api::BlockRadixSort<wide_key, wide_threads, Items, u64>().SortBlockedToStriped(keys, values,
                                                                                     by_second_and_first{});
  for (unsigned i = 0; i < Items; ++i) {
    all_keys[i * wide_threads + threadIdx.x] = keys[i];
    all_values[i * wide_threads + threadIdx.x] = values[i];
  }
}

TEST(CubBlockStorage, SortsAFullTileOfStructs) {
  constexpr auto items = static_cast<unsigned>(shared_variable_bytes / sizeof(wide_key) / wide_threads);
  random_source random;
  std::vector<wide_key> before(wide_threads * items);
  std::vector<u64> positions(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    before[i] = {
        {static_cast<int>(random.below(50)), static_cast<int>(random.below(50)) - 25, static_cast<int>(random())}};
    positions[i] = i << 40 | i;
  }
  const device_array<wide_key> keys(before);
  const device_array<u64> values(positions);
  run_blocks(sort_wide<items>, 1, dim3(wide_threads), keys.data(), values.data());

  const auto key_of = [&](u64 position) { return before[position >> 40]; };
  std::stable_sort(positions.begin(), positions.end(), [&](u64 a, u64 b) {
    return std::pair(key_of(a).words[1], key_of(a).words[0]) < std::pair(key_of(b).words[1], key_of(b).words[0]);
  });
  std::vector<wide_key> expected(before.size());
  std::transform(positions.begin(), positions.end(), expected.begin(), key_of);
  EXPECT_TRUE(keys.read() == expected);
  EXPECT_TRUE(values.read() == positions);
}

}  // namespace
}  // namespace wavesort::test::block_storage
