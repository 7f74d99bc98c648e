// The pipelined form of the partition pass (partition.hpp), for a GPU with much shared memory. A block's waves are
// specialised: *rankers* load and rank one tile while *storers* look back for the previous tile and store it.
//
//     rankers:   load k+1, rank k+1, wait | stage k+1 | load k+2, rank k+2, wait | ...
//     storers:   store k                  | look back | store k+1                | ...
//
// Stores are therefore issued at an even pace, and never delay the ranking. A tile announces its counts before it waits
// for anything, and it waits only for tiles with earlier tickets, so one resident block is enough to avoid deadlock.
#pragma once

#include <wavesort/radix/pass/column_rank.hpp>
#include <wavesort/radix/pass/pair_array.hpp>
#include <wavesort/radix/pass/partition.hpp>
#include <wavesort/radix/pass/tile_task.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The block has `Rankers` threads and then `storing_threads` more.
template <class Job, unsigned Rankers, unsigned Items>
class pipelined_partition {
  using ranker = column_rank<Rankers, Items>;
  using runs = run_table<Rankers, Items>;
  using task = tile_task<Job>;
  using key = typename Job::key;
  using piece = typename Job::piece;
  using pair = key_and_value<Job>;
  static constexpr bool pairs = has_pairable_items<Job>;
  static constexpr unsigned threads = Rankers + storing_threads;
  static constexpr unsigned digits_per_storer = radix / storing_threads;

  /// Three tasks are in use at once: one being described, one being ranked and one being stored. They are kept in a
  /// ring buffer, and a tile's `slot` is its index there.
  static constexpr unsigned task_slots = 4;

  enum barrier : u8 { of_rankers, of_owners, counted, stage_empty, stage_full, first_turn };
  static constexpr unsigned barrier_count = first_turn + ranker::max_groups - 1;
  static_assert(barrier_count <= 15);

 public:
  /// `buffer` comes last, so that a device with less shared memory can truncate it and use shorter tiles.
  struct storage {
    typename ranker::storage ranking;
    runs table;
    typename Job::wide_code splitters[radix];
    partial_barrier barriers[barrier_count];
    uninitialized_array<paired_sides<Job>, 1> paired;
    uninitialized_array<task, task_slots> tasks;
    /// For each digit: its start in the stage in the low 16 bits, and its run in the high 16. Double-buffered by tile.
    alignas(16) u32 run_starts[2][radix + 4];
    i64 shift_of[radix];  ///< for each run: from a position in the stage to one in the range
    alignas(widest_access) std::byte buffer[Rankers * Items * (Job::item_bytes + 3)];
  };

  /// No tile has more than `capacity` items, which is a multiple of 64 * `Items`.
  WAVESORT_DEVICE pipelined_partition(const Job& job, unsigned capacity, storage& shared)
      : job_(job), capacity_(capacity), shared_(shared) {}

  /// Moves tiles for as long as `source` has any. One thread calls `source.draw()` for a ticket, and
  /// `source.describe(ticket, task)`, which sets `task.move` to `none` once no tile is left. `source.digit_of(task)`
  /// returns a `bucket_digit`, and `source.paired()` the `paired_sides`. All the threads call together. This begins and
  /// ends with a barrier.
  template <class Source>
  WAVESORT_DEVICE void run(const Source& source, u64 first_ticket) const {
    __syncthreads();
    if (threadIdx.x < barrier_count) shared_.barriers[threadIdx.x].open(threads_at(threadIdx.x));
    if (pairs && threadIdx.x == Rankers) shared_.paired[0] = source.paired();
    if (threadIdx.x == 0) source.describe(first_ticket, shared_.tasks[0]);
    __syncthreads();
    const bool has_tiles = shared_.tasks[0].move != item_move::none;
    unsigned slot = 0;
    if (has_tiles && wave_index() < Rankers / wave_size) {
      for (tile_input input = input_of(slot); rank_tile(source, slot, input); slot = next(slot)) continue;
    } else if (has_tiles) {
      for (; look_back_for(slot); slot = next(slot))
        store<words_stored_together>(slot, threadIdx.x - Rankers, storing_threads);
    }
    __syncthreads();
    if (threadIdx.x < barrier_count) shared_.barriers[threadIdx.x].close();
    if (has_tiles) store<1>(slot, threadIdx.x, threads);  // with nothing left to rank, every wave helps to store
    __syncthreads();
  }

 private:
  /// A warp-striped layout: each wave holds consecutive positions, striped across its lanes, so that its loads
  /// coalesce.
  struct layout {
    static constexpr unsigned rows = Items;
    static constexpr unsigned stride = wave_size;
    unsigned first;
    unsigned held;

    WAVESORT_DEVICE explicit layout(unsigned count)
        : first(opaque(threadIdx.x) / wave_size * wave_size * rows + threadIdx.x % wave_size),
          held(lesser(ceil_div(excess(count, first), wave_size), Items)) {}
    [[nodiscard]] WAVESORT_DEVICE unsigned position(unsigned i) const { return first + i * wave_size; }
  };

  /// Where a tile's items are. It is read from shared memory before the previous tile is staged, so that this tile's
  /// loads need not queue behind those writes.
  struct tile_input {
    u64 location;    ///< the address of its pairs, or else its position in the array
    unsigned count;  ///< zero if there is no tile
    unsigned where;  ///< a `side`, or `in_pairs`
  };
  static constexpr unsigned in_pairs = ~0U;

  struct ranker_barriers {
    const pipelined_partition& pass;

    WAVESORT_DEVICE void among_rankers() const { pass.wait(of_rankers); }
    WAVESORT_DEVICE void among_owners() const { pass.wait(of_owners); }
    WAVESORT_DEVICE void await_turn(unsigned group) const { pass.wait(first_turn + group - 1); }
    WAVESORT_DEVICE void pass_turn(unsigned group) const { pass.arrive(first_turn + group - 1); }
  };

  static WAVESORT_DEVICE unsigned next(unsigned slot) { return (slot + 1) % task_slots; }

  /// How many threads take part in a barrier. A turn passes between two groups.
  static WAVESORT_DEVICE unsigned threads_at(unsigned which) {
    if (which >= first_turn) return 2 * max_wave_size;
    return which == of_rankers ? Rankers : which == of_owners ? ranker::owners : threads;
  }
  WAVESORT_DEVICE void wait(unsigned which) const { shared_.barriers[which].wait(which + 1, threads_at(which)); }
  WAVESORT_DEVICE void arrive(unsigned which) const { shared_.barriers[which].arrive(which + 1, threads_at(which)); }

  // The buffer holds the stage, then one byte per staged item for its run, and then two bytes per item for the ranking.
  template <class Item>
  [[nodiscard]] WAVESORT_DEVICE Item* in_buffer(std::size_t bytes_before_each) const {
    return reinterpret_cast<Item*>(shared_.buffer + static_cast<unsigned>(bytes_before_each) * capacity_);
  }
  /// A word has the runs of one lane's items in four rows.
  [[nodiscard]] WAVESORT_DEVICE u32* staged_runs() const { return in_buffer<u32>(Job::item_bytes); }

  [[nodiscard]] WAVESORT_DEVICE tile_input input_of(unsigned slot) const {
    const range_tile& tile = shared_.tasks[slot].tile;
    const unsigned count = shared_.tasks[slot].move == item_move::none ? 0 : tile.count;
    if constexpr (pairs) {
      if (const pair_array<Job>& from = shared_.paired[0].from; from.exists())
        return {reinterpret_cast<u64>(from.at(static_cast<u32>(tile.offset))), count, in_pairs};
    }
    return {tile.range.begin + tile.offset, count, static_cast<unsigned>(tile.range.where)};
  }

  /// Ranks and stages the tile of `slot`, and returns whether another tile follows. `input` is advanced to that tile.
  template <class Source>
  WAVESORT_DEVICE bool rank_tile(const Source& source, unsigned slot, tile_input& input) const {
    const layout tile(input.count);
    const bool reads_pairs = pairs && input.where == in_pairs;
    key keys[Items];
    [[maybe_unused]] piece values[Items]{};
    load(input, tile, keys, values);

    const task& mine = shared_.tasks[slot];
    const unsigned groups = wave_max(ceil_div(input.count, ranker::items_per_group));
    const ranker_barriers barriers{*this};
    prefetch(mine.tile, reads_pairs);

    ranker ranking(shared_.ranking, in_buffer<std::byte>(Job::item_bytes + 1), groups);
    ranking.clear();
    shared_.table.clear();
    const bucket_digit<Job> by = source.digit_of(mine);
    if (by.template load_splitters<Rankers>(shared_.splitters)) barriers.among_rankers();
    if (ranking.has_items()) write_digits(by, tile, keys, ranking.digits() + tile.first);
    // The tile is padded with the greatest digit, which a stable ranking puts after all the real items.
    const auto unpadded = [&](unsigned digit, u32 count) {
      return digit == radix - 1 ? count + mine.tile.count - groups * ranker::items_per_group : count;
    };
    u64 ticket = 0;
    ranking.count(
        barriers, [&](unsigned digit, u32 count) { mine.offsets.announce(digit, unpadded(digit, count)); },
        [&](unsigned digit, u32 count, u32 start, u32 run) {
          if (unpadded(digit, count) != 0) shared_.table.add_run(run, start, unpadded(digit, count), Items);
          shared_.run_starts[slot % 2][digit] = (run - 1) << 16 | start;
          if (digit == 0) shared_.run_starts[slot % 2][radix] = mine.tile.count;
        },
        [&] { ticket = source.draw(); });
    arrive(counted);
    if constexpr (Job::has_values) {
      if (!reads_pairs)
        load_values(job_.at_group(mine.tile.range.begin), mine.tile.range, mine.tile.offset, tile, 0, values);
    }
    if (threadIdx.x == Rankers - 1) source.describe(ticket, shared_.tasks[next(slot)]);  // its wave's turn is the last
    u32 run_words[Items / 4]{};
    if (ranking.has_items()) {
      ranking.rank(barriers);
      find_runs(run_words);  // while the later groups take their turns
    }
    barriers.among_rankers();

    unsigned ranks[Items]{};
    if (ranking.has_items()) unrolled<Items>([&](unsigned i) { ranks[i] = ranking.ranks()[tile.position(i)]; });
    input = input_of(next(slot));
    wait(stage_empty);  // which also lets the next tile overwrite the ranks and the table
    if (ranking.has_items()) stage(tile, keys, values, run_words, ranks);
    arrive(stage_full);
    return input.count != 0;
  }

  /// Loads the keys, and the values if they lie beside them.
  WAVESORT_DEVICE void load(const tile_input& input, const layout& tile, key (&keys)[Items],
                            [[maybe_unused]] piece (&values)[Items]) const {
    if constexpr (pairs) {
      if (input.where == in_pairs) {
        load_pairs(device_pointer<pair>(input.location), tile, keys, values);
        return;
      }
    }
    load_keys(job_.at_group(input.location), {input.location, input.count, static_cast<side>(input.where)}, 0, tile,
              keys);
  }

  /// Prefetches into L2 this tile's values, and a later tile for whichever block takes it.
  WAVESORT_DEVICE void prefetch(const range_tile& items, [[maybe_unused]] bool reads_pairs) const {
    range_tile ahead = items;
    ahead.offset += prefetch_distance(ahead.count);
    if (ahead.offset + ahead.count > ahead.range.length) ahead.count = 0;
    if constexpr (pairs) {
      if (reads_pairs) {
        using view = typename pointer_buffers<pair, 1>::view;
        expect_items<Rankers, pair>(view{shared_.paired[0].from.at(static_cast<u32>(ahead.offset))}, ahead.count);
        return;
      }
    }
    const Job& job = job_.at_group(items.range.begin);
    expect_values<Rankers>(job, items);
    expect_keys<Rankers>(job, ahead);
  }

  WAVESORT_DEVICE void write_digits(const bucket_digit<Job>& by, const layout& tile, const key (&keys)[Items],
                                    u8* digits) const {
    constexpr unsigned together = keys_classified_together(Items);
    const unsigned mask = by.map.digit_mask(by.index);
    by.map.template find_buckets<together>(
        job_.order, +shared_.splitters, keys, whole_tile{}, by.index * radix_bits,
        [&](unsigned first, const auto* buckets) {
          unrolled<together>([&](unsigned i) { digits[(first + i) * wave_size] = static_cast<u8>(buckets[i] & mask); });
        });
    WAVESORT_NO_UNROLL
    for (unsigned i = tile.held; i < Items; ++i) digits[i * wave_size] = radix - 1;
  }

  /// Finds the run, counted from zero, of each staged position that `layout` gives this thread. The rankers do this
  /// because there are far more of them than storers.
  WAVESORT_DEVICE void find_runs(u32 (&run_words)[Items / 4]) const {
    typename runs::cursor run(shared_.table, opaque(threadIdx.x) / wave_size, threadIdx.x % wave_size);
    unrolled<Items>([&](unsigned i) { run_words[i / 4] += (run.next() - 1) << i % 4 * 8; });
  }

  WAVESORT_DEVICE void stage(const layout& tile, const key (&keys)[Items],
                             [[maybe_unused]] const piece (&values)[Items], const u32 (&run_words)[Items / 4],
                             const unsigned (&ranks)[Items]) const {
    const unsigned lane = threadIdx.x % wave_size;
    u32* const staged_words = staged_runs() + (tile.first - lane) / 4 + lane;
    unrolled<Items / 4>([&](unsigned i) { staged_words[i * wave_size] = run_words[i]; });
    unrolled<Items>([&](unsigned i) {
      if constexpr (pairs) {
        in_buffer<pair>(0)[ranks[i]] = {keys[i], values[i]};
      } else {
        in_buffer<key>(0)[ranks[i]] = keys[i];
        if constexpr (Job::has_values) in_buffer<piece>(sizeof(key))[ranks[i]] = values[i];
      }
    });
  }

  /// Finds where each run of the tile of `slot` goes, and waits until the tile is staged. Says whether another follows.
  WAVESORT_DEVICE bool look_back_for(unsigned slot) const {
    wait(counted);
    arrive(stage_empty);
    const task& mine = shared_.tasks[slot];
    const unsigned first = (opaque(threadIdx.x) - Rankers) * digits_per_storer;
    const u32* const starts = shared_.run_starts[slot % 2] + first;
    u32 counts[digits_per_storer];
    u64 destinations[digits_per_storer];
    unrolled<digits_per_storer>([&](unsigned i) { counts[i] = (starts[i + 1] - starts[i]) & 0xffff; });
    mine.offsets.resolve(first, counts, destinations);
    unrolled<digits_per_storer>([&](unsigned i) {
      if (counts[i] != 0)
        shared_.shift_of[starts[i] >> 16] = shift_of_run(mine.tile, starts[i] & 0xffff, counts[i], destinations[i]);
    });
    wait(stage_full);
    return shared_.tasks[next(slot)].move != item_move::none;
  }

  struct unpaired_item {
    typename Job::key key;
    piece value;
  };
  using staged = std::conditional_t<pairs, pair, unpaired_item>;

  [[nodiscard]] WAVESORT_DEVICE staged staged_item(unsigned position) const {
    if constexpr (pairs) {
      return in_buffer<pair>(0)[position];
    } else if constexpr (Job::has_values) {
      return unpaired_item{in_buffer<key>(0)[position], in_buffer<piece>(sizeof(key))[position]};
    } else {
      return unpaired_item{in_buffer<key>(0)[position], {}};
    }
  }

  /// Stores the tile of `slot`. The caller is number `thread` of the `workers` threads that share the work.
  template <unsigned Words>
  WAVESORT_DEVICE void store(unsigned slot, unsigned thread, unsigned workers) const {
    const range_tile tile = shared_.tasks[slot].tile;
    with_item_writer(job_.at_group(tile.range.begin), tile, shared_.paired[0].to,
                     [&](auto writer_at) { for_staged<Words>(tile.count, thread, workers, writer_at); });
  }

  /// `writer_at` comes from `with_item_writer`. A wave moves 4 * `Words` rows at a time, whose runs are in `Words`
  /// words of `staged_runs()`. The workers then share the remainder row by row.
  template <unsigned Words, class WriterAt>
  WAVESORT_DEVICE void for_staged(unsigned count, unsigned thread, unsigned workers, WriterAt writer_at) const {
    constexpr unsigned rows = 4 * Words;
    const unsigned lane = thread % wave_size;
    const unsigned in_batches = count - count % (rows * wave_size);
    WAVESORT_NO_UNROLL
    for (unsigned first = (thread - lane) * rows; first < in_batches; first += workers * rows) {
      u32 run_words[Words];
      staged items[rows];
      i64 shifts[rows];
      unrolled<Words>([&](unsigned i) { run_words[i] = staged_runs()[first / 4 + i * wave_size + lane]; });
      unrolled<rows>([&](unsigned i) { items[i] = staged_item(first + lane + i * wave_size); });
      unrolled<rows>(
          [&](unsigned i) { shifts[i] = shared_.shift_of[pick_bytes(run_words[i / 4], 0, 0x4440 + i % 4)]; });
      const auto write = writer_at(first + lane);
      unrolled<rows>([&](unsigned i) { write(shifts[i] + i * wave_size, items[i]); });
    }
    WAVESORT_NO_UNROLL
    for (unsigned position = in_batches + thread; position < count; position += workers) {
      const unsigned row = position / wave_size;
      const u32 run = pick_bytes(staged_runs()[row / 4 * wave_size + lane], 0, 0x4440 + row % 4);
      writer_at(position)(shared_.shift_of[run], staged_item(position));
    }
  }

  const Job& job_;
  unsigned capacity_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
