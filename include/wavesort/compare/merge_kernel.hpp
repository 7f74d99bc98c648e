// The merge path kernel, for `merge` and for each pass of `merge_sort`. No block waits for another. See
// compare/merge_splits.hpp for splits and batches.
#pragma once

#include <wavesort/compare/tile_merger.hpp>
#include <wavesort/tuning/merge.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A block takes a batch of tiles at a time. Unless the runs are `Trusted` to be sorted by a strict weak order, it
/// keeps the tally of compare/split_tally.hpp.
template <class Keys, class Values, class Less, class Tuning, bool Trusted>
struct merge_kernel {
  Keys keys;
  Values values;
  Less less;
  merge_pass pass;
  batch_plan batches{};

  /// If the next pass's blocks were scheduled early, they would crowd onto the first free multiprocessors and finish
  /// late.
  static constexpr bool delays_next_launch = true;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Tuning::on(Family).merge;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr unsigned tile = threads * items;
    using key = typename Keys::piece;
    using merger = tile_merger<Keys, Values, threads, items, Trusted>;

    struct storage {
      typename merger::storage merging;
      u64 splits[search_threads];
      tile_inputs later[max_tiles_per_batch - 1];  ///< a batch's tiles after the first; one thread computes each
    };

    static WAVESORT_DEVICE void run(const merge_kernel& self, storage& shared) {
      const merge_pass& pass = self.pass;
      Less less = self.less;
      if (!Trusted && pass.b_is_separate && threadIdx.x == 0) pass.tally[blockIdx.x] = 0;
      const auto [count, tiles, longer] = self.batches;
      for (u64 b = blockIdx.x; b < count; b += gridDim.x) {
        const tile_batch<tile> batch{pass, b * tiles + lesser(b, longer), b < longer ? tiles + 1 : tiles,
                                     shared.splits};
        if (threadIdx.x < search_threads) batch.find_splits(self.keys, less);
        // If the previous pass lost items, this one must do nothing, since its destination holds that pass's intact
        // source. The last thread reads the previous tally while other threads search.
        const bool reads_tally = !Trusted && threadIdx.x == threads - 1 && pass.previous_tally != nullptr;
        if (barrier_any(reads_tally && *pass.previous_tally != 0)) return;
        merge_batch(self, shared, batch, less);
      }
    }

    /// The loads of the next tile's keys are in flight while this tile is merged.
    static WAVESORT_DEVICE void merge_batch(const merge_kernel& self, storage& shared, const tile_batch<tile>& batch,
                                            Less& less) {
      const merger tiles{self.keys, self.values, self.pass.from, self.pass.to, shared.merging};
      key loaded[items]{};
      tile_inputs next = batch.inputs_of(0);
      tiles.load_keys(next, loaded);
      if (threadIdx.x + 1 < batch.tiles) shared.later[threadIdx.x] = batch.inputs_of(threadIdx.x + 1);
      if (!Trusted && threadIdx.x <= batch.tiles) batch.tally_split();
      for (unsigned t = 0; t < batch.tiles; ++t) {
        const tile_inputs now = next;
        tiles.stage_keys(loaded);
        if (t + 1 < batch.tiles) {
          next = shared.later[t];
          tiles.load_keys(next, loaded);
        }
        tiles.merge(now, (batch.first + t) * tile, less);
        __syncthreads();
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
