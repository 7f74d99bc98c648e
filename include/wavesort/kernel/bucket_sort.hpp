// The bottom level: one block sorts one range on chip, stably.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>
#include <wavesort/kernel/bin_sort.hpp>

namespace wavesort::detail {

/// A counting pass goes first, and the bitonic sort takes what is too crowded for it, so no input is quadratic. Either
/// gives each position its source, and keys and values are gathered from there.
template <class Job, unsigned Threads, unsigned Items>
class bucket_sort {
  using key = typename Job::key;
  using code = typename Job::code;
  using bins = bin_sort<Job, Threads, Items>;
  using layout = typename bins::layout;
  using bitonic = block_bitonic_sort<ranked_code<code>, Threads, Items>;
  static constexpr unsigned step = bins::step;

 public:
  struct storage {
    union {
      struct {
        tile_stage<Job, Threads * Items> stage;
        typename bins::words_storage words;
      } counting;
      typename bitonic::storage network;
    } main;
    typename bins::small_storage small;
  };

  /// Sorts `range`, which is not empty, into the same place in the output. Put a barrier between two calls.
  static WAVESORT_DEVICE void run(const Job& job, item_range range, storage& shared) {
    const auto count = static_cast<unsigned>(range.length);
    const layout tile(count);
    auto& stage = shared.main.counting.stage;
    const u32* const sources = shared.main.counting.words.words() + tile.position(0);
    if (!bins(job, count, shared.main.counting.words, shared.small).find_sources(range, stage.keys)) {
      find_sources_by_network(job, range, tile, shared);
    }

    [[maybe_unused]] typename Job::piece values[Items]{};
    if constexpr (Job::has_values) load_values<step>(job, range, 0, tile, 0, values);
    gather(tile, stage.keys, sources, job.keys.at(side::output, range.begin + threadIdx.x), 0);
    if constexpr (Job::has_values) {
      // All of a piece is read before any is written, so this works in place.
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Job::value_pieces; ++part) {
        if (part != 0) load_values<step>(job, range, 0, tile, part, values);
        __syncthreads();
        for_rows<Items, step>(tile.rows, [&](unsigned i) { stage.values[tile.position(i)] = values[i]; });
        __syncthreads();
        gather(tile, stage.values, sources, job.values.at(side::output, range.begin + threadIdx.x), part);
      }
    }
  }

 private:
  template <class Item, class View>
  static WAVESORT_DEVICE void gather(const layout& tile, const Item* staged, const u32* sources, const View& to,
                                     unsigned part) {
    for_rows<Items, step>(tile.rows, [&](unsigned i) {
      const Item item = staged[sources[i * Threads] & bins::position_mask];
      if (i < tile.held) to.set(i * Threads, item, part);
    });
  }

  static WAVESORT_DEVICE void find_sources_by_network(const Job& job, item_range range, const layout& tile,
                                                      storage& shared) {
    const auto count = static_cast<unsigned>(range.length);
    key* const staged = shared.main.counting.stage.keys;
    u32* const words = shared.main.counting.words.words();
    // The network may take the items in any order. Threads [0, busy) take them striped, and pad their last row.
    const unsigned busy = ceil_div(count, Items);
    ranked_code<code> items[Items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      const unsigned position = i * busy + threadIdx.x;
      const code mine = job.order(staged[lesser(position, count - 1)]);
      items[i] = {position < count ? mine : static_cast<code>(~code{0}), position};
    }
    __syncthreads();
    bitonic(shared.main.network).sort(items, busy * Items, distinct_less{});

    __syncthreads();
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      words[threadIdx.x * Items + i] =
          lesser(items[i].position(), count - 1);  // padding is read too, though not stored
    }
    key keys[Items];  // the network overwrote the stage
    load_keys<step>(job, range, 0, tile, keys);
    for_rows<Items, step>(tile.rows, [&](unsigned i) { staged[tile.position(i)] = keys[i]; });
    __syncthreads();
  }
};

}  // namespace wavesort::detail
