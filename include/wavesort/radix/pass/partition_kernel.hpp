// The persistent kernel that runs every partition pass of a sort in one launch: first the rounds of an array's sweep
// (plan/sweep_plan.hpp), and then the levels that split large ranges (split.hpp). Blocks take tiles from a task queue.
#pragma once

#include <wavesort/radix/pass/histogram.hpp>
#include <wavesort/radix/pass/pipelined_partition.hpp>
#include <wavesort/radix/pass/split.hpp>
#include <wavesort/radix/pass/swept_buckets.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The scratch that only the sweep of one whole array uses.
template <class Job>
struct array_space {
  const sweep_state<Job>* sweep = nullptr;  ///< null unless the launch sorts one array
  typename Job::wide_code* splitters = nullptr;
  key_and_value<Job>* spare_pairs = nullptr;  ///< for `pair_array`, or null
};

/// A round is either one entry of the array's plan or one level of splitting. Both kinds share one loop, so that the
/// partition pass is compiled only once.
template <class Job, bool Splits>
struct partition_kernel {
  Job job;
  split_space space;
  unsigned longest_tile;  ///< on this device
  array_space<Job> array;
  u64 rows;  ///< if not zero, the first large ranges are this many rows
  u64 row_length;
  bool overlaps_previous = false;  ///< may overlap the previous launch, to whose list of buckets this never appends

  template <gpu_family Family>
  struct on {
    static constexpr bool is_pipelined = Job::is_pipelined(Family);
    static constexpr bool plain_pairs =
        !is_pipelined && has_pairable_items<Job> && pairs_in_plain_pass(Family, Job::item_bytes);
    static constexpr tile_shape tile = Job::pass_tile(Family);
    static constexpr unsigned threads = tile.threads + (is_pipelined ? storing_threads : 0);
    static constexpr tile_shape shape{threads, tile.items, tile.blocks};
    using partition = std::conditional_t<
        is_pipelined, pipelined_partition<Job, tile.threads, tile.items>,
        partition_pass<Job, threads, tile.items, pass_shared_bytes(Family, tile.blocks), plain_pairs>>;
    using level = split_level<Job, threads>;
    using mover = item_mover<Job, threads, ceil_div(capacity_of(tile), threads), is_pipelined>;

    struct storage {
      static constexpr bool is_elastic = is_pipelined;

      sweep_plan<Job> plan;
      key_map<Job> level_map;
      uninitialized_array<tile_task<Job>, 1> next;
      unsigned round;
      u32 tiles;
      task_queue::storage queue;
      union {
        typename partition::storage pass;
        std::conditional_t<Splits, typename level::storage, no_value> splitting;
        typename mover::storage moving;
        u64 chunk_begins[threads / lanes_per_search];
      } task;  ///< last, since a pipelined pass leaves its end unused on a GPU with less shared memory
    };
    static_assert(!is_pipelined ||
                  sizeof(storage) + 16 <= pipelined_fixed_bytes + capacity_of(tile) * (Job::item_bytes + 3));

    /// The tiles of the current round. The round's state is in shared memory, so it takes no registers from the pass.
    struct round_tiles {
      const partition_kernel& self;
      const task_queue& queue;
      storage& shared;

      [[nodiscard]] WAVESORT_DEVICE bool is_level() const { return on::is_level(shared.plan, shared.round); }

      [[nodiscard]] WAVESORT_DEVICE tile_task<Job> task(u32 index) const {
        if constexpr (Splits) {
          if (is_level()) return level_of(self, shared.round, shared).task(index);
        }
        return planned_task(self, shared.plan, shared.round, index);
      }

      [[nodiscard]] WAVESORT_DEVICE bucket_digit<Job> digit_of(const tile_task<Job>& task) const {
        const bool identical = is_level() ? self.job.order.is_one_to_one() : shared.plan.ties_are_identical != 0;
        return {is_level() ? shared.level_map : shared.plan.map, task.splitters, task.digit, identical};
      }

      /// Between the passes over a whole array, items stay paired.
      [[nodiscard]] WAVESORT_DEVICE paired_sides<Job> paired() const {
        paired_sides<Job> sides{};
        if constexpr (has_pairable_items<Job>) {
          const sweep_plan<Job>& plan = shared.plan;
          if (is_level() || plan.prefix != 0 || plan.n > pair_array<Job>::max_items) return sides;
          const sweep_round planned = plan.rounds[shared.round];
          const auto pairs_of = [&](side which) {
            return pair_array<Job>(self.job, which, plan.n, plan.tiles[0].length, self.array.spare_pairs);
          };
          if (planned.pass != 0) sides.from = pairs_of(planned.from);
          if (planned.has_next_pass) sides.to = pairs_of(planned.to);
        }
        return sides;
      }

      /// For a tile that the whole block moves together. One thread calls this, before a barrier.
      WAVESORT_DEVICE void set_next(u32 index) const {
        shared.next[0] = task(index);
        if constexpr (plain_pairs) shared.task.pass.paired[0] = paired();
      }

      [[nodiscard]] WAVESORT_DEVICE u64 draw() const { return queue.draw(); }

      /// Describes tile `index`, drawing further tickets to skip tiles that need no move. If the round has no tile
      /// left, it sets the move to `none` and keeps the ticket for the next phase.
      WAVESORT_DEVICE void describe(u64 index, tile_task<Job>& described) const {
        WAVESORT_NO_UNROLL
        for (; index < shared.tiles; index = draw()) {
          described = task(static_cast<u32>(index));
          if (described.move != item_move::none) return;
        }
        described.move = item_move::none;
        queue.keep(index);
      }
    };

    static WAVESORT_DEVICE void run(const partition_kernel& self, storage& shared) {
      const sweep_plan<Job>& plan = shared.plan;
      if (!load_plan(self, shared.plan)) return;
      task_queue queue(self.space.lists.counts->tasks, shared.queue);
      const bool splits = has_levels(self, plan);

      WAVESORT_NO_UNROLL
      for (unsigned round = 0; splits || round < plan.round_count; ++round) {
        const bool is_level = on::is_level(plan, round);
        const u32 tiles = begin_round(self, round, is_level, queue, shared);
        if (tiles == 0) return;

        // The pass is called directly from here, because the compiler would optimise it again for each function in
        // between.
        const round_tiles source{self, queue, shared};
        u64 index = queue.open(tiles);
        if constexpr (is_pipelined) {
          if (index < tiles && (is_level || plan.rounds[round].move == item_move::partition)) {
            partition(self.job, self.longest_tile, shared.task.pass).run(source, index);
            index = queue.resume();
            round = shared.round;
          }
        }
        for (; index < tiles; index = queue.next()) {
          if (threadIdx.x == 0) source.set_next(static_cast<u32>(index));
          __syncthreads();
          const tile_task<Job>& task = shared.next[0];
          const Job& job = self.job.at_group(task.tile.range.begin);
          if (task.move == item_move::partition) {
            if constexpr (!is_pipelined)
              partition::run(job, task.tile, source.digit_of(task), task.offsets, shared.task.pass);
          } else {
            move_without_partition(job, task, shared);
          }
          round = shared.round;
        }
        if (splits || round + 1 < plan.round_count) queue.wait();
      }
    }

    static WAVESORT_DEVICE bool sweeps(const partition_kernel& self) {
      return Job::may_sweep && self.array.sweep != nullptr;
    }
    static WAVESORT_DEVICE bool is_level(const sweep_plan<Job>& plan, unsigned round) {
      return Splits && (!Job::may_sweep || round >= plan.round_count);
    }

    static WAVESORT_DEVICE bool has_levels(const partition_kernel& self, const sweep_plan<Job>& plan) {
      return Splits && (!sweeps(self) || plan.leaves_unlisted() || self.space.lists.counts->ranges[0] != 0);
    }

    /// Does all that comes before a round's tiles move, and returns how many there are.
    static WAVESORT_DEVICE u32 begin_round([[maybe_unused]] const partition_kernel& self, unsigned round, bool is_level,
                                           [[maybe_unused]] task_queue& queue, storage& shared) {
      const sweep_plan<Job>& plan = shared.plan;
      u32 tiles = is_level ? 0 : plan.tiles[static_cast<unsigned>(plan.rounds[round].part)].count;
      if constexpr (Splits) {
        if (round == plan.round_count) list_first_ranges(self, queue, shared);
        if (is_level) tiles = level_of(self, round, shared).begin(queue);
      }
      if (tiles != 0 && threadIdx.x == 0) {
        shared.round = round;
        shared.tiles = tiles;
      }
      return tiles;
    }

    static WAVESORT_DEVICE level level_of(const partition_kernel& self, unsigned round, storage& shared) {
      return {self.job, self.space, opaque(round) - shared.plan.round_count, shared.level_map, shared.task.splitting};
    }

    /// Loads the plan, and returns whether there is anything to do. A sort of rows or segments gets a plan with no
    /// rounds.
    static WAVESORT_DEVICE bool load_plan(const partition_kernel& self, sweep_plan<Job>& plan) {
      if (sweeps(self)) {
        copy_plan<threads>(plan, self.array.sweep->plan);
        return true;
      }
      if (self.rows == 0 && self.space.lists.counts->ranges[0] == 0) return false;
      if (threadIdx.x == 0) plan.round_count = 0;
      return true;
    }

    static WAVESORT_DEVICE item_range prefix_of(const sweep_plan<Job>& plan, item_move move) {
      return move == item_move::merge ? plan.part(array_part::prefix, plan.prefix_side) : item_range{};
    }

    /// Copies, reverses or merges a tile. Only the plan of a whole array asks for those moves.
    static WAVESORT_DEVICE void move_without_partition(const Job& job, const tile_task<Job>& task, storage& shared) {
      if constexpr (Job::may_sweep) {
        if (task.move != item_move::none)
          mover::run(job, task.move, task.tile, prefix_of(shared.plan, task.move), shared.task.moving);
      }
    }

    static WAVESORT_DEVICE tile_task<Job> planned_task(const partition_kernel& self, const sweep_plan<Job>& plan,
                                                       unsigned round, u32 index) {
      const sweep_round planned = plan.rounds[round];
      const tiling tiles = plan.tiles[static_cast<unsigned>(planned.part)];
      const item_range part = plan.part(planned.part, planned.from);
      const u64 offset = part.begin + u64{index} * tiles.length;
      const auto count = static_cast<unsigned>(lesser(part.begin + part.length - offset, tiles.length));
      const u64* const starts = self.array.sweep->starts[planned.digit];
      return {planned.move,
              planned.digit,
              {{0, plan.n, planned.from}, offset, count, planned.to},
              {self.space.chains, index, index, index + 1 == tiles.count, planned.pass, starts},
              self.array.splitters};
    }

    /// Lists the ranges of the first level: the rows, or the buckets that the array's passes left.
    static WAVESORT_DEVICE void list_first_ranges(const partition_kernel& self, task_queue& queue, storage& shared) {
      const work_lists& lists = self.space.lists;
      const swept_buckets<Job> swept(self.job, shared.plan, lists);
      const u64 seeds = sweeps(self) ? swept.seeds() : self.rows;
      if (seeds == 0) return;
      // The scattered loads of many searches would queue in one multiprocessor, so the seeds are spread over all the
      // blocks.
      const u64 at_once = lesser(ceil_div(seeds, opaque(gridDim.x)), threads / lanes_per_search - 1);
      const u64 tasks = ceil_div(seeds, at_once);
      for (u64 task = queue.open(tasks); task < tasks; task = queue.next()) {
        const u64 first = task * at_once;
        const auto count = static_cast<unsigned>(lesser(seeds - first, at_once));
        if (sweeps(self)) {
          swept.list(first, count, shared.task.chunk_begins);
        } else if (threadIdx.x < count) {
          lists.push_large({(first + threadIdx.x) * self.row_length, self.row_length, side::input},
                           self.job.order.end_bit, 0);
        }
      }
      queue.wait();
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
