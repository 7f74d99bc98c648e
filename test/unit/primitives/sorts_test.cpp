// Every warp and block sort, through the calling convention that they share.
#include <utility>
#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/odd_even_merge_sort.hpp>
#include <wavesort/block/radix_sort.hpp>

#include "support/keys.hpp"
#include "unit/primitives/fixture.hpp"

namespace wavesort::test::block_sorts {
namespace {

/// A key or a value with no default constructor, as a user's may be.
template <class Word>
struct boxed {
  Word word;

  __host__ __device__ explicit boxed(u64 bits) : word(static_cast<Word>(bits)) {}
  __host__ __device__ explicit operator u64() const { return word; }
};

/// A key whose `<` is the user's, and so is not trusted.
struct ordered_box {
  u32 word;

  __host__ __device__ bool operator<(const ordered_box& other) const { return word < other.word; }
};

/// What a tile holds past its valid count.
constexpr u32 poison = 0x5151'5151;

/// Descending, with many ties between keys that differ. Raises a flag if it is shown an item that is not valid.
struct watchful_order {
  u32* saw_poison;

  template <class Key>
  __device__ bool operator()(const Key& a, const Key& b) const {
    if (static_cast<u64>(a) == poison || static_cast<u64>(b) == poison) *saw_poison = 1;
    return static_cast<u64>(a) / 4 > static_cast<u64>(b) / 4;
  }
};

enum class order_kind : u8 { natural, watchful, radix };

/// One instance of a sort, and the overload that is called.
struct form {
  bool stable = false;
  bool pairs = true;
  bool counted = true;
  order_kind order = order_kind::watchful;
  bool striped = false;
  bool own_storage = false;
  unsigned groups = 1;  ///< sorts in a block
};

struct tile_case {
  int valid;
  radix_order order;
};

struct tiles {
  u64* keys;
  u32* values;
  const tile_case* cases;
  u32* saw_poison;
};

template <class Test, class Sort, class... Arrays>
__device__ void call_sort(Sort sort, [[maybe_unused]] const tile_case& tile, [[maybe_unused]] u32* saw_poison,
                          Arrays&... arrays) {
  const auto with = [&](auto... rest) {
    if constexpr (Test::how.striped) {
      sort.sort_to_striped(arrays..., rest...);
    } else {
      sort.sort(arrays..., rest...);
    }
  };
  const auto with_order = [&](auto... valid) {
    if constexpr (Test::how.order == order_kind::natural) with(valid...);
    if constexpr (Test::how.order == order_kind::watchful) with(valid..., watchful_order{saw_poison});
    if constexpr (Test::how.order == order_kind::radix) with(valid..., tile.order);
  };
  if constexpr (Test::how.counted) {
    with_order(tile.valid);
  } else {
    with_order();
  }
}

template <class Test, std::size_t... I>
__device__ void sort_own_tile(const tiles& data, std::index_sequence<I...> /*items*/) {
  using sort = typename Test::sort;
  constexpr unsigned threads = sort::capacity / sizeof...(I);
  constexpr unsigned groups = Test::how.groups;
  const unsigned tile = blockIdx.x * groups + thread_in_block() / threads;
  const std::size_t first = tile * sort::capacity + thread_in_block() % threads * sizeof...(I);
  typename Test::key keys[]{detail::copy_bits<typename Test::key>(data.keys[first + I])...};
  [[maybe_unused]] typename Test::value values[]{typename Test::value(data.values[first + I])...};
  const auto make_sort = [] {
    if constexpr (Test::how.own_storage) {
      return sort();
    } else {
      __shared__ typename sort::storage shared;
      return sort(shared);
    }
  };
  if constexpr (Test::how.pairs) {
    call_sort<Test>(make_sort(), data.cases[tile], data.saw_poison, keys, values);
  } else {
    call_sort<Test>(make_sort(), data.cases[tile], data.saw_poison, keys);
  }
  for (std::size_t i = 0; i < sizeof...(I); ++i) {
    data.keys[first + i] = detail::copy_bits<u64>(keys[i]);
    data.values[first + i] = static_cast<u32>(static_cast<u64>(values[i]));
  }
}

template <class Test>
__global__ void __launch_bounds__(Test::sort::capacity / Test::items * Test::how.groups) sort_tiles(tiles data) {
  sort_own_tile<Test>(data, std::make_index_sequence<Test::items>{});
}

/// A test's instance with its types erased, so that the checks are compiled once.
struct instance {
  void (*kernel)(tiles);
  dim3 block;
  unsigned items;
  key_type key;
  form how;

  [[nodiscard]] unsigned threads() const { return block.x * block.y * block.z / how.groups; }
  [[nodiscard]] unsigned capacity() const { return threads() * items; }
};

/// Compares one sorted tile with `std::stable_sort` of `before`. Values started as the keys' positions.
testing::AssertionResult is_sorted(const instance& sort, const tile_case& tile, const u64* before, const u64* keys,
                                   const u32* values) {
  const unsigned count = clamped(tile.valid, sort.capacity());
  const u64 tie = sort.how.order == order_kind::watchful ? 4 : 1;
  key_vector compared(before, before + count);
  for (u128& key : compared) key /= tie;
  const std::vector<std::size_t> order = stable_order(sort.key, compared, tile.order);
  std::vector<bool> seen(count);
  for (unsigned slot = 0; slot < sort.capacity(); ++slot) {
    const unsigned at = sort.how.striped ? slot % sort.items * sort.threads() + slot / sort.items : slot;
    bool right = false;
    if (at >= count) {
      right = keys[slot] == before[slot] && values[slot] == slot;
    } else if (sort.how.stable || !sort.how.pairs) {
      right = keys[slot] == before[order[at]] && (!sort.how.pairs || values[slot] == order[at]);
    } else if (values[slot] < count && !seen[values[slot]]) {
      seen[values[slot]] = true;
      right = keys[slot] == before[values[slot]] && keys[slot] / tie == before[order[at]] / tie;
    }
    if (!right) {
      return testing::AssertionFailure() << "position " << at << " of " << count << " holds " << keys[slot] << ", "
                                         << values[slot];
    }
  }
  return testing::AssertionSuccess();
}

radix_order draw_order(const instance& sort, random_source& random) {
  if (sort.how.order != order_kind::radix) return {.descending = sort.how.order == order_kind::watchful};
  radix_order order{.descending = random.one_in(2), .nans = static_cast<nan_order>(random.below(3))};
  if (random.one_in(2)) {
    order.begin_bit = static_cast<unsigned>(random.below(sort.key.bits + 1));
    order.end_bit = sort.key.bits - static_cast<unsigned>(random.length_up_to(sort.key.bits - order.begin_bit));
  }
  return order;
}

/// Every distribution in a whole tile, and every valid count with two of them.
void check(const instance& sort) {
  random_source random(sort.capacity());
  std::vector<tile_case> cases;
  std::vector<u64> before;
  std::vector<u32> positions;
  const auto add_keys = [&](const key_vector& keys, int valid) {
    cases.push_back({valid, draw_order(sort, random)});
    for (unsigned i = 0; i < sort.capacity(); ++i) {
      const u64 key = keys[i] == poison ? 0 : static_cast<u64>(keys[i]);
      before.push_back(i < clamped(valid, sort.capacity()) ? key : poison & (~u64{0} >> (64 - 8 * sort.key.bytes)));
      positions.push_back(i);
    }
  };
  const auto add_tile = [&](distribution kind, int valid) {
    add_keys(make_keys(sort.key, kind, sort.capacity(), random), valid);
  };
  const auto whole = static_cast<int>(sort.capacity());
  // Keys that share their leading bits, reversed and none next to another. The radix sort does not foresee such a run,
  // and settles a short one but gives up on a long one.
  for (const unsigned run : {8U, 16U, 60U, 60U}) {
    key_vector keys = make_keys(sort.key, distribution::uniform, sort.capacity(), random);
    for (unsigned i = 1; i < run && 2 * i < sort.capacity(); ++i) keys[2 * i] = keys[0] >> 6 << 6 | (run - i);
    add_keys(keys, whole);
  }
  for (const distribution kind : all_distributions) add_tile(kind, whole);
  for (const int valid : valid_counts(sort.threads(), sort.items)) {
    if (!sort.how.counted) break;
    add_tile(distribution::uniform, valid);
    add_tile(random.pick(all_distributions), valid);
  }
  while (cases.size() % sort.how.groups != 0) add_tile(distribution::uniform, whole);

  const device_array<u64> keys(before);
  const device_array<u32> values(positions);
  const device_array<tile_case> device_cases(cases);
  const device_array<u32> saw_poison(std::vector<u32>{0});
  run_blocks(sort.kernel, cases.size() / sort.how.groups, sort.block,
             {keys.data(), values.data(), device_cases.data(), saw_poison.data()});
  EXPECT_EQ(saw_poison.read()[0], 0U) << "the comparator saw an item past the valid count";
  const std::vector<u64> sorted_keys = keys.read();
  const std::vector<u32> sorted_values = values.read();
  for (std::size_t tile = 0; tile < cases.size(); ++tile) {
    const std::size_t first = tile * sort.capacity();
    ASSERT_TRUE(is_sorted(sort, cases[tile], &before[first], &sorted_keys[first], &sorted_values[first]))
        << "tile " << tile;
  }
}

template <class Sort, class Key, unsigned Items, class Value, class Form>
struct test_of {
  using sort = Sort;
  using key = Key;
  using value = Value;
  static constexpr unsigned items = Items;
  static constexpr form how = Form::how;
};

template <template <class, unsigned, unsigned, class, unsigned, unsigned> class Sort, class Form, class Key, unsigned X,
          unsigned Items, class Value = u32, unsigned Y = 1, unsigned Z = 1>
void check_block() {
  using sort = Sort<Key, X, Items, std::conditional_t<Form::how.pairs, Value, void>, Y, Z>;
  check({sort_tiles<test_of<sort, Key, Items, Value, Form>>, dim3(X, Y, Z), Items, key_type_of<Key>(), Form::how});
}

struct unstable_pairs {
  static constexpr form how{};
};
struct stable_pairs {
  static constexpr form how{.stable = true};
};
struct whole_keys {
  static constexpr form how{.pairs = false, .counted = false, .order = order_kind::natural};
};
struct counted_keys {
  static constexpr form how{.pairs = false, .order = order_kind::natural};
};
struct keys_in_own_storage {
  static constexpr form how{.stable = true, .pairs = false, .counted = false, .own_storage = true};
};
struct radix_pairs {
  static constexpr form how{.stable = true, .order = order_kind::radix};
};
struct striped_radix_pairs {
  static constexpr form how{.stable = true, .order = order_kind::radix, .striped = true};
};

TEST(BlockBitonicSort, SortsPairsInAnOddBlock) {
  check_block<block_bitonic_sort, unstable_pairs, boxed<u32>, 7, 3, boxed<u64>, 5, 5>();
}
TEST(BlockBitonicSort, SortsWholeTiles) {
  check_block<block_bitonic_sort, whole_keys, int, 128, 2>();
  check_block<block_bitonic_sort, whole_keys, ordered_box, 128, 4>();
  check_block<block_bitonic_sort, whole_keys, int, 21, 1>();
}

TEST(BlockOddEvenMergeSort, SortsPairsInAnOddBlock) {
  check_block<block_odd_even_merge_sort, unstable_pairs, boxed<u32>, 7, 3, boxed<u64>, 5, 5>();
}
TEST(BlockOddEvenMergeSort, SortsWholeTiles) {
  check_block<block_odd_even_merge_sort, whole_keys, int, 128, 6>();
  check_block<block_odd_even_merge_sort, whole_keys, int, 21, 1>();
}

TEST(BlockMergeSort, IsStableInAnOddBlock) {
  check_block<block_merge_sort, stable_pairs, boxed<u32>, 7, 3, boxed<u64>, 5, 5>();
}
TEST(BlockMergeSort, IsStableWithValuesAsWideAsKeys) { check_block<block_merge_sort, stable_pairs, u32, 256, 4>(); }
TEST(BlockMergeSort, IsStableInItsOwnStorage) { check_block<block_merge_sort, keys_in_own_storage, u64, 200, 1>(); }
TEST(BlockMergeSort, SortsIntegers) {
  check_block<block_merge_sort, counted_keys, std::int16_t, 96, 8>();
  check_block<block_merge_sort, whole_keys, int, 1, 5>();
}

TEST(BlockRadixSort, IsStableInAnOddBlock) {
  check_block<block_radix_sort, radix_pairs, float, 7, 3, boxed<u64>, 5, 3>();
}
TEST(BlockRadixSort, SortsToStriped) { check_block<block_radix_sort, striped_radix_pairs, i64, 70, 2>(); }
TEST(BlockRadixSort, SortsAUsersKeyInALargeBlock) { check_block<block_radix_sort, radix_pairs, grid_cell, 520, 1>(); }
TEST(BlockRadixSort, SortsWholeTiles) { check_block<block_radix_sort, whole_keys, u32, 64, 8>(); }

// These tiles fill a `__shared__` variable, so a kernel with one word more does not compile. Without optimisation,
// hipcc 5.2 gives each kernel the shared variables of all the file's functions.
#if !defined(__HIPCC__) || defined(__OPTIMIZE__) || __clang_major__ >= 19
constexpr unsigned filling_threads = shared_variable_bytes / 64;

/// A value of 128 bytes, whose two ends must arrive together.
struct bulky {
  u64 words[16]{};

  __host__ __device__ explicit bulky(u64 bits) { words[0] = words[15] = bits; }
  __host__ __device__ explicit operator u64() const { return words[0] == words[15] ? words[0] : ~u64{0}; }
};

TEST(BlockRadixSort, FillsSharedMemory) {
  check_block<block_radix_sort, radix_pairs, int, filling_threads, 8, boxed<u64>>();
}
TEST(BlockRadixSort, FillsSharedMemoryWithTwoItemsAThread) {
  check_block<block_radix_sort, striped_radix_pairs, u32, filling_threads / 4, 2, bulky>();
}
TEST(BlockMergeSort, FillsSharedMemory) {
  check_block<block_merge_sort, stable_pairs, u64, filling_threads, 8, boxed<u64>>();
}
#endif

template <unsigned Lanes>
struct warp_pairs {
  static constexpr form how{.groups = 64 / Lanes};
};

template <unsigned Lanes, unsigned Items>
void check_warps() {
  using test = test_of<warp_bitonic_sort<u32, Lanes, Items, u32>, u32, Items, u32, warp_pairs<Lanes>>;
  check({sort_tiles<test>, dim3(16, 4), Items, key_type_of<u32>(), test::how});
}

TEST(WarpBitonicSort, SortsLogicalWarpsWithTheirOwnCounts) {
  check_warps<1, 5>();
  check_warps<4, 3>();
  check_warps<32, 2>();
}

/// Each wave sorts runs of its own length: 1, 2, 4 and so on, up to all that it holds.
__global__ void sort_runs(u32* keys) {
  u32* const mine = keys + (blockIdx.x * wave_size + threadIdx.x) * 2;
  u32 held[]{mine[0], mine[1]};
  warp_bitonic_sort<u32, wave_size, 2>().sort_runs(held, 1U << blockIdx.x);
  mine[0] = held[0];
  mine[1] = held[1];
}

TEST(WarpBitonicSort, SortsRunsOfEveryLength) {
  const unsigned lanes = lanes_on_device();
  const unsigned waves = lanes == 64 ? 8 : 7;
  std::vector<u32> expected = random_words(waves * lanes * 2);
  const device_array<u32> keys(expected);
  run_blocks(sort_runs, waves, dim3(lanes), keys.data());
  for (std::size_t first = 0; first < expected.size();) {
    const std::size_t length = std::size_t{1} << first / (2 * lanes);
    std::sort(expected.data() + first, expected.data() + first + length);
    first += length;
  }
  EXPECT_EQ(keys.read(), expected);
}

constexpr unsigned most_shared_keys = 700;

__global__ void sort_in_shared_memory(u32* keys, const unsigned* counts) {
  __shared__ u32 shared[most_shared_keys];
  u32* const mine = keys + std::size_t{blockIdx.x} * most_shared_keys;
  for (unsigned i = thread_in_block(); i < most_shared_keys; i += 75) shared[i] = mine[i];
  block_bitonic_sort<u32, 25, 1, void, 3>::sort_shared(shared, counts[blockIdx.x], greater<>{});
  for (unsigned i = thread_in_block(); i < most_shared_keys; i += 75) mine[i] = shared[i];
}

TEST(BlockBitonicSort, SortsAnyCountInSharedMemory) {
  const std::vector<unsigned> counts{0, 1, 2, 3, 75, 151, 255, 256, 257, most_shared_keys};
  std::vector<u32> expected = random_words(counts.size() * most_shared_keys, 500);
  const device_array<u32> keys(expected);
  const device_array<unsigned> device_counts(counts);
  run_blocks(sort_in_shared_memory, counts.size(), dim3(25, 3), keys.data(), device_counts.data());
  for (std::size_t block = 0; block < counts.size(); ++block) {
    u32* const first = expected.data() + block * most_shared_keys;
    std::sort(first, first + counts[block], greater<>{});
  }
  EXPECT_EQ(keys.read(), expected);
}

}  // namespace
}  // namespace wavesort::test::block_sorts
