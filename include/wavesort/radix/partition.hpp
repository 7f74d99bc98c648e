// The partition pass: a stable scatter of one tile of a range by one digit.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/radix/key_map.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::detail {

/// The items of a full tile for a sort of `n` items.
WAVESORT_HOST_DEVICE constexpr unsigned tile_length(u64 n, unsigned threads, unsigned items) {
  return piece_length(n, 4 * threads, threads * lesser(items, 4), threads * items);
}

/// One digit of each key's step. Earlier passes have ordered the range by the digits below it.
template <class Job>
struct step_digit {
  const key_map<Job>& map;
  const list_tree<Job>* tree;  ///< in device memory, if the map is a list
  unsigned index;
  bool ties_are_identical;  ///< keys that compare equal have the same bits
};

/// Ranks the keys into a stage in shared memory, from which each run of one digit goes out together. Each piece of the
/// values then takes the same way. A key's digit is worked out once, so a float or a window adds little to a pass.
template <class Job, unsigned Threads, unsigned Items>
class partition_pass {
  using ranker = block_radix_rank<Threads, Items, radix_bits>;
  using layout = typename ranker::layout;
  using key = typename Job::key;
  using piece = typename Job::piece;
  /// The digits of this many rows fill a word.
  static constexpr unsigned batch = 32 / radix_bits;
  static constexpr unsigned batches = ceil_div(Items, batch);
  /// Each crew of 32 threads empties one stretch of the stage, a row of 32 items at a time.
  static constexpr unsigned crew_size = 32;
  static constexpr unsigned crews = Threads / crew_size;
  static constexpr unsigned crew_words = batches * batch;

  static constexpr unsigned rows_at_once = rows_stored_together(Items);

 public:
  struct storage {
    typename ranker::storage ranking;
    alignas(16) u32 run_begins[crews * crew_words];  ///< a word a row, with a bit for each item that begins a run
    u32 runs_before[crews + 1];
    bool any_order;
    i64 shift_of[radix + 1];  ///< for each run, counted from one: from a position in the stage to one in the range
    union {
      tile_stage<Job, Threads * Items> stage;
      list_tree<Job> tree;
    };
  };

  /// `offsets.announce(digit, count)` hears the tile's counts, and `offsets.resolve(digit, count)` later says where in
  /// the range those items go.
  template <class Offsets>
  static WAVESORT_DEVICE void run(const Job& job, const range_tile& tile, const step_digit<Job>& by,
                                  const Offsets& offsets, storage& shared) {
    // The tile is padded to whole batches with the last digit, which a stable ranking leaves behind all its items.
    const unsigned padded = lesser(ceil_div(tile.count, batch * Threads) * batch, Items) * Threads;
    layout ranked(padded);
    layout unsorted = ranked;
    ranked.held = Items;
    unsorted.held = lesser(ceil_div(excess(tile.count, unsorted.first), unsorted.stride), unsorted.rows);
    key keys[Items];
    load_keys(job, tile.range, tile.offset, unsorted, keys);
    if (threadIdx.x == 0) shared.any_order = tile.count == padded && has_no_order_to_keep(job, tile, by);
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i < crews * crew_words; i += Threads) shared.run_begins[i] = 0;
    u32 digits[batches]{};
    if (by.map.kind == map_kind::list) shared.tree.template load<Threads>(*by.tree, by.map.step_bits);
    pack_digits(job, by, shared.tree, keys, unsorted, digits);
    if (unsorted.held < unsorted.rows) {
      unrolled<batches>([&](unsigned i) {
        digits[i] |= static_cast<u32>(~u64{0} << lesser(excess(unsorted.held, i * batch), batch) * radix_bits);
      });
    }
    const auto digit_at = [&](unsigned i) { return pick_bytes(digits[i / batch], 0, 0x4440 + i % batch); };
    // Opaque, or the compiler keeps each digit in a register of its own.
    const auto repack = [&] { unrolled<batches>([&](unsigned i) { digits[i] = opaque(digits[i]); }); };
    repack();
    ranker ranking(shared.ranking);
    const auto unpadded = [&](unsigned digit, u32 count) {
      return digit == radix - 1 ? count + tile.count - padded : count;
    };
    const auto counts = ranking.count(
        ranked, digit_at, [&](unsigned digit, u32 count) { offsets.announce(digit, unpadded(digit, count)); });
    repack();

    // The values are loaded only when the keys have left the registers, by which time they can be in L2.
    expect_values<Threads>(job, tile);
    [[maybe_unused]] u32 rank_pairs[ceil_div(Items, 2)]{};
    const auto stage_key = [&](unsigned i, unsigned rank) {
      shared.stage.keys[rank] = keys[i];
      if constexpr (Job::has_values) rank_pairs[i / 2] += rank << i % 2 * 16;
    };
    if (!Job::has_values && shared.any_order && !ranking.has_common_digit()) {
      ranking.place_unstably(ranked, digit_at, stage_key);
    } else {
      ranking.place(ranked, digit_at, stage_key);
    }

    [[maybe_unused]] piece values[Items]{};
    if constexpr (Job::has_values) load_values(job, tile.range, tile.offset, unsorted, 0, values);
    ranker::for_owned_digits([&](unsigned i, unsigned digit) {
      const unsigned run = counts.lesser_digits[i] + 1;
      const u32 count = unpadded(digit, counts.count[i]);
      if (count != 0) mark_run(run, counts.start[i], count, unsorted.rows, shared);
      // Where segments overlap, the keys may have changed since they were counted. This keeps the scatter inside.
      const u64 first = lesser(offsets.resolve(digit, count), tile.range.length - count);
      if (count != 0) shared.shift_of[run] = static_cast<i64>(first) - counts.start[i];
    });
    __syncthreads();

    empty_stage(tile, unsorted.rows, shared.stage.keys, job.keys, 0, shared);
    if constexpr (Job::has_values) {
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Job::value_pieces; ++part) {
        if (part != 0) load_values(job, tile.range, tile.offset, unsorted, part, values);
        __syncthreads();
        for_rows<Items>(ranked.rows,
                        [&](unsigned i) { shared.stage.values[rank_pairs[i / 2] >> i % 2 * 16 & 0xffff] = values[i]; });
        __syncthreads();
        empty_stage(tile, unsorted.rows, shared.stage.values, job.values, part, shared);
      }
    }
  }

 private:
  template <unsigned First = 0>
  static WAVESORT_DEVICE void pack_digits(const Job& job, const step_digit<Job>& by, const list_tree<Job>& tree,
                                          const key (&keys)[Items], const layout& tile, u32 (&digits)[batches]) {
    constexpr unsigned count = lesser(Items - First, keys_mapped_together(sizeof(key)));
    if (First >= tile.rows) return;
    typename Job::wide_code steps[ceil_div(count, batch) * batch]{};
    by.map.template find_steps<count>(job.order, &tree, keys + First, by.index * radix_bits, steps);
    const u32 masks = by.map.digit_mask(by.index) * 0x0101'0101;
    unrolled<ceil_div(count, batch)>([&](unsigned word) {
      const auto low_bytes = [&](unsigned i) {
        return pick_bytes(static_cast<u32>(steps[word * batch + i]), static_cast<u32>(steps[word * batch + i + 1]),
                          0x40);
      };
      digits[First / batch + word] = pick_bytes(low_bytes(0), low_bytes(2), 0x5410) & masks;
    });
    if constexpr (First + count < Items) pack_digits<First + count>(job, by, tree, keys, tile, digits);
  }

  /// Bare keys whose ties are identical have none, if they agree in the digits that earlier passes ordered. The tile's
  /// first and last keys show that. In a long array's second pass, nearly every tile's do.
  static WAVESORT_DEVICE bool has_no_order_to_keep(const Job& job, const range_tile& tile, const step_digit<Job>& by) {
    if (Job::has_values || !by.ties_are_identical) return false;
    if (by.index == 0) return true;
    const auto keys = job.keys.at(tile.range.where, tile.range.begin + tile.offset);
    const auto step_at = [&](unsigned i) { return by.map.step_of_code(job.order, job.order(keys.get(i))); };
    return ((step_at(0) ^ step_at(tile.count - 1)) & low_bits<typename Job::wide_code>(by.index * radix_bits)) == 0;
  }

  static WAVESORT_DEVICE void mark_run(unsigned run, unsigned start, unsigned count, unsigned rows, storage& shared) {
    const unsigned stretch = rows * crew_size;
    unsigned crew = start / stretch;
    atomicOr(&shared.run_begins[crew * crew_words + (start - crew * stretch) / crew_size], 1U << start % crew_size);
    WAVESORT_NO_UNROLL
    for (++crew; crew * stretch <= start + count; ++crew) shared.runs_before[crew] = run;
  }

  /// An item's run is found by counting the runs that begin at or before it.
  template <class Item, class Buffers>
  static WAVESORT_DEVICE void empty_stage(const range_tile& tile, unsigned rows, const Item* staged,
                                          const Buffers& buffers, unsigned part, const storage& shared) {
    const unsigned thread = opaque(threadIdx.x);
    const unsigned crew = thread / crew_size;
    const unsigned lane = thread % crew_size;
    const unsigned first = crew * rows * crew_size;
    const unsigned count = lesser(excess(tile.count, first), rows * crew_size);
    const u32 up_to_me = ~0U >> (crew_size - 1 - lane);
    unsigned runs = crew == 0 || count == 0 ? 0 : shared.runs_before[crew];
    unsigned row = 0;
    const auto move_rows = [&]<unsigned Rows>(std::integral_constant<unsigned, Rows> /*rows*/) {
      const unsigned mine = first + row * crew_size + lane;
      const auto to = buffers.at(tile.target, tile.range.begin + mine);
      const u32* const begins = shared.run_begins + crew * crew_words + row;
      const Item* const from = staged + mine;
      unrolled<Rows>([&](unsigned i) {
        to.set(shared.shift_of[runs + count_ones(begins[i] & up_to_me)] + i * crew_size, from[i * crew_size], part);
        runs += count_ones(begins[i]);
      });
      row += Rows;
    };
    WAVESORT_NO_UNROLL
    while ((row + rows_at_once) * crew_size <= count) move_rows(std::integral_constant<unsigned, rows_at_once>{});
    WAVESORT_NO_UNROLL
    while (row * crew_size + lane < count) move_rows(std::integral_constant<unsigned, 1>{});
  }
};

}  // namespace wavesort::detail
