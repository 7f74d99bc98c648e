// The kernels of `merge` and `merge_sort`. No block waits for another.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/split_tally.hpp>
#include <wavesort/tuning/merge.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::detail {

/// Compares keys that are held as plain bits, so a key needs no default constructor.
template <class Key, class Less>
struct bits_less {
  Less less;

  WAVESORT_DEVICE bool operator()(const bits_of<Key>& a, const bits_of<Key>& b) {
    Key left = copy_bits<Key>(a);
    Key right = copy_bits<Key>(b);
    return static_cast<bool>(less(left, right));
  }
};

template <class Bits, class Key, class Less>
inline constexpr bool is_trusted_order<Bits, bits_less<Key, Less>> = is_trusted_order<Key, Less>;

/// Sorts each tile of the input into the same place on side `to`. Keys carry their positions, which the values then
/// follow, piece by piece. All of a piece is read before any is written, so it works in place.
/// `Alone` takes the shape for an input of one tile.
template <class Keys, class Values, class Less, class Tuning, bool Alone>
struct sort_tiles_kernel {
  Keys keys;
  Values values;
  Less less;
  u64 count;
  side to;
  u64* tallies;  ///< of the passes that follow, if they keep any

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Alone ? Tuning::on(Family).alone : Tuning::on(Family).sort;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr bool pairs = Values::pieces != 0;
    using key = typename Keys::piece;
    using piece = typename Values::piece;
    /// Positions as wide as the keys spare the block sort some barriers.
    using position = std::conditional_t<sizeof(key) == 4 || (threads * items > 65536), u32, u16>;
    using sort = block_merge_sort<key, threads, items, std::conditional_t<pairs, position, void>>;

    union storage {
      typename sort::storage sorting;
      staged_tile<piece, threads, items> values;
    };

    static WAVESORT_DEVICE void run(const sort_tiles_kernel& self, storage& shared) {
      constexpr u64 tile = threads * items;
      if constexpr (!Alone && !is_trusted_order<key, Less>) {
        if (blockIdx.x == 0 && threadIdx.x < most_merge_passes) self.tallies[threadIdx.x] = 0;
      }
      for (u64 first = blockIdx.x * tile; first < self.count; first += gridDim.x * tile) {
        if (!Alone && self.count - first >= tile) {
          sort_tile(self, shared, first, whole_tile{});
        } else {
          sort_tile(self, shared, first, static_cast<unsigned>(self.count - first));
        }
        __syncthreads();
      }
    }

    template <class Valid>
    static WAVESORT_DEVICE void sort_tile(const sort_tiles_kernel& self, storage& shared, u64 first, Valid valid) {
      const auto striped = [&](auto body) {
        for_valid_items<item_order::striped, threads, items>(threadIdx.x, valid, body);
      };
      const auto keys_in = self.keys.at(side::input, first);
      key keys[items]{};
      striped([&](unsigned i, unsigned at) { keys[i] = keys_in.get(at); });
      block_exchange<key, threads, items> exchange(shared.sorting.keys);
      exchange.striped_to_blocked(keys);
      __syncthreads();

      std::conditional_t<pairs, position, no_value> sources[items]{};
      if constexpr (pairs) {
        WAVESORT_UNROLL
        for (unsigned i = 0; i < items; ++i) sources[i] = static_cast<position>(threadIdx.x * items + i);
      }
      if constexpr (std::same_as<Valid, whole_tile>) {
        sort(shared.sorting).sort(keys, sources, self.less);
      } else {
        sort(shared.sorting).sort(keys, sources, valid, self.less);
      }

      __syncthreads();
      exchange.blocked_to_striped(keys);
      const auto keys_out = self.keys.at(self.to, first);
      striped([&](unsigned i, unsigned at) { keys_out.set(at, keys[i]); });
      if constexpr (pairs) {
        __syncthreads();
        block_exchange<position, threads, items>(shared.sorting.values).blocked_to_striped(sources);
        const auto values_in = self.values.at(side::input, first);
        const auto values_out = self.values.at(self.to, first);
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Values::pieces; ++part) {
          piece values[items]{};
          striped([&](unsigned i, unsigned at) { values[i] = values_in.get(at, part); });
          __syncthreads();
          striped([&](unsigned i, unsigned at) { shared.values[at] = values[i]; });
          __syncthreads();
          striped([&](unsigned i, unsigned at) { values_out.set(at, shared.values[sources[i]], part); });
        }
      }
    }
  };
};

/// The keys, or the values, of a merge: where its two inputs and its output are.
template <class A, class B, class Out>
struct merge_buffers {
  using piece = typename A::piece;
  static constexpr unsigned pieces = A::pieces;
  A a;
  B b;
  Out out;
};

template <class View>
concept behind_pointer = std::is_pointer_v<decltype(View::items)>;

/// Two sorted runs, and where their merge goes.
struct run_pair {
  u64 a_first;  ///< in the output too
  u64 a_count;
  u64 b_first;
  u64 b_count;
};

/// A block's first 64 threads, which are whole waves on any GPU, find where each tile of its batch starts and ends.
inline constexpr unsigned search_threads = max_wave_size;
inline constexpr unsigned most_tiles_a_batch = search_threads - 1;

/// Merges pairs of runs. A block takes `batch` consecutive tiles of the output. Searching for all their ends at once
/// costs one wait for memory where a kernel of its own would cost a launch too. Unless the runs are
/// `Trusted` to be in a strict weak order, it keeps a tally; see split_tally.hpp.
template <class Keys, class Values, class Less, class Tuning, bool Trusted>
struct merge_kernel {
  Keys keys;
  Values values;
  Less less;
  u64 count;
  u64 run;          ///< the length of a first run
  u64 pair_mask;    ///< tiles whose numbers differ only in these bits belong to one pair of runs
  bool b_is_apart;  ///< the second run has an array of its own, and does not follow the first
  side from;
  side to;
  u64* tally;
  const u64* last_tally;  ///< of the pass before, or null
  unsigned batch = 0;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Tuning::on(Family).merge;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr unsigned tile = threads * items;
    using key = typename Keys::piece;
    using position = std::conditional_t<(tile > 65536), u32, u16>;

    struct storage {
      staged_tile<key, threads, items> keys;
      staged_tile<position, Values::pieces != 0 ? threads : 1, items> sources;
      u64 splits[search_threads];  ///< how much of its first run comes before each tile
      share_check<threads> check;
    };

    /// What one tile of the output is made of.
    struct tile_inputs {
      u64 a_first;
      u64 b_first;
      unsigned a_count;
      unsigned count;
    };

    static WAVESORT_DEVICE void run(const merge_kernel& self, storage& shared) {
      Less less = self.less;
      const u64 tiles = ceil_div(self.count, tile);
      const bool undoes = !Trusted && self.last_tally != nullptr && load_relaxed(self.last_tally) != 0;
      if (!Trusted && self.b_is_apart && threadIdx.x == 0) self.tally[blockIdx.x] = 0;
      for (u64 first = u64{blockIdx.x} * self.batch; first < tiles; first += u64{gridDim.x} * self.batch) {
        const auto batch = static_cast<unsigned>(lesser(tiles - first, self.batch));
        if (threadIdx.x < search_threads) find_splits(self, shared, first, batch, less);
        __syncthreads();
        // The last pass's source is this one's destination. The test comes late so that the search hides its load.
        if (undoes) return;
        // The next tile's keys are on their way while this one is merged.
        key loaded[items]{};
        tile_inputs next = inputs_of(self, shared, first, 0);
        load_keys(self, next, loaded);
        if (!Trusted && threadIdx.x <= batch) tally_split(self, shared, first, batch);
        for (unsigned t = 0; t < batch; ++t) {
          const tile_inputs now = next;
          // clang keeps a struct in registers only if something touches its words.
          striped(whole_tile{}, [&](unsigned i, unsigned at) {
            shared.keys[at] = move_words(loaded[i], [](u32 word) { return word; });
          });
          __syncthreads();
          if (t + 1 < batch) {
            next = inputs_of(self, shared, first, t + 1);
            load_keys(self, next, loaded);
          }
          merge_tile(self, shared, now, (first + t) * tile, less);
          __syncthreads();
        }
      }
    }

    template <class Valid, class Body>
    static WAVESORT_DEVICE void striped(Valid valid, Body body) {
      for_valid_items<item_order::striped, threads, items>(threadIdx.x, valid, body);
    }

    static WAVESORT_DEVICE run_pair pair_of(const merge_kernel& self, u64 tile_number) {
      const u64 first = lesser((tile_number & ~self.pair_mask) * tile, self.count);
      const u64 a_count = lesser(self.count - first, self.run);
      const u64 rest = self.count - first - a_count;
      return {first, a_count, self.b_is_apart ? 0 : first + a_count, self.b_is_apart ? rest : lesser(rest, self.run)};
    }

    /// A merge-path search for each of `batch + 1` tiles. The fewer they are, the more lanes probe for each at once.
    static WAVESORT_DEVICE void find_splits(const merge_kernel& self, storage& shared, u64 first, unsigned batch,
                                            Less& less) {
      const unsigned log_lanes = bit_length(search_threads / (batch + 1)) - 1;
      const unsigned lanes = 1U << log_lanes;
      const unsigned lane = threadIdx.x & (lanes - 1);
      const unsigned t = threadIdx.x >> log_lanes;
      const run_pair pair = pair_of(self, first + t);
      const u64 diagonal = lesser((first + t) * tile - pair.a_first, pair.a_count + pair.b_count);
      const auto a = self.keys.a.at(self.from, pair.a_first);
      const auto b = self.keys.b.at(self.from, pair.b_first);
      u64 low = excess(diagonal, pair.b_count);
      u64 high = t <= batch ? lesser(diagonal, pair.a_count) : low;
      while (ballot(low < high) != 0) {
        const bool open = low < high;
        const auto probe = [&, from = low, span = high - low](unsigned l) {
          return from + (span * (2 * l + 1) >> (log_lanes + 1));
        };
        const bool a_first = open && !less(b.get(diagonal - 1 - probe(lane)), a.get(probe(lane)));
        const u64 votes = u64{ballot(a_first)} >> (lane_id() - lane) & ((u64{1} << lanes) - 1);
        const unsigned before = count_lanes(votes);
        if (open && before > 0) low = probe(before - 1) + 1;
        if (open && before < lanes) high = probe(before);
      }
      if (lane == 0) shared.splits[t] = low;
    }

    static WAVESORT_DEVICE tile_inputs inputs_of(const merge_kernel& self, const storage& shared, u64 first,
                                                 unsigned t) {
      const run_pair pair = pair_of(self, first + t);
      const u64 diagonal = (first + t) * tile - pair.a_first;
      const u64 left = pair.a_count + pair.b_count - diagonal;
      const u64 count = lesser(left, tile);
      const u64 a_begin = shared.splits[t];
      const u64 a_end = left <= tile ? pair.a_count : shared.splits[t + 1];
      // The clamps do nothing unless the order is inconsistent. Then they keep the reads within the runs.
      return {pair.a_first + a_begin, pair.b_first + diagonal - a_begin,
              static_cast<unsigned>(lesser(excess(a_end, a_begin), count)), static_cast<unsigned>(count)};
    }

    /// Thread t answers for the split before tile t of the batch. There is none at either end of a pair of runs.
    static WAVESORT_DEVICE void tally_split(const merge_kernel& self, const storage& shared, u64 first,
                                            unsigned batch) {
      const unsigned t = threadIdx.x;
      if (((first + t) & self.pair_mask) == 0 || (first + t) * tile >= self.count) return;
      u64 change = t < batch ? fingerprint(first + t, shared.splits[t]) : 0;
      if (t > 0) change -= fingerprint(first + t, shared.splits[t - 1] + inputs_of(self, shared, first, t - 1).a_count);
      if (change != 0) fetch_add(self.tally + (self.b_is_apart ? blockIdx.x : 0), change);
    }

    /// A tile holds the keys of one run and then those of the other.
    static WAVESORT_DEVICE void load_keys(const merge_kernel& self, const tile_inputs& inputs, key (&keys)[items]) {
      const auto a = self.keys.a.at(self.from, inputs.a_first);
      const auto b = self.keys.b.at(self.from, inputs.b_first);
      if constexpr (behind_pointer<decltype(a)> && behind_pointer<decltype(b)>) {
        // Behind pointers, each address is one of two plus a constant, which takes a third of the instructions.
        const unsigned in_a = excess(inputs.a_count, threadIdx.x);
        const key* const from_a = a.items + threadIdx.x;
        const key* const from_b = b.items + (i64{threadIdx.x} - inputs.a_count);
        striped(inputs.count,
                [&](unsigned i, unsigned /*at*/) { keys[i] = (i * threads < in_a ? from_a : from_b)[i * threads]; });
      } else {
        striped(inputs.count, [&](unsigned i, unsigned at) {
          keys[i] = at < inputs.a_count ? a.get(at) : b.get(at - inputs.a_count);
        });
      }
    }

    static WAVESORT_DEVICE void merge_tile(const merge_kernel& self, storage& shared, const tile_inputs& inputs,
                                           u64 out_first, Less& less) {
      const unsigned first = threadIdx.x * items;
      key keys[items];
      unsigned sources[items];
      merge_in_tile<Trusted>(shared.keys, shared.check, {0, inputs.a_count, inputs.count}, threadIdx.x, threads, keys,
                             sources, whole_tile{}, less);
      if constexpr (Trusted || threads <= wave_size) __syncthreads();  // else the check has been one
      WAVESORT_UNROLL
      for (unsigned i = 0; i < items; ++i) {
        shared.keys[first + i] = keys[i];
        if constexpr (Values::pieces != 0) shared.sources[first + i] = static_cast<position>(sources[i]);
      }
      __syncthreads();
      const auto keys_out = self.keys.out.at(self.to, out_first);
      striped(inputs.count, [&](unsigned /*i*/, unsigned at) { keys_out.set(at, shared.keys[at]); });
      if constexpr (Values::pieces != 0) {
        // Neighbours in the output are neighbours in one run or the other, so gathering from memory coalesces.
        const auto a = self.values.a.at(self.from, inputs.a_first);
        const auto b = self.values.b.at(self.from, inputs.b_first);
        const auto values_out = self.values.out.at(self.to, out_first);
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Values::pieces; ++part) {
          typename Values::piece values[items]{};
          striped(inputs.count, [&](unsigned i, unsigned at) {
            const unsigned source = shared.sources[at];
            values[i] = source < inputs.a_count ? a.get(source, part) : b.get(source - inputs.a_count, part);
          });
          striped(inputs.count, [&](unsigned i, unsigned at) { values_out.set(at, values[i], part); });
        }
      }
    }
  };
};

}  // namespace wavesort::detail
