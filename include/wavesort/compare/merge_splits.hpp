// Merge path partitioning: finds which items of two sorted runs make each output tile of a merge pass.
//
// An output tile is the merge of one range of each run. Its *split* is the number of items of the first run that come
// before the tile. All other items before it are from the second run, so a tile's split and the next tile's determine
// its inputs. With tiles of four:
//
//     first run    1 2 4 | 7     | 9           splits 0, 3, 4
//     second run   3     | 5 6 8 | 10
#pragma once

#include <wavesort/compare/split_tally.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Two sorted runs, and where their merge goes.
struct run_pair {
  u64 a_first;  ///< also where the merge begins in the output
  u64 a_count;
  u64 b_first;
  u64 b_count;
};

/// One launch, which merges every pair of runs on side `from` into side `to`.
struct merge_pass {
  u64 count;
  u64 run_length;      ///< of the first run of a pair
  u64 pair_mask;       ///< tiles whose numbers differ only in these bits belong to one pair
  bool b_is_separate;  ///< there is one pair, and its second run has an array of its own
  side from;
  side to;
  u64* tally = nullptr;                 ///< see split_tally.hpp
  const u64* previous_tally = nullptr;  ///< null if there is no earlier pass to check
};

/// The inputs of one output tile: `a_count` items of the first run, and the rest of its `count` from the second.
struct tile_inputs {
  u64 a_first;
  u64 b_first;
  unsigned a_count;
  unsigned count;
};

/// A block's first 64 threads, which are whole waves on any GPU, find where each tile of its batch starts and ends.
inline constexpr unsigned search_threads = max_wave_size;
inline constexpr unsigned max_tiles_per_batch = search_threads - 1;

/// A pass has `count` batches of `tiles` tiles each, except that the first `longer` batches have one more.
struct batch_plan {
  u64 count;
  unsigned tiles;
  u64 longer;
};

/// A *batch* is `tiles` consecutive tiles of `TileItems` items, which one block merges. The block searches for all
/// their splits at once, so it waits for memory only once. A separate partitioning kernel would add a launch to that
/// wait.
template <unsigned TileItems>
struct tile_batch {
  const merge_pass& pass;
  u64 first;  ///< the number of its first tile
  unsigned tiles;
  u64 (&splits)[search_threads];  ///< in shared memory: each tile's, and then that of the tile after the last

  [[nodiscard]] WAVESORT_DEVICE run_pair pair_of(unsigned t) const {
    const u64 a_first = lesser(((first + t) & ~pass.pair_mask) * TileItems, pass.count);
    const u64 a_count = lesser(pass.count - a_first, pass.run_length);
    const u64 rest = pass.count - a_first - a_count;
    return {a_first, a_count, pass.b_is_separate ? 0 : a_first + a_count,
            pass.b_is_separate ? rest : lesser(rest, pass.run_length)};
  }

  /// A merge path search for each of the `tiles + 1` splits. The fewer the splits, the more lanes share each search.
  template <class Keys, class Less>
  WAVESORT_DEVICE void find_splits(const Keys& keys, Less& less) const {
    const unsigned log_lanes = bit_length(search_threads / (tiles + 1)) - 1;
    const unsigned lanes = 1U << log_lanes;
    const unsigned lane = threadIdx.x & (lanes - 1);
    const unsigned t = threadIdx.x >> log_lanes;
    const run_pair pair = pair_of(t);
    const u64 diagonal = lesser((first + t) * TileItems - pair.a_first, pair.a_count + pair.b_count);
    const auto a = keys.a.at(pass.from, pair.a_first);
    const auto b = keys.b.at(pass.from, pair.b_first);
    u64 low = excess(diagonal, pair.b_count);
    u64 high = t <= tiles ? lesser(diagonal, pair.a_count) : low;
    while (ballot(low < high) != 0) {
      const bool searching = low < high;
      const auto probe = [&, from = low, span = high - low](unsigned l) {
        return from + (span * (2 * l + 1) >> (log_lanes + 1));
      };
      const bool a_first = searching && !less(b.get(diagonal - 1 - probe(lane)), a.get(probe(lane)));
      const u64 votes = u64{ballot(a_first)} >> (lane_id() - lane) & ((u64{1} << lanes) - 1);
      const unsigned before = count_lanes(votes);
      if (searching && before > 0) low = probe(before - 1) + 1;
      if (searching && before < lanes) high = probe(before);
    }
    if (lane == 0) splits[t] = low;
  }

  [[nodiscard]] WAVESORT_DEVICE tile_inputs inputs_of(unsigned t) const {
    const run_pair pair = pair_of(t);
    const u64 diagonal = (first + t) * TileItems - pair.a_first;
    const u64 left = pair.a_count + pair.b_count - diagonal;
    const u64 count = lesser(left, TileItems);
    const u64 a_begin = splits[t];
    const u64 a_end = left <= TileItems ? pair.a_count : splits[t + 1];
    // The clamps do nothing unless the order is inconsistent. Then they keep the reads within the runs.
    return {pair.a_first + a_begin, pair.b_first + diagonal - a_begin,
            static_cast<unsigned>(lesser(excess(a_end, a_begin), count)), static_cast<unsigned>(count)};
  }

  /// Thread t adds the split before tile t of the batch to the tally. The two ends of a pair of runs are fixed, so they
  /// are left out.
  WAVESORT_DEVICE void tally_split() const {
    const unsigned t = threadIdx.x;
    if (((first + t) & pass.pair_mask) == 0 || (first + t) * TileItems >= pass.count) return;
    u64 change = t < tiles ? fingerprint(first + t, splits[t]) : 0;
    if (t > 0) change -= fingerprint(first + t, lesser(larger(splits[t], splits[t - 1]), splits[t - 1] + TileItems));
    if (change != 0) fetch_add(pass.tally + (pass.b_is_separate ? blockIdx.x : 0U), change);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
