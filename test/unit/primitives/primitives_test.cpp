// Scans, match, radix rank, load, store, exchange and merge path.
#include <bit>
#include <numeric>
#include <wavesort/block/exchange.hpp>
#include <wavesort/block/radix_rank.hpp>
#include <wavesort/core/merge_path.hpp>
#include <wavesort/warp/match.hpp>

#include "unit/primitives/fixture.hpp"

namespace wavesort::test::primitives {
namespace {

/// What a new `device_array` holds.
constexpr u32 unwritten = 0xcdcd'cdcd;

/// Joins maps x -> a * x + b, held as two halves, and does not commute.
struct compose {
  __host__ __device__ u64 operator()(u64 first, u64 second) const {
    const auto factor = static_cast<u32>(second >> 32) | 1;
    return u64{(static_cast<u32>(first >> 32) | 1) * factor} << 32 |
           (static_cast<u32>(first) * factor + static_cast<u32>(second));
  }
};

/// Over each run of `length`: the inclusive scan, the exclusive one from 7, and the total, each as long as `items`.
template <class T, class Op>
std::vector<T> expected_scans(const std::vector<T>& items, std::size_t length, Op op) {
  const std::size_t n = items.size();
  std::vector<T> all(3 * n);
  for (std::size_t first = 0; first < n; first += length) {
    const T* const run = items.data() + first;
    std::partial_sum(run, run + length, &all[first], op);
    for (std::size_t i = first; i < first + length; ++i) {
      all[n + i] = i == first ? T{7} : op(T{7}, all[i - 1]);
      all[2 * n + i] = all[first + length - 1];
    }
  }
  return all;
}

template <class T>
std::vector<T> scan_input(std::size_t n) {
  random_source random(n);
  std::vector<T> items(n);
  for (T& item : items) item = static_cast<T>(random());
  return items;
}

/// Lanes of zero stand for the whole wave.
template <unsigned Lanes>
inline constexpr unsigned lanes_or_wave = Lanes != 0 ? Lanes : wave_size;

template <class T, unsigned Lanes, class Op>
__global__ void scan_warps(const T* in, T* out) {
  using scan = warp_scan<T, lanes_or_wave<Lanes>>;
  const unsigned t = thread_in_block();
  out[t] = scan::inclusive(in[t], Op{});
  out[128 + t] = scan::exclusive(in[t], 7, Op{});
  out[256 + t] = scan::total(in[t], Op{});
}

template <class T, unsigned Lanes, class Op>
void check_warp_scan() {
  const std::vector<T> items = scan_input<T>(128);
  const device_array<T> in(items);
  const device_array<T> out(3 * items.size());
  run_blocks(scan_warps<T, Lanes, Op>, 1, dim3(8, 16), in.data(), out.data());
  EXPECT_EQ(out.read(), expected_scans(items, Lanes != 0 ? Lanes : lanes_on_device(), Op{})) << Lanes << " lanes";
}

TEST(WarpScan, SumsOverLogicalWarps) {
  check_warp_scan<u32, 0, plus<>>();
  check_warp_scan<u32, 8, plus<>>();
}

TEST(WarpScan, KeepsOperandsInOrder) {
  check_warp_scan<u64, 0, compose>();
  check_warp_scan<u64, 1, compose>();
}

template <class T, unsigned X, unsigned Y, unsigned Z, unsigned Items, class Op>
__global__ void __launch_bounds__(X* Y* Z) scan_block(const T* in, T* out) {
  using scan = block_scan<T, X, Y, Z>;
  constexpr unsigned n = X * Y * Z * Items;
  __shared__ typename scan::storage shared;
  const unsigned first = thread_in_block() * Items;
  T inclusive[Items];
  T exclusive[Items];
  for (unsigned i = 0; i < Items; ++i) inclusive[i] = exclusive[i] = in[first + i];
  const T total = Items == 1 ? scan(shared).inclusive(inclusive[0], Op{}) : scan(shared).inclusive(inclusive, Op{});
  __syncthreads();
  const T again =
      Items == 1 ? scan(shared).exclusive(exclusive[0], 7, Op{}) : scan(shared).exclusive(exclusive, 7, Op{});
  for (unsigned i = 0; i < Items; ++i) {
    out[first + i] = inclusive[i];
    out[n + first + i] = exclusive[i];
    out[2 * n + first + i] = (first + i) % 2 == 0 ? total : again;
  }
}

template <class T, unsigned X, unsigned Y, unsigned Z, unsigned Items, class Op>
void check_block_scan() {
  const std::vector<T> items = scan_input<T>(X * Y * Z * Items);
  const device_array<T> in(items);
  const device_array<T> out(3 * items.size());
  run_blocks(scan_block<T, X, Y, Z, Items, Op>, 1, dim3(X, Y, Z), in.data(), out.data());
  EXPECT_EQ(out.read(), expected_scans(items, items.size(), Op{})) << X << 'x' << Y << 'x' << Z;
}

TEST(BlockScan, SumsInAPartialWave) { check_block_scan<u32, 101, 1, 1, 1, plus<>>(); }

TEST(BlockScan, KeepsOperandsInOrder) {
  check_block_scan<u64, 7, 5, 3, 3, compose>();
  check_block_scan<u64, 1024, 1, 1, 1, compose>();
}

/// For each lane: the halves of its mask of peers, their count and its rank. Only three bits of a label count, and a
/// label from 40 up is not valid.
template <unsigned Lanes, unsigned Bits>
__global__ void match_warps(const u32* labels, u32* out) {
  const unsigned t = thread_in_block();
  const auto group = warp_match<lanes_or_wave<Lanes>, Bits>::peers(u64{labels[t]} << (Bits - 3), labels[t] < 40);
  out[4 * t] = static_cast<u32>(group.lanes);
  out[4 * t + 1] = static_cast<u32>(group.lanes >> 32);
  out[4 * t + 2] = group.count;
  out[4 * t + 3] = group.rank;
}

template <unsigned Lanes, unsigned Bits>
void check_match() {
  constexpr unsigned threads = 128;
  const unsigned lanes = Lanes != 0 ? Lanes : lanes_on_device();
  const std::vector<u32> labels = random_words(threads, 48);
  std::vector<u32> expected;
  for (unsigned t = 0; t < threads; ++t) {
    u64 peers = 0;
    u32 rank = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const u32 other = labels[t / lanes * lanes + lane];
      if (labels[t] >= 40 || other >= 40 || (labels[t] ^ other) % 8 != 0) continue;
      peers |= u64{1} << lane;
      rank += lane < t % lanes ? 1 : 0;
    }
    expected.insert(expected.end(), {static_cast<u32>(peers), static_cast<u32>(peers >> 32),
                                     static_cast<u32>(std::popcount(peers)), rank});
  }
  const device_array<u32> in(labels);
  const device_array<u32> out(expected.size());
  run_blocks(match_warps<Lanes, Bits>, 1, dim3(threads), in.data(), out.data());
  EXPECT_EQ(out.read(), expected) << lanes << " lanes";
}

TEST(WarpMatch, FindsPeersByTheLowBitsAlone) {
  check_match<0, 3>();
  check_match<8, 64>();
  check_match<1, 3>();
}

/// Writes the rank of each position, then the count of each digit, then its start.
template <unsigned X, unsigned Y, unsigned Items, unsigned Bits>
__global__ void rank_block(const u32* digits, const int* valid, u32* out) {
  using ranker = block_radix_rank<X, Items, Bits, Y>;
  constexpr unsigned capacity = X * Y * Items;
  __shared__ typename ranker::storage shared;
  out += blockIdx.x * (capacity + 2 * ranker::digits);
  const typename ranker::layout tile(valid[blockIdx.x]);
  u32 keys[Items]{};
  unsigned ranks[Items]{};
  for (unsigned i = 0; i < tile.held; ++i) keys[i] = digits[tile.position(i)];
  const auto counts = ranker(shared).rank(keys, ranks, [](u32 key) { return key; }, tile);
  for (unsigned i = 0; i < tile.held; ++i) out[tile.position(i)] = ranks[i];
  ranker::for_owned_digits([&](unsigned i, unsigned digit) {
    out[capacity + digit] = counts.count[i];
    out[capacity + ranker::digits + digit] = counts.start[i];
  });
}

template <unsigned X, unsigned Y, unsigned Items, unsigned Bits>
void check_rank() {
  constexpr unsigned capacity = X * Y * Items;
  const std::vector<u32> digits = random_words(capacity, 1U << Bits);
  const std::vector<int> valid = valid_counts(X * Y, Items);
  std::vector<u32> expected;
  for (const int count : valid) {
    std::vector<u32> counts(1U << Bits);
    std::vector<u32> starts(counts.size());
    for (unsigned i = 0; i < clamped(count, capacity); ++i) ++counts[digits[i]];
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0U);
    std::vector<u32> next = starts;
    for (unsigned i = 0; i < capacity; ++i)
      expected.push_back(i < clamped(count, capacity) ? next[digits[i]]++ : unwritten);
    expected.insert(expected.end(), counts.begin(), counts.end());
    expected.insert(expected.end(), starts.begin(), starts.end());
  }
  const device_array<u32> in(digits);
  const device_array<int> counts(valid);
  const device_array<u32> out(expected.size());
  run_blocks(rank_block<X, Y, Items, Bits>, valid.size(), dim3(X, Y), in.data(), counts.data(), out.data());
  EXPECT_EQ(out.read(), expected);
}

TEST(BlockRadixRank, RanksStablyWithMoreDigitsThanThreads) { check_rank<9, 11, 5, 8>(); }
TEST(BlockRadixRank, RanksStablyByOneBit) { check_rank<128, 1, 2, 1>(); }

/// Sends a tile through each mover. A step shows its result by direct indexing, so two faults cannot cancel.
template <class T, unsigned X, unsigned Y, unsigned Items>
__global__ void move_block(const T* in, const int* valid_of_block, T* out) {
  using load = block_load<T, X, Items, Y>;
  using store = block_store<T, X, Items, Y>;
  using exchange = block_exchange<T, X, Items, Y>;
  constexpr unsigned capacity = X * Y * Items;
  __shared__ union {
    typename load::storage loading;
    typename store::storage storing;
    typename exchange::storage exchanging;
  } shared;
  const int valid = valid_of_block[blockIdx.x];
  const unsigned t = thread_in_block();
  out += blockIdx.x * 6 * capacity;
  T items[Items];
  const auto step = [&](bool striped, auto move) {
    __syncthreads();
    for (unsigned i = 0; i < Items; ++i) items[i] = static_cast<T>(~in[striped ? i * X * Y + t : t * Items + i]);
    move();
    out += capacity;
  };
  const auto show = [&] {
    for (unsigned i = 0; i < Items; ++i) out[t * Items + i] = items[i];
  };
  step(false, [&] { load(shared.loading).blocked(in, items, valid), show(); });
  step(true, [&] { load::striped(in, items, valid), show(); });
  step(false, [&] { exchange(shared.exchanging).blocked_to_striped(items, valid), show(); });
  step(true, [&] { exchange(shared.exchanging).striped_to_blocked(items, valid), show(); });
  step(false, [&] { store(shared.storing).blocked(out, items, valid); });
  step(true, [&] { store::striped(out, items, valid); });
}

template <class T, unsigned X, unsigned Y, unsigned Items>
void check_moves() {
  constexpr unsigned capacity = X * Y * Items;
  const std::vector<T> items = scan_input<T>(capacity);
  const std::vector<int> valid = valid_counts(X * Y, Items);
  std::vector<T> expected(valid.size() * 6 * capacity);
  for (std::size_t block = 0; block < valid.size(); ++block) {
    const unsigned count = clamped(valid[block], capacity);
    T* const out = &expected[block * 6 * capacity];
    for (unsigned blocked = 0; blocked < capacity; ++blocked) {
      const unsigned striped = blocked % Items * X * Y + blocked / Items;
      const auto held_blocked = static_cast<T>(~items[blocked]);
      const auto held_striped = static_cast<T>(~items[striped]);
      out[blocked] = blocked < count ? items[blocked] : held_blocked;
      out[capacity + blocked] = striped < count ? items[striped] : held_striped;
      out[2 * capacity + blocked] = striped < count ? held_striped : held_blocked;
      out[3 * capacity + blocked] = blocked < count ? held_blocked : held_striped;
      out[4 * capacity + blocked] = out[5 * capacity + blocked] =
          blocked < count ? held_blocked : static_cast<T>(u64{unwritten} << 32 | unwritten);
    }
  }
  const device_array<T> in(items);
  const device_array<int> counts(valid);
  const device_array<T> out(expected.size());
  run_blocks(move_block<T, X, Y, Items>, valid.size(), dim3(X, Y), in.data(), counts.data(), out.data());
  EXPECT_EQ(out.read(), expected);
  EXPECT_TRUE(out.guards_intact());
}

TEST(BlockExchange, MovesPaddedTiles) { check_moves<u32, 10, 7, 4>(); }
TEST(BlockExchange, MovesOddTiles) { check_moves<u64, 33, 1, 3>(); }

/// Block `span` searches [5, 5 + span), and its thread t looks for 5 + t. A probe outside sets the answer to zero.
template <unsigned Ways>
__global__ void search_spans(unsigned* found) {
  const unsigned last = 5 + blockIdx.x;
  bool inside = true;
  const unsigned at = detail::first_where<Ways>(5U, last, [&](unsigned i) {
    inside = inside && i >= 5 && i < last;
    return i >= 5 + threadIdx.x;
  });
  found[blockIdx.x * blockDim.x + threadIdx.x] = inside ? at : 0;
}

TEST(Search, FindsEveryIndexOfEverySpan) {
  constexpr unsigned most = 80;
  std::vector<unsigned> expected(most * most);
  for (unsigned i = 0; i < most * most; ++i) expected[i] = 5 + std::min(i / most, i % most);
  for (const auto kernel : {search_spans<2>, search_spans<8>}) {
    const device_array<unsigned> found(expected.size());
    run_blocks(kernel, most, dim3(most), found.data());
    EXPECT_EQ(found.read(), expected);
  }
}

constexpr unsigned merged_a_thread = 3;

/// Each thread merges from its own diagonal. The two runs lie in one array, the first of them last.
__global__ void merge_in_threads(const u32* keys, unsigned a_count, unsigned b_count, u32* out) {
  const unsigned diagonal = threadIdx.x;
  const unsigned from_a = merge_path(keys + b_count, a_count, keys, b_count, diagonal, greater<>{});
  u32 merged[merged_a_thread]{unwritten, unwritten, unwritten};
  unsigned sources[merged_a_thread]{unwritten, unwritten, unwritten};
  serial_merge(keys, b_count + from_a, b_count + a_count, diagonal - from_a, b_count, merged, sources, greater<>{});
  for (unsigned i = 0; i < merged_a_thread; ++i) {
    out[2 * (diagonal * merged_a_thread + i)] = merged[i];
    out[2 * (diagonal * merged_a_thread + i) + 1] = sources[i];
  }
}

TEST(MergePath, SplitsAndMergesStablyFromEveryDiagonal) {
  for (const auto& [a_count, b_count] :
       std::vector<std::pair<unsigned, unsigned>>{{0, 5}, {5, 0}, {1, 1}, {40, 3}, {57, 90}}) {
    const unsigned total = a_count + b_count;
    std::vector<u32> keys = random_words(total, 9);
    std::sort(keys.begin(), keys.begin() + b_count, greater<>{});
    std::sort(keys.begin() + b_count, keys.end(), greater<>{});
    std::vector<u32> order(total);
    std::iota(order.begin(), order.end(), 0U);
    std::vector<u32> merged(total);
    std::merge(order.begin() + b_count, order.end(), order.begin(), order.begin() + b_count, merged.begin(),
               [&](u32 x, u32 y) { return keys[x] > keys[y]; });
    std::vector<u32> expected;
    for (unsigned diagonal = 0; diagonal <= total; ++diagonal) {
      for (unsigned i = diagonal; i < diagonal + merged_a_thread; ++i) {
        expected.push_back(i < total ? keys[merged[i]] : unwritten);
        expected.push_back(i < total ? merged[i] : unwritten);
      }
    }
    const device_array<u32> in(keys);
    const device_array<u32> out(expected.size());
    run_blocks(merge_in_threads, 1, dim3(total + 1), in.data(), a_count, b_count, out.data());
    EXPECT_EQ(out.read(), expected) << a_count << " and " << b_count;
  }
}

}  // namespace
}  // namespace wavesort::test::primitives
