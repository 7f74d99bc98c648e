// The partition pass: a stable scatter of one tile of a range by one digit.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/radix/tile_io.hpp>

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
  /// Earlier passes have ordered the range by the bits from this one up to the digit. By default, by all below it.
  unsigned ordered_from = 0;
};

/// Ranks the keys into a stage in shared memory, from which runs with one digit go out together. Each piece of the
/// values then takes the same way.
template <class Job, unsigned Threads, unsigned Items>
class partition_pass {
  using ranker = block_radix_rank<Threads, Items, radix_bits>;
  using key = typename Job::key;
  using piece = typename Job::piece;
  /// The stage is emptied four rows at a time, whose digits fill a word.
  static constexpr unsigned batch = 32 / radix_bits;
  static constexpr unsigned batches = ceil_div(Items, batch);

 public:
  struct storage {
    decltype(Job::order.codec) codec;
    digit_place place;
    bool any_order;
    typename ranker::storage ranking;
    i64 shift_of[radix];  ///< from a position in the stage to a position in the range
    tile_stage<Job, Threads * Items> stage;
  };

  /// `offsets.announce(digit, count)` hears the tile's counts, and `offsets.resolve(digit, count)` later says where in
  /// the range those items go.
  template <class Offsets>
  static WAVESORT_DEVICE void run(const Job& job, const partition_tile& tile, const Offsets& offsets, storage& shared) {
    const typename ranker::layout unsorted(tile.count);
    key keys[Items];
    load_keys(job, tile.range, tile.offset, unsorted, keys);
    if (threadIdx.x == 0) {
      shared.codec = job.order.codec;
      shared.place = tile.digit;
      shared.any_order = has_no_order_to_keep(job, tile);
    }
    ranker ranking(shared.ranking);
    const auto counts = ranking.count(
        unsorted, [&](unsigned i) { return job.order.digit(keys[i], tile.digit); },
        [&](unsigned digit, u32 count) { offsets.announce(digit, count); });

    // The values are loaded only when the keys have left the registers, by which time they can be in L2.
    if constexpr (Job::value_pieces == 1) {
      if (!generates_values(job, tile.range.where)) {
        const auto from = job.values.at(tile.range.where, tile.range.begin + tile.offset);
        constexpr unsigned a_line = 128 / sizeof(piece);
        WAVESORT_NO_UNROLL
        for (unsigned i = threadIdx.x * a_line; i < tile.count; i += Threads * a_line) from.expect(i);
      }
    }

    // Working the digits out again is cheaper than the registers that would keep them, which the compiler would spend
    // if it could see that they are the same.
    const decltype(Job::order) order{shared.codec, 0, 0, 0};
    const digit_place place = shared.place;
    [[maybe_unused]] u32 rank_pairs[ceil_div(Items, 2)]{};
    const auto digit_at = [&](unsigned i) { return order.digit(keys[i], place); };
    const auto stage_key = [&](unsigned i, unsigned rank) {
      shared.stage.keys[rank] = keys[i];
      if constexpr (Job::has_values) rank_pairs[i / 2] += rank << i % 2 * 16;
    };
    if (!Job::has_values && shared.any_order && !ranking.has_common_digit()) {
      ranking.place_unstably(unsorted, digit_at, stage_key);
    } else {
      ranking.place(unsorted, digit_at, stage_key);
    }

    [[maybe_unused]] piece values[Items]{};
    if constexpr (Job::has_values) load_values(job, tile.range, tile.offset, unsorted, 0, values);
    ranker::for_owned_digits([&](unsigned i, unsigned digit) {
      // Where segments overlap, the keys may have changed since they were counted. This keeps the scatter inside.
      const u64 first = lesser(offsets.resolve(digit, counts.count[i]), tile.range.length - counts.count[i]);
      shared.shift_of[digit] = static_cast<i64>(first) - counts.start[i];
    });
    __syncthreads();

    u32 digits[batches + 1]{};
    const auto keys_out = job.keys.at(tile.target, tile.range.begin + threadIdx.x);
    for_staged(tile.count, digits, [&](unsigned row, u32& packed, unsigned shift) {
      const key item = shared.stage.keys[row * Threads + threadIdx.x];
      const unsigned digit = job.order.digit(item, tile.digit);
      keys_out.set(shared.shift_of[digit] + row * Threads, item);
      packed += digit << shift;
    });
    if constexpr (Job::has_values) {
      const auto values_out = job.values.at(tile.target, tile.range.begin + threadIdx.x);
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Job::value_pieces; ++part) {
        if (part != 0) load_values(job, tile.range, tile.offset, unsorted, part, values);
        __syncthreads();
        for_held<Items>(unsorted,
                        [&](unsigned i) { shared.stage.values[rank_pairs[i / 2] >> i % 2 * 16 & 0xffff] = values[i]; });
        __syncthreads();
        for_staged(tile.count, digits, [&](unsigned row, const u32& packed, unsigned shift) {
          values_out.set(shared.shift_of[(packed >> shift) % radix] + row * Threads,
                         shared.stage.values[row * Threads + threadIdx.x], part);
        });
      }
    }
  }

 private:
  /// Bare keys that differ only where their codes do have none, if they agree in the bits that earlier passes ordered.
  /// The tile's first and last keys show that. In a long array's second pass, nearly every tile's do.
  static WAVESORT_DEVICE bool has_no_order_to_keep(const Job& job, const partition_tile& tile) {
    using code = typename Job::code;
    if (Job::has_values || !job.order.is_one_to_one()) return false;
    const auto keys = job.keys.at(tile.range.where, tile.range.begin + tile.offset);
    const auto differences = static_cast<code>(job.order(keys.get(0)) ^ job.order(keys.get(tile.count - 1)));
    return (differences & low_bits<code>(tile.digit.shift)) >> tile.ordered_from == 0;
  }

  /// Calls `body(row, word, shift)` for each row in which this thread has a staged item, whose digit belongs at `shift`
  /// in `word`. Whole batches are straight code; what is left is a loop, and has the last word.
  template <class Body>
  static WAVESORT_DEVICE void for_staged(unsigned count, u32 (&digits)[batches + 1], Body body) {
    const unsigned whole = count == Threads * Items ? Items : count / (batch * Threads) * batch;
    for_rows<Items, batch>(whole, [&](unsigned row) { body(row, digits[row / batch], row % batch * radix_bits); });
    WAVESORT_NO_UNROLL
    for (unsigned row = whole; row * Threads + threadIdx.x < count; ++row) {
      body(row, digits[batches], row % batch * radix_bits);
    }
  }
};

}  // namespace wavesort::detail
