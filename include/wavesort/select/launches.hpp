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

  /// The most threads that a block of `Kernel` can have on this GPU.
  template <class Kernel>
  static unsigned max_threads(const launcher& gpu) {
    return gpu.holds<Kernel>() ? gpu.shape_of<Kernel>().threads : shape.threads;
  }

  /// The block size: the `needed` threads, or more if there are too few groups to fill the GPU. It is over the full
  /// block only if each group can have a multiprocessor to itself.
  template <class Kernel>
  static unsigned threads_for(const launcher& gpu, u64 needed, u64 groups, u64 longest) {
    const u64 filling =
        lesser(u64{gpu.multiprocessors()} * threads_to_fill_multiprocessor / groups, longest / select_loads);
    const unsigned limit = groups <= gpu.multiprocessors() ? max_threads<Kernel>(gpu) : shape.threads;
    return static_cast<unsigned>(lesser(std::bit_ceil(larger(larger(needed, filling), min_threads)), limit));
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
  template <class Spans>
  using kernel = head_kernel<Query, typename block::setting, Spans>;
  static constexpr u64 longest_head = block::tile / 2;  ///< the most that any GPU supports

 public:
  static constexpr u64 chunking_threshold = tiles_before_maxima * block::tile;

  /// Whether these launches can handle the call. The head must fit on chip, and positions must fit in 32 bits.
  static bool supports(const group_bounds& groups, u64 k, unsigned threads = block::shape.threads) {
    const u64 list_capacity = threads * block::shape.items / 2;
    return (k <= list_capacity / 2 || groups.longest <= list_capacity) && groups.longest <= block::count_limit;
  }

  /// Whether they can on this GPU, which may have a larger block.
  template <class Spans>
  static bool supports(const launcher& gpu, const group_bounds& groups, u64 k) {
    return supports(groups, k, block::template max_threads<kernel<Spans>>(gpu));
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
    const u64 for_heads = lesser(lesser(4 * head, 3 * longest_head) * slot_count, groups.items / 4);
    // Even if the groups overlap, the stretches must be short enough to keep the indices of a block in 32 bits.
    const u64 for_overlap = slot_count * groups.longest >> 24;
    store_.capacity = larger(larger(balanced, for_heads), for_overlap + 1);
    store_.maxima = layout.take<code>(store_.capacity + slot_count * store_.padding_per_slot);
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    const u64 k = lesser(k_, groups.longest);
    const u64 for_list = ceil_div(2 * lesser(2 * k, groups.longest), block::shape.items);
    const u64 maxima = groups.longest >> balanced_stretch_bits(static_cast<unsigned>(std::bit_width(groups.longest)),
                                                               static_cast<unsigned>(std::bit_width(k - 1)));
    unsigned threads = block::template threads_for<kernel<Spans>>(gpu, larger(for_list, maxima / block::shape.items),
                                                                  slot_count, groups.longest);
    if (groups.max_chunked != 0) {
      using reader = maxima_kernel<Query, typename block::setting, Spans>;
      const u64 blocks = lesser(ceil_div(items_, capacity_of(gpu.shape_of<reader>())), gpu.resident_blocks<reader>());
      gpu.launch("find maxima", groups.spans.have_one_length() ? larger(blocks / slot_count, 1) * slot_count : blocks,
                 reader{query, groups, store_});
      // `maxima_kernel` has done the reading, so a short list gains nothing from the largest block, which waits longer
      // at each barrier.
      threads = 2 * for_list < block::shape.threads ? block::shape.threads : larger(threads, block::shape.threads);
    }
    if (for_list > block::shape.threads) threads = block::template max_threads<kernel<Spans>>(gpu);
    block::launch(gpu, "select heads", kernel<Spans>{query, groups, store_, groups.max_chunked != 0}, slot_count,
                  threads);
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
  static constexpr u64 chunking_threshold =
      tiles_before_rounds<tile_setting<Config>>(Query::writes_head()) * block::tile;

  cut_launches(scratch_layout& layout, const group_bounds& groups) {
    if (!Query::writes_head() && groups.longest > partial_.longest_undivided) {
      const u64 parts = lesser(groups.count * max_histogram_parts, max_partial_histograms);
      partial_.seen = layout.take<code_span<code>>(parts);
      partial_.counts = layout.take<typename partial_histograms<code>::thread_counts>(parts * 2 * block::shape.threads);
    }
    const u64 slot_count = block::chunked_slots(groups, chunking_threshold);
    if (slot_count == 0) return;
    min_chunks_ = ceil_div(slot_count * groups.longest, block::count_limit);
    max_chunks_ = larger(lesser(ceil_div(groups.items, block::tile), max_select_chunks), min_chunks_);
    // The counters and the histograms are adjacent, so that one launch zeroes both.
    constexpr u64 counter_words = sizeof(round_counters) / sizeof(u64);
    zeroed_words_ = counter_words + slot_count * block::shape.threads * select_bins_per_thread;
    u64* const zeroed = layout.take<u64>(zeroed_words_);
    memory_ = {reinterpret_cast<round_counters*>(zeroed), zeroed != nullptr ? zeroed + counter_words : nullptr,
               layout.take<chunked_group<code>>(slot_count),
               layout.take<piece_summary<code>>(max_chunks_ + slot_count)};
  }

  template <class Spans>
  void operator()(launcher& gpu, const Query& query, const selected_groups<Spans>& groups, u64 slot_count) const {
    if (groups.max_chunked != 0) {
      using rounds = rounds_kernel<Query, typename block::setting, Spans>;
      const auto chunks = static_cast<u32>(larger(lesser(max_chunks_, gpu.resident_blocks<rounds>()), min_chunks_));
      gpu.zero(reinterpret_cast<u64*>(memory_.counters), zeroed_words_);
      gpu.launch_resident("select in rounds", chunks, rounds{query, groups, memory_, chunks});
      if (groups.spans.have_one_length() && groups.shortest > groups.longest_unchunked) return;
    }
    using kernel = cut_kernel<Query, typename block::setting, Spans>;
    const unsigned threads =
        block::template threads_for<kernel>(gpu, groups.longest / (2 * block::shape.items), slot_count, groups.longest);
    partial_histograms<code> partial = partial_;
    if constexpr (!Query::writes_head()) {
      const u64 parts =
          lesser<u64>(lesser(gpu.multiprocessors(), max_partial_histograms) / slot_count, max_histogram_parts);
      if (parts > 1 && groups.longest > partial.longest_undivided) {
        partial.parts = static_cast<unsigned>(parts);
        gpu.launch("make the first histograms", slot_count * parts,
                   first_histogram_kernel<Query, typename block::setting, Spans>{query, groups, partial}, threads);
      }
    }
    block::launch(gpu, "select", kernel{query, groups, block::count_limit, partial}, slot_count, threads);
  }

 private:
  u64 zeroed_words_ = 0;
  u64 min_chunks_ = 0;
  u64 max_chunks_ = 0;
  round_memory<code> memory_{};
  partial_histograms<code> partial_{.longest_undivided = tiles_before_parts * block::tile};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
