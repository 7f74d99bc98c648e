// The launches that finish groups which are too long for a wave. Each class takes its scratch when it is made, and has:
//
//   least_chunked                                  no group of up to this length is chunked
//   operator()(gpu, query, groups, slot_count)    finishes some `selected_groups`, which have at most `slot_count`
#pragma once

#include <cmath>
#include <wavesort/call/scratch.hpp>
#include <wavesort/select/cut_kernel.hpp>
#include <wavesort/select/head_kernel.hpp>
#include <wavesort/select/rounds_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What the host knows of a call's groups.
struct group_bounds {
  u64 count;
  u64 longest;
  u64 items;  ///< that they lie in

  template <class Groups>
  static group_bounds of(const Groups& groups) {
    return {groups.most_groups(), groups.longest(), groups.items()};
  }
};

/// The block that a query gets under a Config.
template <class Config, class Query>
struct select_block {
  static constexpr unsigned least_threads = larger(Query::least_bins / select_bins_per_thread, max_wave_size);
  static constexpr tile_shape shape = select_shape<tile_setting<Config>>(sizeof(typename Query::code), least_threads);
  using setting = shape_setting<shape.threads, shape.items, shape.blocks>;
  static constexpr u64 tile = capacity_of(shape);
  static constexpr unsigned most_chunked = lesser(shape.threads, most_chunked_groups);
  static constexpr u32 count_limit = longest_piece(settings_of<Config>.reach);

  /// The slots that need scratch, where no group of up to `least_chunked` items is chunked.
  static u64 chunked_slots(const group_bounds& groups, u64 least_chunked) {
    return groups.longest > lesser(least_chunked, count_limit) ? lesser(groups.count, most_chunked) : 0;
  }

  /// At least the `needed` threads, and more if there are too few groups to fill the GPU.
  static unsigned threads_for(const launcher& gpu, u64 needed, u64 groups, u64 longest) {
    const u64 filling = lesser(u64{gpu.multiprocessors()} * filling_threads / groups, longest / select_loads);
    return static_cast<unsigned>(lesser(std::bit_ceil(larger(larger(needed, filling), least_threads)), shape.threads));
  }

  /// Launches a block for each slot. Only the device knows the size of a list, so there the blocks stride.
  template <class Kernel>
  static void launch(launcher& gpu, const char* stage, const Kernel& kernel, u64 slot_count, unsigned threads) {
    const bool is_listed = kernel.groups.list.size != nullptr;
    gpu.launch(stage, is_listed ? lesser(slot_count, gpu.resident_blocks<Kernel>(threads)) : slot_count, kernel,
               threads);
  }
};

/// For heads that are sorted on chip.
template <class Config, class Query>
class head_launches {
  using block = select_block<Config, Query>;
  using code = typename Query::code;
  static constexpr u64 list_capacity = block::tile / 2;
  static constexpr u64 longest_head = list_capacity / 2;

 public:
  static constexpr u64 least_chunked = tiles_before_maxima * block::tile;

  /// A group that 32 bits cannot count must be sure to be chunked.
  static bool takes(const group_bounds& groups, u64 k) {
    return (k <= longest_head || groups.longest <= list_capacity) &&
           (groups.longest <= block::count_limit || groups.count <= block::most_chunked);
  }

  /// A longer head than it takes gets the scratch of the longest, so that scratch never falls as `k` grows.
  head_launches(scratch_layout& layout, const group_bounds& groups, u64 k)
      : items_(groups.items), k_(lesser(k, groups.longest)) {
    const u64 slot_count = block::chunked_slots(groups, least_chunked);
    if (slot_count == 0) return;
    const u64 head = lesser(k_, longest_head);
    // Balanced stretches leave about the geometric mean of a length and a head. Twice as many groups share that room.
    const u64 typical = lesser(slot_count, block::most_chunked / 2);
    const auto items = static_cast<double>(lesser(groups.items, typical * groups.longest));
    const auto balanced = static_cast<u64>(std::sqrt(items * static_cast<double>(typical * head)) / 2);
    const u64 four_per_place = lesser(4 * head * slot_count, groups.items / 4);
    // However the groups overlap, 32 bits must count the keys of a group's chosen stretches.
    const u64 for_overlap = head * (slot_count * groups.longest >> 26);
    store_.room = larger(larger(balanced, four_per_place), for_overlap + 1);
    store_.maxima = layout.take<code>(store_.room + slot_count * store_.spare_per_slot);
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    unsigned threads = block::shape.threads;
    if (groups.most_chunked != 0) {
      using maxima = maxima_kernel<Query, typename block::setting, Spans>;
      gpu.launch_resident("find maxima", ceil_div(items_, capacity_of(gpu.shape_of<maxima>())),
                          maxima{query, groups, store_});
    } else {
      const u64 k = lesser(k_, groups.longest);
      const u64 listed = lesser(2 * k, groups.longest);
      const u64 maxima = groups.longest >> balanced_stretch_bits(static_cast<unsigned>(std::bit_width(groups.longest)),
                                                                 static_cast<unsigned>(std::bit_width(k - 1)));
      threads =
          block::threads_for(gpu, ceil_div(larger(2 * listed, maxima), block::shape.items), slot_count, groups.longest);
    }
    block::launch(gpu, "select heads", head_kernel<Query, typename block::setting, Spans>{query, groups, store_},
                  slot_count, threads);
  }

 private:
  u64 items_;
  u64 k_;
  maxima_store<code> store_{};
};

/// For one item of each group, and for longer heads, which come out in the order of their positions.
template <class Config, class Query>
class cut_launches {
  using block = select_block<Config, Query>;
  using code = typename Query::code;

 public:
  static constexpr u64 least_chunked = tiles_before_rounds<tile_setting<Config>> * block::tile;

  cut_launches(scratch_layout& layout, const group_bounds& groups) {
    const u64 slot_count = block::chunked_slots(groups, least_chunked);
    if (slot_count == 0) return;
    chunks_ = lesser(ceil_div(groups.items, block::tile), most_select_chunks);
    memory_ = {layout.take<round_counters>(1), layout.take<chunked_group<code>>(slot_count),
               layout.take<u64>(slot_count * block::shape.threads * select_bins_per_thread),
               layout.take<piece_findings<code>>(chunks_ + slot_count)};
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    if (groups.most_chunked != 0) {
      using rounds = rounds_kernel<Query, typename block::setting, Spans>;
      const auto chunks = static_cast<u32>(lesser(chunks_, gpu.resident_blocks<rounds>()));
      gpu.zero(memory_.counters);
      gpu.launch("select in rounds", chunks, rounds{query, groups, memory_, chunks, block::count_limit});
      if (groups.spans.have_one_length() && groups.shortest > groups.longest_whole) return;
    }
    const u64 needed = groups.longest / (2 * block::shape.items);
    block::launch(gpu, "select", cut_kernel<Query, typename block::setting, Spans>{query, groups, block::count_limit},
                  slot_count, block::threads_for(gpu, needed, slot_count, groups.longest));
  }

 private:
  u64 chunks_ = 0;
  round_memory<code> memory_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
