// The partition pass of Onesweep: a stable scatter of one tile of a range by one digit. This is the plain form, in
// which a block loads, ranks and stores one tile at a time; pipelined_partition.hpp has the other form.
//
// The *stage* is the buffer in shared memory that holds the tile in ranked order. A *run* is the tile's items that have
// the same digit.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/radix/pass/pair_array.hpp>
#include <wavesort/radix/pass/run_table.hpp>
#include <wavesort/radix/plan/key_map.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The digit of each key's bucket index by which a pass partitions. Earlier passes have ordered the range by the lower
/// digits.
template <class Job>
struct bucket_digit {
  const key_map<Job>& map;
  typename Job::wide_code* splitters;  ///< in device memory, if the map has any
  unsigned index;
  bool ties_are_identical;  ///< keys that compare equal have the same bits

  /// Copies any splitters to `shared`, and says whether there were any. The block's first `Threads` threads call.
  template <unsigned Threads>
  WAVESORT_DEVICE bool load_splitters(typename Job::wide_code* shared) const {
    if (map.kind != map_kind::splitters) return false;
    splitter_tree<Job>{splitters, map.bucket_bits}.template copy_to<Threads>(shared);
    return true;
  }
};

/// The distance from a run's `start` in the ranked tile to its `destination` in the range. The run has `count` items.
WAVESORT_DEVICE i64 shift_of_run(const range_tile& tile, unsigned start, u32 count, u64 destination) {
  // If segments overlap, the keys may have changed since they were counted. The clamp keeps the scatter within the
  // range.
  return static_cast<i64>(lesser(destination, tile.range.length - count)) - start;
}

/// Ranks the keys into the stage, from which each run is written out contiguously. Each piece of the values then
/// follows the same path. A key's digit is computed only once, so an expensive map adds little to a pass.
///
/// Long runs need a long tile. If `SharedBytes` cannot hold the stage beside the ranking's storage, the ranks wait in
/// registers and the stage reuses that storage. If the stage is still too small, the tile passes through it in several
/// rounds.
///
/// With `Pairs`, a key and its value pass through the stage as one item, and may be read from or written to a
/// `pair_array`.
template <class Job, unsigned Threads, unsigned Items, std::size_t SharedBytes, bool Pairs = false>
class partition_pass {
  using ranker = block_radix_rank<Threads, Items, radix_bits>;
  using layout = typename ranker::layout;
  using key = typename Job::key;
  using piece = typename Job::piece;
  /// The item that is staged first: a key, or a key with its value.
  using lead = std::conditional_t<Pairs, key_and_value<Job>, key>;
  static constexpr bool values_follow = Job::has_values && !Pairs;

  template <unsigned Capacity>
  union stage_of {
    lead leads[Capacity];
    piece values[values_follow ? Capacity : 1];
  };

  union run_shifts {
    i64 shift_of[radix + 1];                   ///< for each run: from a position in the tile to one in the range
    typename Job::wide_code splitters[radix];  ///< until the keys are ranked
  };

  /// The digits of this many rows fill a word.
  static constexpr unsigned batch = 32 / radix_bits;
  static constexpr unsigned batches = ceil_div(Items, batch);
  static constexpr std::size_t row_bytes = Threads * sizeof(stage_of<1>);
  static constexpr std::size_t ranking_bytes = sizeof(typename ranker::storage);
  static constexpr std::size_t stage_bytes =
      excess(SharedBytes, sizeof(run_table<Threads, Items>) + sizeof(run_shifts));
  static constexpr bool stages_as_it_ranks = ranking_bytes + Items * row_bytes <= stage_bytes;
  static constexpr auto rounds =
      ceil_div(Items, static_cast<unsigned>(larger(larger(stage_bytes, ranking_bytes) / row_bytes, 1)));
  static constexpr unsigned stage_rows = ceil_div(Items, rounds);
  using runs = run_table<Threads, stage_rows, rounds>;

  struct side_by_side {
    typename ranker::storage ranking;
    stage_of<Threads * stage_rows> stage;
  };

  union in_turn {
    typename ranker::storage ranking;
    stage_of<Threads * stage_rows> stage;
  };

 public:
  struct storage {
    runs table;
    run_shifts shifts;
    bool any_order;
    /// The caller sets this, before a barrier.
    std::conditional_t<Pairs, uninitialized_array<paired_sides<Job>, 1>, no_value> paired;
    std::conditional_t<stages_as_it_ranks, side_by_side, in_turn> tile;
  };

  /// `offsets.announce(digit, count)` publishes the tile's counts, and `offsets.resolve(digit, count)` later returns
  /// where in the range those items go.
  template <class Offsets>
  static WAVESORT_DEVICE void run(const Job& job, const range_tile& tile, const bucket_digit<Job>& by,
                                  const Offsets& offsets, storage& shared) {
    // The tile is padded to whole batches with the greatest digit, which a stable ranking puts after all the real
    // items.
    const unsigned padded = lesser(ceil_div(tile.count, batch * Threads) * batch, Items) * Threads;
    layout ranked(padded);
    layout unsorted = ranked;
    ranked.held = Items;
    unsorted.held = lesser(ceil_div(excess(tile.count, unsorted.first), unsorted.stride), unsorted.rows);
    key keys[Items];
    [[maybe_unused]] piece values[Items]{};
    load(job, tile, unsorted, shared, keys, values);
    if (!Pairs && threadIdx.x == 0) shared.any_order = tile.count == padded && has_no_order_to_keep(job, tile, by);
    shared.table.clear();
    u32 digits[batches]{};
    if (by.template load_splitters<Threads>(shared.shifts.splitters)) __syncthreads();
    pack_digits(job, by, shared.shifts.splitters, keys, unsorted, digits);
    if (unsorted.held < unsorted.rows) {
      unrolled<batches>([&](unsigned i) {
        digits[i] |= static_cast<u32>(~u64{0} << lesser(excess(unsorted.held, i * batch), batch) * radix_bits);
      });
    }
    const auto digit_at = [&](unsigned i) { return pick_bytes(digits[i / batch], 0, 0x4440 + i % batch); };
    // Opaque, or the compiler keeps each digit in a register of its own.
    const auto repack = [&] { unrolled<batches>([&](unsigned i) { digits[i] = opaque(digits[i]); }); };
    repack();
    ranker ranking(shared.tile.ranking);
    const auto unpadded = [&](unsigned digit, u32 count) {
      return digit == radix - 1 ? count + tile.count - padded : count;
    };
    const auto counts = ranking.count(
        ranked, digit_at, [&](unsigned digit, u32 count) { offsets.announce(digit, unpadded(digit, count)); });
    repack();

    // Separate values are loaded only after the keys have left the registers. This prefetch brings them to L2 by then.
    if constexpr (values_follow) expect_values<Threads>(job, tile);
    const auto lead_at = [&](unsigned i) { return lead_of(keys[i], values[i]); };
    [[maybe_unused]] u32 rank_pairs[ceil_div(Items, 2)]{};
    const auto keep_rank = [&](unsigned i, unsigned rank) {
      if constexpr (stages_as_it_ranks) shared.tile.stage.leads[rank] = lead_at(i);
      if constexpr (values_follow || !stages_as_it_ranks) rank_pairs[i / 2] += rank << i % 2 * 16;
    };
    if (!Job::has_values && shared.any_order && !ranking.has_common_digit()) {
      ranking.place_unstably(ranked, digit_at, keep_rank);
    } else {
      ranking.place(ranked, digit_at, keep_rank);
    }

    const unsigned rows = lesser(ranked.rows, stage_rows);
    const tile_writer out{tile, ranked.rows, rank_pairs, shared};
    if constexpr (!stages_as_it_ranks) out.fill_stage(shared.tile.stage.leads, lead_at, 0);
    if constexpr (values_follow && rounds == 1) load_values(job, tile.range, tile.offset, unsorted, 0, values);
    ranker::for_owned_digits([&](unsigned i, unsigned digit) {
      const unsigned run = counts.lesser_digits[i] + 1;
      const u32 count = unpadded(digit, counts.count[i]);
      if (count != 0) shared.table.add_run(run, counts.start[i], count, rows);
      const u64 destination = offsets.resolve(digit, count);
      if (count != 0) shared.shifts.shift_of[run] = shift_of_run(tile, counts.start[i], count, destination);
    });
    out.write_out_leads(job, shared.tile.stage.leads, lead_at);
    if constexpr (values_follow) {
      const auto value_at = [&](unsigned i) { return values[i]; };
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Job::value_pieces; ++part) {
        if (part != 0 || rounds != 1) load_values(job, tile.range, tile.offset, unsorted, part, values);
        out.fill_stage(shared.tile.stage.values, value_at, 0);
        out.write_out(shared.tile.stage.values, value_at, writer_of(job.values, tile, part));
      }
    }
  }

 private:
  /// Loads the keys, and with `Pairs` the values too.
  static WAVESORT_DEVICE void load(const Job& job, const range_tile& tile, const layout& unsorted,
                                   [[maybe_unused]] const storage& shared, key (&keys)[Items],
                                   [[maybe_unused]] piece (&values)[Items]) {
    if constexpr (Pairs) {
      if (const pair_array<Job>& from = shared.paired[0].from; from.exists()) {
        load_pairs(from.at(static_cast<u32>(tile.offset)), unsorted, keys, values);
        return;
      }
    }
    load_keys(job, tile.range, tile.offset, unsorted, keys);
    if constexpr (Pairs) load_values(job, tile.range, tile.offset, unsorted, 0, values);
  }

  static WAVESORT_DEVICE lead lead_of(const key& bits, [[maybe_unused]] const piece& value) {
    if constexpr (Pairs) {
      return {bits, value};
    } else {
      return bits;
    }
  }

  /// A `writer_at`, as in `with_item_writer`, for the keys or for one piece of the values.
  template <class Buffers>
  static WAVESORT_DEVICE auto writer_of(const Buffers& buffers, const range_tile& tile, unsigned part) {
    return [&buffers, &tile, part](unsigned position) {
      return [to = buffers.at(tile.target, tile.range.begin + position), part](i64 shift, const auto& item) {
        to.set(shift, item, part);
      };
    };
  }

  /// Writes out the ranked tile's pairs, its keys, or one piece of its values, through the stage.
  struct tile_writer {
    const range_tile& tile;
    unsigned ranked_rows;
    const u32 (&rank_pairs)[ceil_div(Items, 2)];
    const storage& shared;

    template <class Item, class ItemAt>
    WAVESORT_DEVICE void fill_stage(Item* stage, ItemAt item_at, unsigned round) const {
      __syncthreads();
      for_rows<Items>(ranked_rows, [&](unsigned i) {
        // Opaque, or the compiler unpacks all the ranks before the rounds, for which pairs leave too few registers.
        const u32 two_ranks = Pairs && rounds > 1 ? opaque(rank_pairs[i / 2]) : rank_pairs[i / 2];
        const unsigned position = (two_ranks >> i % 2 * 16 & 0xffff) - round * stage_rows * Threads;
        if (rounds == 1 || position < stage_rows * Threads) stage[position] = item_at(i);
      });
    }

    /// Writes out every round. The caller has already filled the stage for the first.
    template <class Item, class ItemAt, class WriterAt>
    WAVESORT_DEVICE void write_out(Item* stage, ItemAt item_at, WriterAt writer_at) const {
      WAVESORT_NO_UNROLL
      for (unsigned round = 0; round < rounds && (round == 0 || round * stage_rows < ranked_rows); ++round) {
        if (round != 0) fill_stage(stage, item_at, round);
        __syncthreads();
        empty_stage(round, stage, writer_at);
      }
    }

    template <class LeadAt>
    WAVESORT_DEVICE void write_out_leads(const Job& job, lead* stage, LeadAt lead_at) const {
      if constexpr (Pairs) {
        with_item_writer(job, tile, shared.paired[0].to, [&](auto writer_at) { write_out(stage, lead_at, writer_at); });
      } else {
        write_out(stage, lead_at, writer_of(job.keys, tile, 0));
      }
    }

    template <class Item, class WriterAt>
    WAVESORT_DEVICE void empty_stage(unsigned round, const Item* stage, WriterAt writer_at) const {
      constexpr unsigned rows_at_once = rows_stored_together(stage_rows);
      const unsigned rows = lesser(ranked_rows, stage_rows);
      const unsigned thread = opaque(threadIdx.x);
      const unsigned lane = thread % wave_size;
      const unsigned wave_part = (round * Threads + thread) / wave_size;
      const unsigned first = wave_part * rows * wave_size;
      const unsigned count = lesser(excess(tile.count, first), rows * wave_size);
      if (count == 0) return;
      typename runs::cursor run(shared.table, wave_part, lane);
      unsigned row = 0;
      const auto move_rows = [&]<unsigned Count>(std::integral_constant<unsigned, Count> /*rows*/) {
        const unsigned mine = first + row * wave_size + lane;
        const auto write = writer_at(mine);
        const Item* const from = stage + (mine - round * rows * Threads);
        unrolled<Count>([&](unsigned i) {
          write(shared.shifts.shift_of[Count == 1 ? run.next() : run.next_together()] + i * wave_size,
                from[i * wave_size]);
        });
        row += Count;
      };
      WAVESORT_NO_UNROLL
      while ((row + rows_at_once) * wave_size <= count) move_rows(std::integral_constant<unsigned, rows_at_once>{});
      WAVESORT_NO_UNROLL
      while (row * wave_size + lane < count) move_rows(std::integral_constant<unsigned, 1>{});
    }
  };

  static WAVESORT_DEVICE void pack_digits(const Job& job, const bucket_digit<Job>& by,
                                          typename Job::wide_code* splitters, const key (&keys)[Items],
                                          const layout& tile, u32 (&digits)[batches]) {
    constexpr unsigned count = keys_mapped_together(sizeof(key));
    const u32 masks = by.map.digit_mask(by.index) * 0x0101'0101;
    const auto pack = [&](unsigned first, const typename Job::wide_code* buckets) {
      const auto low_bytes = [&](unsigned i) {
        return pick_bytes(static_cast<u32>(buckets[i]), static_cast<u32>(buckets[i + 1]), 0x40);
      };
      WAVESORT_UNROLL
      for (unsigned i = 0; i < count; i += batch) {
        if (first + i < Items) digits[(first + i) / batch] = pick_bytes(low_bytes(i), low_bytes(i + 2), 0x5410) & masks;
      }
    };
    by.map.template find_buckets<count>(job.order, splitters, keys, tile.rows, by.index * radix_bits, pack);
  }

  /// Without values, stability cannot be seen if equal keys have equal bits. The tile may then be ranked unstably if
  /// its keys all agree in the digits that earlier passes ordered, which its first and last keys show. In a long
  /// array's second pass, nearly every tile qualifies.
  static WAVESORT_DEVICE bool has_no_order_to_keep(const Job& job, const range_tile& tile,
                                                   const bucket_digit<Job>& by) {
    if (Job::has_values || !by.ties_are_identical) return false;
    if (by.index == 0) return true;
    const auto keys = job.keys.at(tile.range.where, tile.range.begin + tile.offset);
    const auto bucket_at = [&](unsigned i) { return by.map.bucket_of_code(job.order, job.order(keys.get(i))); };
    return ((bucket_at(0) ^ bucket_at(tile.count - 1)) & low_bits<typename Job::wide_code>(by.index * radix_bits)) == 0;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
