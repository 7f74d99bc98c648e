// Sends each group of a selection to a wave, a block or many blocks.
#pragma once

#include <wavesort/groups/dispatch.hpp>
#include <wavesort/select/launches.hpp>
#include <wavesort/select/output_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Where groups/classify.hpp puts the segments that are too long for a wave: those for a small block, those for a
/// large one, and those that are chunked.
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
    // With the class a constant, a wave's lanes share one atomic.
    unrolled<classes>([&](unsigned kind) {
      if (is_pushed || length > longest[kind]) return;
      is_pushed = true;
      const u64 place = fetch_add(lists[kind].size, 1);
      if (place < lists[kind].room) lists[kind].numbers[place] = number;
    });
  }
};

/// Small rows go to waves. Other rows, and a few segments, get a block each by their numbers. Many segments are
/// classified first. It takes its scratch when it is made.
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
    if (are_ragged) return;  // they are classified only if all are small
    const u64 count = groups.most_groups();
    const u64 rooms[]{lesser(count, groups.items() / (settings.small_segment + 1)),
                      lesser(count, groups.items() / (longest_for_small_block + 1)), block::most_chunked};
    for (unsigned kind = 0; kind < select_lists::classes; ++kind) {
      lists_.lists[kind] = {layout.take<u64>(rooms[kind]),
                            lists_.counts != nullptr ? lists_.counts->of_class + kind : nullptr, rooms[kind]};
    }
  }

  /// `Launches` is a class of select/launches.hpp.
  template <class Launches>
  void run(launcher& gpu, const Query& query, const Launches& launches) const {
    // A kernel that selects also marks, unless it may not see every group, or the marks would be most of its work.
    Query selecting = query;
    selecting.marks = !is_classified() && !are_small_rows() && query.width() <= block::tile;
    if (!selecting.marks) mark(gpu, query);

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
    auto all = selected(gpu, Launches::least_chunked);
    if (groups_.most_groups() > block::most_chunked || all.longest <= all.longest_whole) all.most_chunked = 0;
    all.shortest = least_length();
    launches(gpu, selecting, all, groups_.most_groups());
  }

  /// Marks the places that the groups leave empty, in a launch of its own if there can be any.
  void mark([[maybe_unused]] launcher& gpu, [[maybe_unused]] const Query& query) const {
    if constexpr (Query::has_marks()) {
      if (!query.is_filled_by(least_length()))
        visit_output(gpu, "mark empty places", selected_spans(gpu, groups_), query.width(), mark_missing<Query>{query});
    }
  }

 private:
  /// For groups/dispatch.hpp.
  template <class Launches>
  struct finish {
    const select_routing& routing;
    const Query& query;
    const Launches& launches;

    static plan_settings settings() { return select_routing::settings; }
    [[nodiscard]] auto wave_agent() const { return query.wave_agent(); }

    [[nodiscard]] select_lists lists(const launcher& gpu) const {
      select_lists all = routing.lists_;
      all.longest[select_lists::for_large_block] = routing.longest_whole(gpu, Launches::least_chunked);
      all.longest[select_lists::for_small_block] =
          lesser(longest_for_small_block, all.longest[select_lists::for_large_block]);
      all.longest[select_lists::for_all_blocks] = max_count;
      return all;
    }

    /// The longest go first, since they take longest.
    void finish_listed(launcher& gpu, u64 longest) const {
      const select_lists all = lists(gpu);
      for (unsigned kind = select_lists::classes; kind-- != 0;) {
        auto some = routing.selected(gpu, Launches::least_chunked);
        some.list = all.lists[kind];
        some.shortest = larger(kind != 0 ? all.longest[kind - 1] : 0, settings().small_segment) + 1;
        some.longest = lesser(all.longest[kind], longest);
        if (some.longest <= some.longest_whole) some.most_chunked = 0;
        if (some.shortest <= some.longest) launches(gpu, query, some, routing.groups_.most_groups());
      }
    }
  };

  [[nodiscard]] bool are_small_rows() const {
    return std::same_as<Groups, equal_rows> && groups_.longest() <= settings.small_segment;
  }

  [[nodiscard]] bool is_classified() const {
    if (are_ragged) return groups_.longest() <= settings.small_segment;
    return !are_regular && groups_.most_groups() > block::most_chunked;
  }

  /// What every group is sure to have.
  [[nodiscard]] u64 least_length() const {
    if constexpr (are_regular) {
      return groups_.length.is_on_device() ? 0 : groups_.longest();
    } else {
      return 0;
    }
  }

  /// A group is chunked if it is more than a multiprocessor's share of the items. Unless segments overlap, the list of
  /// such groups has room for all. Groups that are fewer than the multiprocessors cannot fill them, whatever their
  /// lengths on the device turn out to be.
  [[nodiscard]] u64 longest_whole(const launcher& gpu, u64 least_chunked) const {
    const u64 sharing = lesser(gpu.multiprocessors(), block::most_chunked);
    const u64 share = groups_.most_groups() < sharing ? 0 : groups_.items() / sharing;
    return lesser(larger(share, least_chunked), block::count_limit);
  }

  [[nodiscard]] auto selected(launcher& gpu, u64 least_chunked) const {
    return selected_groups<decltype(selected_spans(gpu, groups_))>{
        selected_spans(gpu, groups_), {}, 0, groups_.longest(), longest_whole(gpu, least_chunked), block::most_chunked};
  }

  Groups groups_;
  select_lists lists_;
};

/// The plan of a query that writes one item for each group.
template <class Config, class Groups, class Query>
auto plan_cuts(scratch_layout& layout, const Groups& groups, const Query& query) {
  const select_routing<Config, Query, Groups> routing(layout, groups);
  const cut_launches<Config, Query> cuts(layout, group_bounds::of(groups));
  return [=](auto& gpu) { routing.run(gpu, query, cuts); };
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
