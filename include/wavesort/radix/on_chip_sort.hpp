// The bottom level: one block sorts one range on chip, stably.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>
#include <wavesort/radix/interpolation_sort.hpp>

namespace wavesort::detail {

/// A counting pass goes first, and the bitonic sort takes what is too crowded for it, so no input is quadratic. Either
/// gives each position its source, and keys and values are gathered from there.
template <class Job, unsigned Threads, unsigned Items>
class on_chip_sort {
  using key = typename Job::key;
  using code = typename Job::code;
  using bins = interpolation_sort<Job, Threads, Items>;
  using layout = typename bins::layout;
  static constexpr unsigned step = bins::step;

 public:
  struct storage {
    tile_stage<Job, Threads * Items> stage;
    typename bins::words_storage words;
    typename bins::small_storage small;
  };

  /// Sorts `range`, which is not empty, into the same place in the output. Put a barrier between two calls.
  static WAVESORT_DEVICE void run(const Job& job, item_range range, storage& shared) {
    const auto count = static_cast<unsigned>(range.length);
    const layout tile(count);
    auto& stage = shared.stage;
    const u32* const sources = shared.words.words() + tile.position(0);
    if (!bins(job, count, shared.words, shared.small).find_sources(range, stage.keys)) {
      find_sources_by_network(job, count, shared);
    }

    [[maybe_unused]] typename Job::piece values[Items]{};
    if constexpr (Job::has_values) load_values<step>(job, range, 0, tile, 0, values);
    if (job.wants_keys) gather(tile, stage.keys, sources, job.keys.at(side::output, range.begin + threadIdx.x), 0);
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

  static WAVESORT_DEVICE void find_sources_by_network(const Job& job, unsigned count, storage& shared) {
    u32* const sources = shared.words.words();
    for (unsigned position = threadIdx.x; position < Threads * Items; position += Threads) sources[position] = position;
    const auto ranked = [&](u32 position) {
      return ranked_code<code>(job.order(shared.stage.keys[position]), position);
    };
    block_bitonic_sort<u32, Threads, Items>::sort_shared(sources, count,
                                                         [&](u32 a, u32 b) { return ranked(a) < ranked(b); });
  }
};

}  // namespace wavesort::detail
