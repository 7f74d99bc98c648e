// The host's side of groups/long_groups.hpp: the lists' room, and the `Finish` of groups/dispatch.hpp that fills them.
#pragma once

#include <wavesort/groups/dispatch.hpp>
#include <wavesort/groups/long_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// How an algorithm divides its groups.
struct group_limits {
  unsigned small_group;    ///< the longest that goes to part of a wave
  u64 longest[in_chunks];  ///< of each class; the last is also the least length of a chunk
  u64 most_chunks;         ///< chunks and the last class grow so that n items make no more than this
};

/// A plan takes its scratch when it is made.
template <class Groups>
class group_plan {
  static constexpr bool is_regular = std::derived_from<Groups, regular_groups>;

 public:
  long_groups lists;
  u64 most[in_chunks + 1]{};  ///< groups of each class
  u64 most_chunks = 0;
  u64 chunk_room = 0;  ///< no less than that, and never less for longer groups

  group_plan(scratch_layout& layout, const Groups& groups, const group_limits& limits, plan_settings settings)
      : groups_(groups), settings_(settings) {
    settings_.small_segment = lesser(settings.small_segment, limits.small_group);
    const u64 n = groups.items();
    const u64 count = groups.most_groups();
    const u64 least = limits.longest[in_chunks - 1];
    lists.chunk_length = larger(ceil_div(n, limits.most_chunks * least), 1) * least;
    u64 shorter = settings_.small_segment;
    for (unsigned kind = 0; kind < in_chunks; ++kind) {
      if (limits.longest[kind] <= shorter) continue;
      lists.longest[kind] = limits.longest[kind];
      most[kind] = groups.longest() > shorter ? lesser(count, n / (shorter + 1)) : 0;
      shorter = limits.longest[kind];
    }
    lists.longest[in_chunks - 1] = lists.chunk_length;
    if (groups.longest() > least) {
      most[in_chunks] = lesser(lesser(count, n / (least + 1)), limits.most_chunks);
      most_chunks = chunk_room = lesser(n / least, limits.most_chunks) + most[in_chunks];
    }
    if (!is_regular || chunk_room != 0) lists.counts = layout.take<group_counts>(1);
    if constexpr (is_regular) {
      take_rows(groups);
    } else {
      lists.take_lists(layout, most, chunk_room);
    }
    if (groups.longest() <= lists.chunk_length) most[in_chunks] = most_chunks = 0;
  }

  [[nodiscard]] u64 most_pieces(unsigned kind) const { return kind == in_chunks ? most_chunks : most[kind]; }

  /// Gives the small groups to `agent`, and calls `finish_long()` if there can be others. The counts of regular groups
  /// are not cleared.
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
    [[nodiscard]] long_groups lists(const launcher& /*run*/) const { return plan.lists; }
    static bool in_blocks(launcher& /*run*/, const regular_groups& /*groups*/) { return false; }
    void across_blocks(launcher& /*run*/, const regular_groups& /*groups*/) const { finish_long(); }
    void finish_listed(launcher& /*run*/, u64 /*longest*/) const { finish_long(); }
  };

  void take_rows(const regular_groups& rows) {
    lists.take_rows(rows.count, rows.length, rows.in_stride, lists.class_of(rows.longest()));
    for (unsigned kind = 0; kind <= in_chunks; ++kind) most[kind] = kind == lists.row_class ? rows.count : 0;
    most_chunks = most[in_chunks] * lists.chunks_a_row;
  }

  Groups groups_;
  plan_settings settings_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
