// Routes each group of a selection, by its length, to a wave, a block or many blocks. select/selected_groups.hpp
// defines "chunked".
#pragma once

#include <wavesort/groups/group_plan.hpp>
#include <wavesort/select/launches.hpp>
#include <wavesort/select/output_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The lists to which groups/classify.hpp appends the segments that are too long for a wave. There is one for small
/// blocks, one for large blocks, and one for the segments that are chunked.
struct select_lists {
  static constexpr bool takes_any_overlap = true;
  enum size_class : u8 { for_small_block, for_large_block, for_all_blocks };
  static constexpr unsigned classes = for_all_blocks + 1;

  struct sizes {
    u64 of_class[classes];
  };

  sizes* counts = nullptr;
  number_list lists[classes]{};
  u64 longest[classes]{};

  WAVESORT_DEVICE void push_segment(u64 number, u64 /*begin*/, u64 length) const {
    bool is_pushed = false;
    // Unrolling makes the class a constant, so the lanes of a wave can share one atomic.
    unrolled<classes>([&](unsigned kind) {
      if (is_pushed || length > longest[kind]) return;
      is_pushed = true;
      const u64 index = fetch_add(lists[kind].size, 1);
      if (index < lists[kind].capacity) lists[kind].numbers[index] = number;
    });
  }
};

/// A length that every group is guaranteed to have.
template <class Groups>
u64 min_length([[maybe_unused]] const Groups& groups) {
  if constexpr (std::derived_from<Groups, regular_groups>) {
    return groups.length.is_on_device() ? 0 : groups.longest();
  } else {
    return 0;
  }
}

/// Small rows go to waves. Other rows, and segments if there are few, get one block each, which finds its group by
/// number. If there are many segments, a kernel first classifies them by length. The constructor reserves the scratch.
template <class Config, class Query, class Groups>
class select_routing {
  using block = select_block<Config, Query>;
  static constexpr plan_settings settings = settings_of<Config>;
  static constexpr bool are_regular = std::derived_from<Groups, regular_groups>;
  static constexpr bool are_ragged = std::same_as<Groups, ragged_groups>;
  static constexpr u64 longest_for_small_block =
      larger(tiles_of_small_block * max_wave_size * block::shape.items, settings.small_segment);

 public:
  select_routing(scratch_layout& layout, const Groups& groups) : groups_(groups) {
    if (are_regular || (!are_ragged && !is_classified())) return;
    lists_.counts = layout.take<select_lists::sizes>(1);
    if (are_ragged) return;  // ragged rows are classified only if all are small, so they need no lists
    const u64 capacities[]{max_groups_over(groups, settings.small_segment),
                           max_groups_over(groups, longest_for_small_block), block::max_chunked};
    for (unsigned kind = 0; kind < select_lists::classes; ++kind) {
      lists_.lists[kind] = {layout.take<u64>(capacities[kind]),
                            lists_.counts != nullptr ? lists_.counts->of_class + kind : nullptr, capacities[kind]};
    }
  }

  /// `Launches` is `head_launches` or `cut_launches`, from select/launches.hpp.
  template <class Launches>
  void run(launcher& gpu, const Query& query, const Launches& launches) const {
    // The selection kernel also marks the missing items, unless it might not visit every group, or the output is so
    // wide that marking would be most of its work.
    Query selecting = query;
    selecting.marks_missing = !query.is_filled_by(min_length(groups_)) && !is_classified() && !are_small_rows() &&
                              query.width() <= block::tile;
    if (!selecting.marks_missing) mark(gpu, query);

    if constexpr (std::same_as<Groups, equal_rows>) {
      if (are_small_rows()) {
        if (groups_.longest() != 0) finish_small_rows(gpu, groups_, query.wave_agent(), settings.reach);
        return;
      }
    }
    if constexpr (!are_regular) {
      if (is_classified()) {
        detail::dispatch(gpu, groups_, finish<Launches>{*this, selecting, launches});
        return;
      }
    }
    auto all = groups_for_launch(gpu, Launches::chunking_threshold);
    if (groups_.max_groups() > block::max_chunked || all.longest <= all.longest_unchunked) all.max_chunked = 0;
    all.shortest = min_length(groups_);
    launches(gpu, selecting, all, groups_.max_groups());
  }

  /// Marks the output items that the groups do not fill, in a separate launch. It launches nothing if none can be
  /// missing.
  void mark([[maybe_unused]] launcher& gpu, [[maybe_unused]] const Query& query) const {
    if constexpr (Query::can_mark_missing()) {
      if (!query.is_filled_by(min_length(groups_)))
        visit_output(gpu, "mark empty places", selected_spans(gpu, groups_), query.width(), mark_missing<Query>{query});
    }
  }

 private:
  /// The `Finish` of groups/dispatch.hpp.
  template <class Launches>
  struct finish {
    const select_routing& routing;
    const Query& query;
    const Launches& launches;

    static plan_settings settings() { return select_routing::settings; }
    [[nodiscard]] auto wave_agent() const { return query.wave_agent(); }

    [[nodiscard]] select_lists lists(const launcher& gpu) const {
      select_lists all = routing.lists_;
      all.longest[select_lists::for_large_block] = routing.longest_unchunked(gpu, Launches::chunking_threshold);
      all.longest[select_lists::for_small_block] =
          lesser(longest_for_small_block, all.longest[select_lists::for_large_block]);
      all.longest[select_lists::for_all_blocks] = max_count;
      return all;
    }

    /// The class of the longest segments is launched first, since it takes the most time.
    void finish_listed(launcher& gpu, u64 longest) const {
      const select_lists all = lists(gpu);
      for (unsigned kind = select_lists::classes; kind-- != 0;) {
        auto some = routing.groups_for_launch(gpu, Launches::chunking_threshold);
        some.list = all.lists[kind];
        some.shortest = larger(kind != 0 ? all.longest[kind - 1] : 0, settings().small_segment) + 1;
        some.longest = lesser(all.longest[kind], longest);
        if (some.longest <= some.longest_unchunked) some.max_chunked = 0;
        if (some.shortest <= some.longest) launches(gpu, query, some, routing.groups_.max_groups());
      }
    }
  };

  [[nodiscard]] bool are_small_rows() const {
    return std::same_as<Groups, equal_rows> && groups_.longest() <= settings.small_segment;
  }

  [[nodiscard]] bool is_classified() const {
    if (are_ragged) return groups_.longest() <= settings.small_segment;
    return !are_regular && groups_.max_groups() > block::max_chunked;
  }

  /// The length above which a group is chunked, which is one multiprocessor's share of the items. Unless segments
  /// overlap, the list of chunked groups can then hold them all. If there are fewer groups than multiprocessors, one
  /// block per group cannot fill the GPU whatever their lengths on the device, so only `chunking_threshold` applies.
  [[nodiscard]] u64 longest_unchunked(const launcher& gpu, u64 chunking_threshold) const {
    const u64 sharing = lesser(gpu.multiprocessors(), block::max_chunked);
    const u64 share = groups_.max_groups() < sharing ? 0 : groups_.items() / sharing;
    return lesser(larger(share, chunking_threshold), block::count_limit);
  }

  [[nodiscard]] auto groups_for_launch(launcher& gpu, u64 chunking_threshold) const {
    return selected_groups<decltype(selected_spans(gpu, groups_))>{selected_spans(gpu, groups_),
                                                                   {},
                                                                   0,
                                                                   groups_.longest(),
                                                                   longest_unchunked(gpu, chunking_threshold),
                                                                   block::max_chunked};
  }

  Groups groups_;
  select_lists lists_;
};

/// Makes the plan for a query that writes one item per group.
template <class Config, class Groups, class Query>
auto plan_cuts(scratch_layout& layout, const Groups& groups, const Query& query) {
  const select_routing<Config, Query, Groups> routing(layout, groups);
  const cut_launches<Config, Query> cuts(layout, group_bounds::of(groups));
  return [=](auto& gpu) { routing.run(gpu, query, cuts); };
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
