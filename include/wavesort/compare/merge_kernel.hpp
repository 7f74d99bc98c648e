// The kernel of `merge`, and of each pass of `merge_sort`. No block waits for another.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/bits_less.hpp>
#include <wavesort/compare/merge_splits.hpp>
#include <wavesort/tuning/merge.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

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

/// A block takes a batch of tiles at a time. It stages each tile's keys, merges them on chip, and gathers their values.
/// Unless the runs are `Trusted` to be in a strict weak order, it keeps a tally; see split_tally.hpp.
template <class Keys, class Values, class Less, class Tuning, bool Trusted>
struct merge_kernel {
  Keys keys;
  Values values;
  Less less;
  merge_pass pass;
  batch_plan batches{};

  /// Blocks of the next pass that were placed early would crowd wherever there was room, and finish late.
  static constexpr bool holds_back_next = true;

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
      u64 splits[search_threads];
      tile_inputs later[most_tiles_a_batch - 1];  ///< of a batch's tiles after the first, each worked out by one thread
      share_check<threads> check;
    };

    static WAVESORT_DEVICE void run(const merge_kernel& self, storage& shared) {
      const merge_pass& pass = self.pass;
      Less less = self.less;
      if (!Trusted && pass.b_is_apart && threadIdx.x == 0) pass.tally[blockIdx.x] = 0;
      const auto [count, tiles, longer] = self.batches;
      for (u64 b = blockIdx.x; b < count; b += gridDim.x) {
        const tile_batch<tile> batch{pass, b * tiles + lesser(b, longer), b < longer ? tiles + 1 : tiles,
                                     shared.splits};
        if (threadIdx.x < search_threads) batch.find_splits(self.keys, less);
        // The last pass's source is this one's destination. The last thread reads that pass's tally as others search.
        const bool reads_tally = !Trusted && threadIdx.x == threads - 1 && pass.last_tally != nullptr;
        if (barrier_any(reads_tally && *pass.last_tally != 0)) return;
        merge_batch(self, shared, batch, less);
      }
    }

    /// The next tile's keys are on their way while this one is merged.
    static WAVESORT_DEVICE void merge_batch(const merge_kernel& self, storage& shared, const tile_batch<tile>& batch,
                                            Less& less) {
      key loaded[items]{};
      tile_inputs next = batch.inputs_of(0);
      load_keys(self, next, loaded);
      if (threadIdx.x + 1 < batch.tiles) shared.later[threadIdx.x] = batch.inputs_of(threadIdx.x + 1);
      if (!Trusted && threadIdx.x <= batch.tiles) batch.tally_split();
      for (unsigned t = 0; t < batch.tiles; ++t) {
        const tile_inputs now = next;
        // clang keeps a struct in registers only if something touches its words.
        striped(whole_tile{}, [&](unsigned i, unsigned at) {
          shared.keys[at] = move_words(loaded[i], [](u32 word) { return word; });
        });
        __syncthreads();
        if (t + 1 < batch.tiles) {
          next = shared.later[t];
          load_keys(self, next, loaded);
        }
        merge_tile(self, shared, now, (batch.first + t) * tile, less);
        __syncthreads();
      }
    }

    template <class Valid, class Body>
    static WAVESORT_DEVICE void striped(Valid valid, Body body) {
      const striped_layout<threads, items> layout(threadIdx.x, valid);
      for_held<items>(layout, [&](unsigned i) { body(i, layout.position(i)); });
    }

    /// A tile holds the keys of one run and then those of the other.
    static WAVESORT_DEVICE void load_keys(const merge_kernel& self, const tile_inputs& inputs, key (&keys)[items]) {
      const auto a = self.keys.a.at(self.pass.from, inputs.a_first);
      const auto b = self.keys.b.at(self.pass.from, inputs.b_first);
      if constexpr (behind_pointer<decltype(a)> && behind_pointer<decltype(b)>) {
        // Behind pointers, each address is one of two plus a constant, which takes a third of the instructions.
        const unsigned in_a = excess(inputs.a_count, threadIdx.x);
        const key* const from_a = a.items + threadIdx.x;
        const key* const from_b = b.items + (i64{threadIdx.x} - inputs.a_count);
        striped(inputs.count, [&](unsigned i, unsigned /*at*/) {
          keys[i] = opaque_address(i * threads < in_a ? from_a : from_b)[i * threads];
        });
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
      const auto keys_out = self.keys.out.at(self.pass.to, out_first);
      striped(inputs.count, [&](unsigned /*i*/, unsigned at) { keys_out.set(at, shared.keys[at]); });
      if constexpr (Values::pieces != 0) {
        // Neighbours in the output are neighbours in one run or the other, so gathering from memory coalesces.
        const auto a = self.values.a.at(self.pass.from, inputs.a_first);
        const auto b = self.values.b.at(self.pass.from, inputs.b_first);
        const auto values_out = self.values.out.at(self.pass.to, out_first);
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

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
