// The segmented merge sort, which sorts many groups by a comparator. groups/group_plan.hpp classifies the groups by
// length. A wave sorts several small groups, and a block sorts a longer one (compare/slot_sort.hpp). A group that no
// block can hold is sorted in chunks, which are then merged (compare/merge_chunks_kernel.hpp).
#pragma once

#include <wavesort/compare/merge_chunks_kernel.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/groups/transpose.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The plan. Its constructor takes its scratch, and `run` launches its kernels. `Tile` is a Config's `shape_setting`.
template <class Job, class Groups, class Tile>
class group_merge_sort {
  static constexpr tile_shape shape = group_merge_shape<Tile>(sizeof(typename Job::key));
  using setting = shape_setting<shape.threads, shape.items, shape.blocks>;
  using agent = wave_merge_agent<Job>;
  static_assert(capacity_of(shape) <= 65536, "wavesort: a block sorts at most 65,536 items by a comparator");

 public:
  /// Takes scratch for a spare copy of the items only if a group may be merged or transposed.
  group_merge_sort(scratch_layout& layout, const Groups& groups, const Job& job, plan_settings settings)
      : job_(job),
        groups_(groups),
        plan_(layout, as_rows(groups),
              {agent::is_used ? min_wave_size * agent::lane_items : 0,
               {longest_of(0), longest_of(1), longest_of(2), longest_of(3)},
               max_count},
              settings),
        splits_(layout.take<chunk_split>(plan_.chunk_capacity)) {
    if (plan_.chunk_capacity != 0 || is_transposed()) take_spare(layout, job_.keys, job_.values, groups.items());
    if (plan_.chunk_capacity != 0 && !job.wants_keys) take_output(layout, job_.keys, groups.written().extent());
  }

  void run(launcher& gpu) const {
    if constexpr (std::same_as<Groups, axis_lines>) {
      if (is_transposed()) {
        sort_transposed(gpu, groups_, job_, [&](const Job& rows) { sort_groups(gpu, rows); });
        return;
      }
    }
    sort_groups(gpu, job_);
  }

 private:
  [[nodiscard]] bool is_transposed() const {
    if constexpr (std::same_as<Groups, axis_lines>) return groups_.inner > 1;
    return false;
  }

  void sort_groups(launcher& gpu, const Job& job) const {
    plan_.run(gpu, agent{job}, [&] {
      using sort = sort_pieces_kernel<Job, setting>;
      constexpr bool is_regular = std::derived_from<Groups, regular_groups>;
      if (is_regular && plan_.max_chunks != 0) gpu.zero(plan_.lists.counts);
      for (unsigned kind = chunked_class + 1; kind-- != 0;) {
        const unsigned threads = threads_of(lesser(kind, chunked_class - 1));
        const u64 pieces = plan_.max_pieces(kind);
        if (pieces == 0) continue;
        gpu.launch("sort on chip", is_regular ? pieces : lesser(pieces, gpu.resident_blocks<sort>(threads)),
                   sort{job, plan_.lists, kind}, threads);
      }
      if (plan_.max_chunks == 0) return;
      gpu.launch_resident("merge chunks", plan_.max_chunks,
                          merge_chunks_kernel<Job, setting>{job, plan_.lists, splits_});
    });
  }

  /// The block size of a size class. Each class has half the threads of the next, rounded up to whole waves.
  static constexpr unsigned threads_of(unsigned kind) {
    return ceil_div(shape.threads >> (chunked_class - 1 - kind), max_wave_size) * max_wave_size;
  }
  /// The length of the longest group in a size class. Where several classes have the same block size, only the last is
  /// used.
  static constexpr u64 longest_of(unsigned kind) {
    return kind + 1 < chunked_class && threads_of(kind) == threads_of(kind + 1) ? 0 : threads_of(kind) * shape.items;
  }

  Job job_;
  Groups groups_;
  group_plan<rows_of<Groups>> plan_;
  chunk_split* splits_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
