// The kernel launches for the groups of a selection that are too long for one wave. select/selected_groups.hpp defines
// "chunked" and "slot", and select/request.hpp "head". `head_launches` and `cut_launches` reserve their scratch in
// their constructors, and both have:
//
//   chunking_threshold                           no group of up to this length is chunked
//   operator()(gpu, query, groups, slot_count)   finishes a `selected_groups` that has at most `slot_count` slots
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
  u64 items;  ///< the size of the array that contains the groups

  template <class Groups>
  static group_bounds of(const Groups& groups) {
    return {groups.max_groups(), groups.longest(), groups.items()};
  }
};

/// The block shape and the limits for a query under a Config.
template <class Config, class Query>
struct select_block {
  static constexpr unsigned min_threads = larger(Query::min_bins / select_bins_per_thread, max_wave_size);
  static constexpr tile_shape shape = select_shape<tile_setting<Config>>(sizeof(typename Query::code), min_threads);
  using setting = shape_setting<shape.threads, shape.items, shape.blocks>;
  static constexpr u64 tile = capacity_of(shape);
  static constexpr unsigned max_chunked = lesser(shape.threads, max_chunked_groups);
  static constexpr u32 count_limit = longest_piece(settings_of<Config>.reach);

  /// The number of slots that need scratch, given that no group of up to `chunking_threshold` items is chunked.
  static u64 chunked_slots(const group_bounds& groups, u64 chunking_threshold) {
    return groups.longest > lesser(chunking_threshold, count_limit) ? lesser(groups.count, max_chunked) : 0;
  }

  /// The block size: the `needed` threads, or more if there are too few groups to fill the GPU, up to the largest
  /// block.
  static unsigned threads_for(const launcher& gpu, u64 needed, u64 groups, u64 longest) {
    const u64 filling =
        lesser(u64{gpu.multiprocessors()} * threads_to_fill_multiprocessor / groups, longest / select_loads);
    return static_cast<unsigned>(lesser(std::bit_ceil(larger(larger(needed, filling), min_threads)), shape.threads));
  }

  /// Launches one block per slot. Only the device knows the size of a list, so for a list it launches at most the
  /// resident blocks, which stride through it.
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
  static constexpr u64 chunking_threshold = tiles_before_maxima * block::tile;

  /// Whether these launches can handle the call. The head must fit on chip, and any group that is too long to count in
  /// 32 bits must be guaranteed to be chunked.
  static bool supports(const group_bounds& groups, u64 k) {
    return (k <= longest_head || groups.longest <= list_capacity) &&
           (groups.longest <= block::count_limit || groups.count <= block::max_chunked);
  }

  /// A `k` that is too large to support gets the scratch of the largest supported head, so that the size of scratch
  /// never decreases as `k` grows.
  head_launches(scratch_layout& layout, const group_bounds& groups, u64 k)
      : items_(groups.items), k_(lesser(k, groups.longest)) {
    const u64 slot_count = block::chunked_slots(groups, chunking_threshold);
    if (slot_count == 0) return;
    const u64 head = lesser(k_, longest_head);
    // With balanced stretches, a group has about as many maxima as the geometric mean of its length and its head. The
    // capacity is sized for at most half the maximum number of chunked groups. More groups get longer stretches.
    const u64 typical = lesser(slot_count, block::max_chunked / 2);
    const auto items = static_cast<double>(lesser(groups.items, typical * groups.longest));
    const auto balanced = static_cast<u64>(std::sqrt(items * static_cast<double>(typical * head)) / 2);
    const u64 four_per_head_item = lesser(4 * head * slot_count, groups.items / 4);
    // Even if the groups overlap, the stretches must be short enough to count a group's chosen keys in 32 bits.
    const u64 for_overlap = head * (slot_count * groups.longest >> 26);
    store_.capacity = larger(larger(balanced, four_per_head_item), for_overlap + 1);
    store_.maxima = layout.take<code>(store_.capacity + slot_count * store_.padding_per_slot);
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    unsigned threads = block::shape.threads;
    if (groups.max_chunked != 0) {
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

/// For queries that write one item per group, and for heads that are too long to sort on chip. Such a head is written
/// in order of position.
template <class Config, class Query>
class cut_launches {
  using block = select_block<Config, Query>;
  using code = typename Query::code;

 public:
  static constexpr u64 chunking_threshold = tiles_before_rounds<tile_setting<Config>> * block::tile;

  cut_launches(scratch_layout& layout, const group_bounds& groups) {
    const u64 slot_count = block::chunked_slots(groups, chunking_threshold);
    if (slot_count == 0) return;
    chunks_ = lesser(ceil_div(groups.items, block::tile), max_select_chunks);
    memory_ = {layout.take<round_counters>(1), layout.take<chunked_group<code>>(slot_count),
               layout.take<u64>(slot_count * block::shape.threads * select_bins_per_thread),
               layout.take<piece_summary<code>>(chunks_ + slot_count)};
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    if (groups.max_chunked != 0) {
      using rounds = rounds_kernel<Query, typename block::setting, Spans>;
      const auto chunks = static_cast<u32>(lesser(chunks_, gpu.resident_blocks<rounds>()));
      gpu.zero(memory_.counters);
      gpu.launch("select in rounds", chunks, rounds{query, groups, memory_, chunks, block::count_limit});
      if (groups.spans.have_one_length() && groups.shortest > groups.longest_unchunked) return;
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
