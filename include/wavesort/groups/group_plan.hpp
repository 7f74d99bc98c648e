// The host's side of groups/long_groups.hpp. It sizes the work lists, and fills them through the dispatcher.
#pragma once

#include <wavesort/groups/dispatch.hpp>
#include <wavesort/groups/long_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An algorithm's size classes.
struct group_limits {
  unsigned small_group;        ///< the longest group that goes to part of a wave
  u64 longest[chunked_class];  ///< of each class; the last is also the minimum chunk length
  u64 max_chunks;              ///< the chunk length grows so that n items make at most this many
};

/// The most groups that can have more than `length` items each, unless segments overlap.
u64 max_groups_over(const auto& groups, u64 length) {
  return groups.longest() > length ? lesser(groups.max_groups(), groups.items() / (length + 1)) : 0;
}

/// How long groups are cut. The `length` of a chunk is a multiple of `unit`, and is long enough that `n` items fill at
/// most `max_full` chunks. Each of the `groups` may also end in a partial chunk.
struct chunking {
  u64 length;
  u64 max_chunks;

  chunking(u64 n, u64 unit, u64 max_full, u64 groups)
      : length(larger(ceil_div(n, max_full * unit), 1) * unit),
        max_chunks(groups != 0 ? lesser(n / unit, max_full) + groups : 0) {}
};

/// The constructor takes the lists from scratch.
template <class Groups>
class group_plan {
  static constexpr bool is_regular = std::derived_from<Groups, regular_groups>;

 public:
  long_groups lists;
  u64 max_groups[chunked_class + 1]{};  ///< an upper bound on the groups of each class
  u64 max_chunks = 0;
  u64 chunk_capacity = 0;  ///< at least `max_chunks`, and never falls as the groups grow

  group_plan(scratch_layout& layout, const Groups& groups, const group_limits& limits, plan_settings settings)
      : groups_(groups), settings_(settings) {
    settings_.small_segment = lesser(settings.small_segment, limits.small_group);
    const u64 min_chunk = limits.longest[chunked_class - 1];
    max_groups[chunked_class] = lesser(max_groups_over(groups, min_chunk), limits.max_chunks);
    const chunking chunks(groups.items(), min_chunk, limits.max_chunks, max_groups[chunked_class]);
    lists.chunk_length = chunks.length;
    max_chunks = chunk_capacity = chunks.max_chunks;
    u64 shorter = settings_.small_segment;
    for (unsigned size_class = 0; size_class < chunked_class; ++size_class) {
      if (limits.longest[size_class] <= shorter) continue;
      lists.longest[size_class] = limits.longest[size_class];
      max_groups[size_class] = max_groups_over(groups, shorter);
      shorter = limits.longest[size_class];
    }
    lists.longest[chunked_class - 1] = lists.chunk_length;
    if (!is_regular || chunk_capacity != 0) lists.counts = layout.take<group_counts>(1);
    if constexpr (is_regular) {
      take_rows(groups);
    } else {
      lists.take_lists(layout, max_groups, chunk_capacity);
    }
    if (groups.longest() <= lists.chunk_length) max_groups[chunked_class] = max_chunks = 0;
  }

  [[nodiscard]] u64 max_pieces(unsigned size_class) const {
    return size_class == chunked_class ? max_chunks : max_groups[size_class];
  }

  /// Gives the small groups to `agent`, and calls `finish_long()` if there can be longer ones. For regular groups,
  /// `lists.counts` is not zeroed.
  template <class Agent, class FinishLong>
  void run(launcher& gpu, const Agent& agent, FinishLong finish_long) const {
    if constexpr (is_regular) {
      if (groups_.length.is_on_device()) {
        finish_long();
        return;
      }
    }
    detail::dispatch(gpu, groups_, finish<Agent, FinishLong>{*this, agent, finish_long});
  }

 private:
  template <class Agent, class FinishLong>
  struct finish {
    const group_plan& plan;
    const Agent& agent;
    FinishLong& finish_long;

    [[nodiscard]] const plan_settings& settings() const { return plan.settings_; }
    [[nodiscard]] Agent wave_agent() const { return agent; }
    [[nodiscard]] long_groups lists(const launcher& /*gpu*/) const { return plan.lists; }
    static bool in_blocks(launcher& /*gpu*/, const regular_groups& /*groups*/) { return false; }
    void across_blocks(launcher& /*gpu*/, const regular_groups& /*groups*/) const { finish_long(); }
    void finish_listed(launcher& /*gpu*/, u64 /*longest*/) const { finish_long(); }
  };

  void take_rows(const regular_groups& rows) {
    lists.take_rows(rows.count, rows.length, rows.in_stride, lists.class_of(rows.longest()));
    for (unsigned size_class = 0; size_class <= chunked_class; ++size_class)
      max_groups[size_class] = size_class == lists.row_class ? rows.count : 0;
    max_chunks = max_groups[chunked_class] * lists.chunks_per_row;
  }

  Groups groups_;
  plan_settings settings_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
