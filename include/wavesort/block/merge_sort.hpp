// Merge sort across a block. Each thread sorts its own items, and then each round merges pairs of sorted runs in shared
// memory, by merge path. A thread's *share* of a merge is the consecutive output items that it produces.
#pragma once

#include <wavesort/block/exchange.hpp>
#include <wavesort/core/merge_path.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Checks that each thread's share of a merge begins where the previous share ended. That always holds under a strict
/// weak order; otherwise the merge would lose or duplicate items. Belongs in shared memory.
template <unsigned Threads>
struct share_check {
  u32 wave_ends[ceil_div(Threads, min_wave_size)];

  /// Returns whether any thread's share fails the check, in each aligned group of `group` threads that merge together.
  /// This thread took [`from`, `to`) of the first run. `follows` is false if it is the first of its group or has no
  /// items.
  WAVESORT_DEVICE bool finds_gap(unsigned thread, unsigned group, bool follows, unsigned from, unsigned to) {
    unsigned last_to = shuffle_up(to, 1);
    if (group <= wave_size) {
      const lane_mask gaps = ballot(follows && from != last_to) >> (thread % wave_size & (0 - group));
      return gaps << (wave_size - group) != 0;
    }
    if (thread % wave_size == wave_size - 1) wave_ends[thread / wave_size] = to;
    __syncthreads();
    if (follows && thread % wave_size == 0) last_to = wave_ends[thread / wave_size - 1];
    return barrier_any(follows && from != last_to);
  }
};

/// `share_check` for a tight sort (see block/static_memory.hpp). It overlaps the tile in a union, so it saves and
/// restores the words that it uses.
template <unsigned Threads>
struct borrowing_share_check {
  share_check<Threads> borrowed_check;

  WAVESORT_DEVICE bool finds_gap(unsigned thread, unsigned group, bool follows, unsigned from, unsigned to) {
    if (group <= wave_size) return borrowed_check.finds_gap(thread, group, follows, from, to);
    unsigned last_to = shuffle_up(to, 1);
    const bool ends_wave = thread % wave_size == wave_size - 1;
    const unsigned wave = thread / wave_size;
    u32& word = borrowed_check.wave_ends[wave];
    u32 borrowed = 0;
    __syncthreads();
    if (ends_wave) {
      borrowed = word;
      word = to;
    }
    __syncthreads();
    if (follows && thread % wave_size == 0) last_to = borrowed_check.wave_ends[wave - 1];
    // A group that is larger than a wave has a full first wave, so word 0 has already been saved.
    const bool found = barrier_count_in(borrowed_check.wave_ends[0], thread, follows && from != last_to) != 0;
    if (ends_wave) word = borrowed;
    __syncthreads();
    return found;
  }
};

template <class Key, class Value, unsigned Threads, unsigned Items>
struct merge_sort_storage {
  union {
    staged_tile<Key, Threads, Items> keys;
    staged_tile<Value, Threads, Items> values;
  };
  share_check<Threads> check;
};

template <class Key, class Value, unsigned Threads, unsigned Items>
struct tight_merge_sort_storage {
  union {
    staged_tile<Key, Threads, Items, true> keys;
    staged_tile<Value, Threads, Items, true> values;
    borrowing_share_check<Threads> check;
  };
};

/// Two sorted runs that lie side by side in a tile: [`begin`, `middle`) and [`middle`, `end`).
struct adjacent_runs {
  unsigned begin;
  unsigned middle;
  unsigned end;
};

/// Produces this thread's `count` items of the merge of `runs`, which `group` threads share. `sources` gets each key's
/// position in the tile. A thread with no items sets nothing. `Overreads` is as in `merge_items`.
///
/// Unless the runs are `Trusted` to be sorted by a strict weak order, the whole block must call together, and a merge
/// that would lose items leaves them in their old positions.
template <bool Trusted, bool Overreads = false, class Tile, class Check, class Key, unsigned Items, class Count,
          class Less>
WAVESORT_DEVICE void merge_in_tile(Tile& tile, Check& check, adjacent_runs runs, unsigned thread, unsigned group,
                                   Key (&keys)[Items], unsigned (&sources)[Items], Count count, Less& less) {
  const unsigned first = lesser(thread * Items, runs.end);
  // If this thread starts at `a` in the first run, it starts at `opposite - a` in the second.
  const unsigned opposite = first + runs.middle;
  unsigned start[]{larger(excess(opposite, runs.end), runs.begin)};
  [[maybe_unused]] unsigned to = 0;
  if (is_valid(0, count)) {
    const unsigned max_start = lesser(first, runs.middle);
    // If all lanes take search steps of the same sizes, their reads stay in different banks, but only if the lanes
    // start an odd distance apart.
    constexpr bool uniform_steps = Items % 2 != 0;
    const auto is_past = [&](unsigned /*search*/, unsigned a) { return less(tile[opposite - 1 - a], tile[a]); };
    search_together<2>(start, uniform_steps ? group * Items / 2 : max_start - start[0], is_past,
                       uniform_steps ? max_start : ~0U);
    const auto key_at = [&](unsigned i) -> decltype(auto) { return tile[i]; };
    to = merge_items<Overreads>(key_at, start[0], runs.middle, opposite - start[0], runs.end, keys, sources,
                                whole_tile{}, less);
  }
  unsigned merged = valid_count<Items>(count);
  if constexpr (!Trusted) {
    if (check.finds_gap(thread, group, first != runs.begin && first != runs.end, start[0], to)) merged = 0;
  }
  if (merged >= Items || !is_valid(0, count)) return;
  // The remaining items are unchanged. Reloading them from the tile frees their registers during the merge.
  WAVESORT_UNROLL
  for (unsigned i = 0; i < Items; ++i) {
    if (i < merged) continue;
    sources[i] = thread * Items + i;
    keys[i] = tile[sources[i]];
  }
}

/// Sorts one thread's items by odd-even transposition. `first` is the position of its item 0 in the tile.
template <class Key, class Value, unsigned Items, class Valid, class Less>
WAVESORT_DEVICE void sort_stably(Key (&keys)[Items], Value (&values)[Items], unsigned first, Valid valid, Less& less) {
  WAVESORT_UNROLL
  for (unsigned phase = 0; phase < Items; ++phase) odd_even_phase(keys, values, phase % 2, first, valid, less);
}

/// One thread's arguments to `merge_rounds`.
struct round_limits {
  unsigned thread;
  unsigned sorted_threads;  ///< how many threads each initial sorted run spans
  unsigned length;          ///< merging stops once a run spans at least this many positions
  unsigned end;             ///< the end of the valid items in the final run that this thread belongs to
};

/// Storage in which the values have their own tile. They stay there during a merge, which saves registers and barriers.
template <class Storage>
concept stores_values_separately = Storage::has_separate_values;

/// Each round merges the runs of two groups of threads, through `shared.keys` and `shared.values`. `barrier(threads)`
/// must synchronise each aligned group of `threads` threads. This thread has `held` valid items.
template <class Storage, class Key, class Value, unsigned Items, class Held, class Less, class Barrier>
WAVESORT_DEVICE void merge_rounds(Storage& shared, Key (&keys)[Items], [[maybe_unused]] Value (&values)[Items],
                                  round_limits limits, Held held, Less& less, Barrier barrier) {
  constexpr bool pairs = !std::same_as<Value, no_value>;
  constexpr bool separate_values = stores_values_separately<Storage>;
  const auto stage = [&](auto& tile, const auto& items) {
    if (is_valid(0, held))
      unrolled<Items>([&](unsigned i) {
        tile[limits.thread * Items + i] = static_cast<std::remove_reference_t<decltype(tile[0])>>(items[i]);
      });
  };
  WAVESORT_NO_UNROLL
  for (unsigned half = limits.sorted_threads; half * Items < limits.length; half *= 2) {
    const unsigned begin = lesser((limits.thread & ~(2 * half - 1)) * Items, limits.end);
    const unsigned middle = lesser(begin + half * Items, limits.end);
    const unsigned end = lesser(middle + half * Items, limits.end);
    unsigned sources[Items]{};
    barrier(half);
    stage(shared.keys, keys);
    if constexpr (pairs && separate_values) stage(shared.values, values);
    barrier(2 * half);
    merge_in_tile<is_trusted_order<Key, Less>>(shared.keys, shared.check, {begin, middle, end}, limits.thread, 2 * half,
                                               keys, sources, held, less);
    if constexpr (pairs && !separate_values) {
      barrier(2 * half);
      stage(shared.values, values);
      barrier(2 * half);
    }
    if constexpr (pairs) {
      if (is_valid(0, held)) unrolled<Items>([&](unsigned i) { values[i] = shared.values[sources[i]]; });
    }
  }
}

}  // namespace detail

/// Sorts a block's items by a comparator, with a stable merge sort. The block is `DimX` by `DimY` by `DimZ` threads,
/// each with `Items` items. Call `sort(keys, [values,] [valid,] [less])` from all the threads.
template <detail::plain_data Key, unsigned DimX, unsigned Items, detail::optional_value Value = void, unsigned DimY = 1,
          unsigned DimZ = 1>
class block_merge_sort : public detail::sort_interface<block_merge_sort<Key, DimX, Items, Value, DimY, DimZ>, Key,
                                                       Value, DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  friend detail::sort_interface<block_merge_sort, Key, Value, threads, Items>;

  using staged_value = std::conditional_t<std::is_void_v<Value>, Key, Value>;
  using usual_storage = detail::merge_sort_storage<Key, staged_value, threads, Items>;
  static constexpr bool tight =
      detail::is_tight(detail::larger(sizeof(Key), sizeof(staged_value)) * threads * Items, sizeof(usual_storage));

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage =
      std::conditional_t<tight, detail::tight_merge_sort_storage<Key, staged_value, threads, Items>, usual_storage>;

  /// Uses its own `__shared__` variable, which all sorts of this type in a kernel share.
  WAVESORT_DEVICE block_merge_sort() : shared_(own_storage()) {}
  WAVESORT_DEVICE explicit block_merge_sort(storage& shared) : shared_(shared) {}

 private:
  static WAVESORT_DEVICE storage& own_storage() {
    __shared__ storage own;
    return own;
  }

  template <class V, class Valid, class Less>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Less less) {
    const unsigned thread = detail::flat_thread_id<DimX, DimY, DimZ>();
    const unsigned first = thread * Items;
    const unsigned count = detail::valid_count<threads * Items>(valid);
    const unsigned sorted_threads = sort_runs(keys, values, thread, valid, less);
    Valid held{};
    if constexpr (std::same_as<Valid, unsigned>) held = detail::excess(count, first);
    detail::merge_rounds(shared_, keys, values, {thread, sorted_threads, count, count}, held, less,
                         [](unsigned group) { barrier<V>(group); });
  }

  /// Makes the initial sorted runs, and returns how many threads each spans.
  template <class V, class Valid, class Less>
  static WAVESORT_DEVICE unsigned sort_runs(Key (&keys)[Items], V (&values)[Items], unsigned thread, Valid valid,
                                            Less less) {
    if constexpr (std::same_as<V, detail::no_value> && detail::ties_are_identical<Key, Less>) {
      // Stability cannot be observed here, so use the faster, unstable networks. While a thread has few items, merging
      // by shuffles is also faster than merge path.
      constexpr unsigned lanes =
          detail::is_power_of_two(Items) || Items <= 12 ? detail::lesser(threads & -threads, 32) : 1;
      detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, thread, valid, less};
      network.sort_thread();
      network.merge_threads(lanes, [&](auto mirrored, unsigned mask) {
        network.template exchange_by_shuffle<decltype(mirrored)::value, lanes>(mask);
      });
      return lanes;
    } else {
      detail::sort_stably(keys, values, thread * Items, valid, less);
      return 1;
    }
  }

  /// Synchronises each aligned group of `group` threads. A wave barrier is enough only if the wave's keys and its
  /// values occupy the same bytes of the storage, so that no other wave touches them.
  template <class V>
  static WAVESORT_DEVICE void barrier(unsigned group) {
    if ((std::same_as<V, detail::no_value> || sizeof(V) == sizeof(Key)) && group <= detail::wave_size) {
      detail::wave_barrier();
    } else {
      __syncthreads();
    }
  }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
