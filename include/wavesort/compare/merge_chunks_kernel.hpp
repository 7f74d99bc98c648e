// Merges the sorted chunks of every long group by merge path, with all the passes in one launch. A chunk is one tile
// long. Each pass merges pairs of sorted runs, in phases of a task queue: it finds the split of each tile (see
// compare/merge_splits.hpp), checks the splits if the comparator is not trusted, and merges the tiles.
#pragma once

#include <wavesort/compare/slot_sort.hpp>
#include <wavesort/compare/tile_merger.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The split of the output tile that covers a chunk's positions in the current pass.
struct chunk_split {
  u64 split;
  /// Set in the first chunk of a pair of runs whose splits would lose items. Those runs are concatenated, not merged.
  u64 disagrees;
};

template <class Job, class Shape>
struct merge_chunks_kernel {
  Job job;
  long_groups groups;
  chunk_split* splits;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    static constexpr u64 tile = capacity_of(shape);
    static constexpr bool trusted = is_trusted_order<typename Job::key, decltype(Job::less)>;
    using key_runs = merge_buffers<decltype(Job::keys), decltype(Job::keys), decltype(Job::keys)>;
    using value_runs = merge_buffers<decltype(Job::values), decltype(Job::values), decltype(Job::values)>;
    using merger = tile_merger<key_runs, value_runs, shape.threads, shape.items, trusted>;

    /// The work for one chunk in one pass: an output tile of the merge of runs a and b.
    struct chunk_task {
      u64 a_first;  ///< on the side that is read; the second run follows the first
      u64 a_count;
      u64 b_count;
      u64 diagonal;  ///< the tile's offset in the merge of the two runs
      u64 out_first;
      unsigned count;  ///< zero if the group is done
      side from;

      WAVESORT_DEVICE chunk_task(const merge_chunks_kernel& self, u64 i, unsigned pass) {
        const group_chunk chunk = self.groups.chunk(i);
        const u64 run = tile << pass;
        const u64 pair = (chunk.offset / tile >> pass >> 1) * 2 * run;
        const u64 in_spare = self.job.strides.dense_begin(chunk.group);
        const u64 in_output = self.job.strides.out_begin(chunk.group);
        from = side_before(pass, ceil_div(chunk.group.length, tile));
        a_first = (from == side::spare ? in_spare : in_output) + pair;
        a_count = lesser(excess(chunk.group.length, pair), run);
        b_count = lesser(excess(chunk.group.length, pair + run), run);
        diagonal = chunk.offset - pair;
        out_first = (from == side::spare ? in_output : in_spare) + chunk.offset;
        count = run < chunk.group.length ? chunk.length : 0;
      }

      /// The split at the end of this tile.
      [[nodiscard]] WAVESORT_DEVICE u64 end_split(const chunk_split* own) const {
        return diagonal + count == a_count + b_count ? a_count : own[1].split;
      }
    };

    struct storage {
      typename merger::storage merging;
      task_queue::storage queue;
    };

    static WAVESORT_DEVICE void run(const merge_chunks_kernel& self, storage& shared) {
      if (self.groups.max_chunks() <= 1) return;
      task_queue queue(self.groups.counts->tasks, shared.queue);
      const auto phase = [&](unsigned chunks_per_task, auto body) {
        const auto tasks = [&] { return ceil_div(self.groups.chunks(), chunks_per_task); };
        for (u64 task = queue.open(tasks()); task < tasks(); task = queue.next()) body(task * chunks_per_task);
        queue.wait();
      };
      WAVESORT_NO_UNROLL
      for (unsigned pass = 0; u64{1} << pass < self.groups.max_chunks(); ++pass) {
        // The scattered loads of the searches queue up in one multiprocessor, so a task has only a few searches.
        const auto by_threads = [&](auto body) {
          phase(search_threads, [&](u64 first) {
            const u64 i = first + threadIdx.x;
            if (threadIdx.x < search_threads && i < self.groups.chunks())
              body(self, chunk_task(self, i, pass), self.splits + i);
          });
        };
        by_threads([](auto&&... arguments) { find_split(arguments...); });
        if constexpr (!trusted) by_threads([](auto&&... arguments) { check_split(arguments...); });
        phase(1, [&](u64 i) { merge(self, {self, i, pass}, self.splits + i, shared); });
      }
    }

    static WAVESORT_DEVICE void find_split(const merge_chunks_kernel& self, const chunk_task& task, chunk_split* own) {
      if (task.count == 0) return;
      const auto keys = self.job.keys.at(task.from, task.a_first);
      auto less = self.job.less;
      const u64 opposite = task.a_count + task.diagonal - 1;
      *own = {first_where<2>(excess(task.diagonal, task.b_count), lesser(task.diagonal, task.a_count),
                             [&](u64 a) { return less(keys.get(opposite - a), keys.get(a)); }),
              0};
    }

    static WAVESORT_DEVICE void check_split(const merge_chunks_kernel& /*self*/, const chunk_task& task,
                                            chunk_split* own) {
      if (task.count != 0 && task.end_split(own) - own->split > task.count)
        store_relaxed(&(own - task.diagonal / tile)->disagrees, u64{1});
    }

    static WAVESORT_DEVICE void merge(const merge_chunks_kernel& self, const chunk_task& task, const chunk_split* own,
                                      storage& shared) {
      if (task.count == 0) return;
      const bool concatenates = !trusted && (own - task.diagonal / tile)->disagrees != 0;
      const u64 begin = concatenates ? lesser(task.diagonal, task.a_count) : own->split;
      const u64 end = concatenates ? lesser(task.diagonal + task.count, task.a_count) : task.end_split(own);
      // The clamps do nothing unless segments overlap. Then they keep the reads within the runs.
      const tile_inputs inputs{task.a_first + begin, task.a_first + task.a_count + task.diagonal - begin,
                               static_cast<unsigned>(lesser(excess(end, begin), task.count)), task.count};
      const key_runs keys{self.job.keys, self.job.keys, self.job.keys};
      const value_runs values{self.job.values, self.job.values, self.job.values};
      const merger tiles{keys, values, task.from, other(task.from), shared.merging};
      typename Job::key loaded[shape.items]{};
      tiles.load_keys(inputs, loaded);
      tiles.stage_keys(loaded);
      auto less = self.job.less;
      tiles.merge(inputs, task.out_first, less);
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
