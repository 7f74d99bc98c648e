// Runs every partition pass of a sort in one launch: the stages of an array's plan, and then the levels of splitting.
#pragma once

#include <wavesort/radix/pass/histogram.hpp>
#include <wavesort/radix/pass/split.hpp>
#include <wavesort/radix/pass/swept_buckets.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A round is a stage or a level. They share one loop, so that the partition pass is compiled once.
template <class Job, bool Splits>
struct partition_kernel {
  Job job;
  split_space space;
  const sweep_state<Job>* sweep;  ///< null unless this sorts one array
  const list_tree<Job>* tree;
  u64 rows;  ///< if not zero, the first large ranges are this many rows
  u64 row_length;
  bool joins_last = false;  ///< which sorts buckets that this adds none to

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using partition = partition_pass<Job, threads, items, room_for_pass(Family, shape.blocks)>;
    using level = split_level<Job, threads, items>;
    using mover = item_mover<Job, threads, items>;

    struct storage {
      union {
        typename partition::storage pass;
        typename level::storage splitting;
        typename mover::storage moving;
        u64 window_begins[threads / lanes_a_search];
      } task;
      sweep_plan<Job> plan;
      key_map<Job> level_map;
      uninitialized_array<tile_task, 1> next;
      unsigned round;
      task_queue::storage queue;
    };

    static WAVESORT_DEVICE void run(const partition_kernel& self, storage& shared) {
      const sweep_plan<Job>& plan = shared.plan;
      if (!load_plan(self, shared.plan)) return;
      task_queue queue(self.space.lists.counts->tasks, shared.queue);
      const bool splits =
          Splits && (self.sweep == nullptr || plan.leaves_unlisted() || self.space.lists.counts->ranges[0] != 0);

      WAVESORT_NO_UNROLL
      for (unsigned round = 0; splits || round < plan.stage_count; ++round) {
        const bool is_level = Splits && round >= plan.stage_count;
        const level splitting(self.job, self.space, opaque(round) - plan.stage_count, shared.level_map,
                              shared.task.splitting);
        if (Splits && round == plan.stage_count) list_first_ranges(self, queue, shared);
        const u32 tiles =
            is_level ? splitting.begin(queue) : plan.tiles[static_cast<unsigned>(plan.stages[round].part)].count;
        if (tiles == 0) return;

        // The pass is called from right here, since a compiler optimises it again for each function that is between.
        for (u64 ticket = queue.open(tiles); ticket < tiles; ticket = queue.next()) {
          share_task(self, splitting, is_level, round, static_cast<u32>(ticket), shared);
          const tile_task& task = shared.next[0];
          const Job& job = self.job.at_group(task.tile.range.begin);
          if (task.move == item_move::partition) {
            partition::run(job, task.tile, digit_of(self, is_level, shared), task.offsets, shared.task.pass);
          } else if (task.move != item_move::none) {
            mover::run(job, task.move, task.tile, head_of(plan, task.move), shared.task.moving);
          }
          round = shared.round;
        }
        if (splits || round + 1 < plan.stage_count) queue.wait();
      }
    }

    /// Says whether there is anything to do. Many groups have a plan with no stages.
    static WAVESORT_DEVICE bool load_plan(const partition_kernel& self, sweep_plan<Job>& plan) {
      if (self.sweep != nullptr) {
        copy_plan<threads>(plan, self.sweep->plan);
        return true;
      }
      if (self.rows == 0 && self.space.lists.counts->ranges[0] == 0) return false;
      if (threadIdx.x == 0) plan.stage_count = 0;
      return true;
    }

    /// In shared memory, the task and the round take no registers from the pass.
    static WAVESORT_DEVICE void share_task(const partition_kernel& self, const level& splitting, bool is_level,
                                           unsigned round, u32 tile, storage& shared) {
      if (threadIdx.x == 0) {
        shared.next[0] = is_level ? splitting.task(tile) : stage_task(self, shared.plan, round, tile);
        shared.round = round;
      }
      __syncthreads();
    }

    static WAVESORT_DEVICE step_digit<Job> digit_of(const partition_kernel& self, bool is_level,
                                                    const storage& shared) {
      const bool identical = is_level ? self.job.order.is_one_to_one() : shared.plan.ties_are_identical != 0;
      return {is_level ? shared.level_map : shared.plan.map, self.tree, shared.next[0].digit, identical};
    }

    static WAVESORT_DEVICE item_range head_of(const sweep_plan<Job>& plan, item_move move) {
      return move == item_move::merge ? plan.part(array_part::head, plan.head_side) : item_range{};
    }

    static WAVESORT_DEVICE tile_task stage_task(const partition_kernel& self, const sweep_plan<Job>& plan,
                                                unsigned round, u32 tile) {
      const sweep_stage stage = plan.stages[round];
      const tiling tiles = plan.tiles[static_cast<unsigned>(stage.part)];
      const item_range part = plan.part(stage.part, stage.from);
      const u64 offset = part.begin + u64{tile} * tiles.length;
      const auto count = static_cast<unsigned>(lesser(part.begin + part.length - offset, tiles.length));
      return {stage.move,
              {{0, plan.n, stage.from}, offset, count, stage.to},
              {self.space.chains, tile, tile, tile + 1 == tiles.count, stage.pass, self.sweep->starts[stage.digit]},
              stage.digit};
    }

    /// Lists the rows, or what the stages left.
    static WAVESORT_DEVICE void list_first_ranges(const partition_kernel& self, task_queue& queue, storage& shared) {
      const work_lists& lists = self.space.lists;
      const swept_buckets<Job> swept(self.job, shared.plan, lists);
      const u64 seeds = self.sweep == nullptr ? self.rows : swept.seeds();
      if (seeds == 0) return;
      // A search's scattered loads queue up in one multiprocessor, so the seeds are spread over all the blocks.
      const u64 at_once = lesser(ceil_div(seeds, opaque(gridDim.x)), threads / lanes_a_search - 1);
      const u64 tasks = ceil_div(seeds, at_once);
      for (u64 task = queue.open(tasks); task < tasks; task = queue.next()) {
        const u64 first = task * at_once;
        const auto count = static_cast<unsigned>(lesser(seeds - first, at_once));
        if (self.sweep != nullptr) {
          swept.list(first, count, shared.task.window_begins);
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
