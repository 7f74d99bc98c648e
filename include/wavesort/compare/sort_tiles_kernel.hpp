// The first kernel of `merge_sort`, which turns each tile into a sorted run by the block merge sort.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/bits_less.hpp>
#include <wavesort/compare/split_tally.hpp>
#include <wavesort/launch/gather.hpp>
#include <wavesort/tuning/merge.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Sorts each tile of the input into the same positions on side `to`. Keys are sorted with their positions, and the
/// values are then gathered, one piece at a time. A piece of every value is read before any is written, so the kernel
/// works in place. `SingleTile` selects the shape that is tuned for an input of one tile.
template <class Keys, class Values, class Less, class Tuning, bool SingleTile>
struct sort_tiles_kernel {
  Keys keys;
  Values values;
  Less less;
  u64 count;
  side to;
  u64* tallies;  ///< of the passes that follow, if they keep any

  static constexpr bool delays_next_launch = true;  ///< for the same reason as in `merge_kernel`

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = SingleTile ? Tuning::on(Family).single_tile : Tuning::on(Family).sort;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr bool pairs = Values::pieces != 0;
    using key = typename Keys::piece;
    using piece = typename Values::piece;
    /// Positions that are as wide as the keys save the block sort some barriers.
    using position = std::conditional_t<sizeof(key) == 4 || (threads * items > 65536), u32, u16>;
    using sort = block_merge_sort<key, threads, items, std::conditional_t<pairs, position, void>>;

    union storage {
      typename sort::storage sorting;
      staged_tile<piece, threads, items> values;
    };

    static WAVESORT_DEVICE void run(const sort_tiles_kernel& self, storage& shared) {
      constexpr u64 tile = threads * items;
      if constexpr (!SingleTile && !is_trusted_order<key, Less>) {
        if (blockIdx.x == 0 && threadIdx.x < max_merge_passes) self.tallies[threadIdx.x] = 0;
      }
      for (u64 first = blockIdx.x * tile; first < self.count; first += gridDim.x * tile) {
        if (!SingleTile && self.count - first >= tile) {
          sort_tile(self, shared, first, whole_tile{});
        } else {
          sort_tile(self, shared, first, static_cast<unsigned>(self.count - first));
        }
        __syncthreads();
      }
    }

    template <class Valid>
    static WAVESORT_DEVICE void sort_tile(const sort_tiles_kernel& self, storage& shared, u64 first, Valid valid) {
      striped_layout<threads, items> layout(threadIdx.x, valid);
      const auto keys_in = self.keys.at(side::input, first);
      key keys[items]{};
      for_held<items>(layout, [&](unsigned i) { keys[i] = keys_in.get(layout.position(i)); });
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
        layout.held = opaque(layout.held);  // or else the bounds checks stay in registers throughout the sort
      }

      __syncthreads();
      exchange.blocked_to_striped(keys);
      const auto keys_out = self.keys.at(self.to, first);
      for_held<items>(layout, [&](unsigned i) { keys_out.set(layout.position(i), keys[i]); });
      if constexpr (pairs) {
        __syncthreads();
        block_exchange<position, threads, items>(shared.sorting.values).blocked_to_striped(sources);
        gather_values<items>(
            self.values, {side::input, self.to, first, 0, first},
            [&](auto read) { for_held<items>(layout, [&](unsigned i) { read(i, layout.position(i), 0); }); }, [] {},
            [] { __syncthreads(); },
            [&](const auto& to, const auto& pieces, unsigned part) {
              for_held<items>(layout, [&](unsigned i) { shared.values[layout.position(i)] = pieces[i]; });
              __syncthreads();
              for_held<items>(layout, [&](unsigned i) { to.set(layout.position(i), shared.values[sources[i]], part); });
            });
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
