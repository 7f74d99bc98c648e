// The partition pass: a stable scatter of one tile of a range by one digit.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/kernel/tile_io.hpp>

namespace wavesort::detail {

/// The items of a full tile for a sort of `n` items.
WAVESORT_HOST_DEVICE constexpr unsigned tile_length(u64 n, unsigned threads, unsigned items) {
  return piece_length(n, threads, threads * lesser(items, 4), threads * items);
}

struct partition_tile {
  item_range range;
  u64 offset;  ///< of the tile in the range
  unsigned count;
  side target;
  digit_place digit;
};

template <class Job, unsigned Threads, unsigned Items>
class partition_pass {
  using ranker = block_radix_rank<Threads, Items, radix_bits>;
  using key = typename Job::key;

 public:
  struct storage {
    typename ranker::storage ranking;
    i64 shift_of[radix];  ///< from a position in the stage to a position in the range
    tile_stage<Job, Threads * Items> stage;
  };

  /// `offsets.announce(digit, count)` hears the tile's counts, and `offsets.resolve(digit, count)` later says where in
  /// the range those items go.
  template <class Offsets>
  static WAVESORT_DEVICE void run(const Job& job, const partition_tile& tile, const Offsets& offsets, storage& shared) {
#if defined(WS_SPLIT)
    if (tile.count == Threads * Items) {
      scatter(job, tile, offsets, shared, typename ranker::layout(), striped_layout<Threads, Items>());
      return;
    }
#endif
    scatter(job, tile, offsets, shared, typename ranker::layout(tile.count),
            striped_layout<Threads, Items>(tile.count));
  }

 private:
  template <class Offsets>
  static WAVESORT_DEVICE void scatter(const Job& job, const partition_tile& tile, const Offsets& offsets,
                                      storage& shared, const typename ranker::layout& unsorted,
                                      const striped_layout<Threads, Items>& sorted) {
    key keys[Items]{};
    load_keys(job, tile.range, tile.offset, unsorted, keys);
    const auto digit_at = [&](unsigned i) { return job.order.digit(keys[i], tile.digit); };

    ranker ranking(shared.ranking);
    const auto counts =
        ranking.count(unsorted, digit_at, [&](unsigned digit, u32 count) { offsets.announce(digit, count); });
    packed_fields<16, Items> ranks;
    ranking.place(unsorted, digit_at, [&](unsigned i, unsigned rank) {
      shared.stage.keys[rank] = keys[i];
      if constexpr (Job::has_values) ranks.set(i, rank);
    });

    [[maybe_unused]] value_mover<Job, Items, typename ranker::layout> values(job, tile.range, tile.offset, unsorted);
    ranker::for_owned_digits([&](unsigned i, unsigned digit) {
      // Where segments overlap, the keys may have changed since they were counted. This keeps the scatter inside.
      const u64 first = lesser(offsets.resolve(digit, counts.count[i]), tile.range.length - counts.count[i]);
      shared.shift_of[digit] = static_cast<i64>(first) - counts.start[i];
    });
    __syncthreads();

    packed_fields<radix_bits, Items> digits;
    const auto destination = [&](unsigned i, unsigned digit) { return shared.shift_of[digit] + i * Threads; };
    const auto keys_out = job.keys.at(tile.target, tile.range.begin);
    for_held<Items>(sorted, [&](unsigned i) {
      const key item = shared.stage.keys[sorted.position(i)];
      const unsigned digit = job.order.digit(item, tile.digit);
      keys_out.set(destination(i, digit) + threadIdx.x, item);
      if constexpr (Job::has_values) digits.set(i, digit);
    });
    if constexpr (Job::has_values) {
      const auto values_out = job.values.at(tile.target, tile.range.begin);
      values.deliver(shared.stage, ranks, sorted, [&](unsigned i, const auto& piece, unsigned part) {
        values_out.set(destination(i, digits[i]) + threadIdx.x, piece, part);
      });
    }
  }
};

}  // namespace wavesort::detail
