// When a selection has too few groups to fill the GPU, several blocks make the first histogram of each, which is its
// slowest pass. Each block writes the histogram of its own *part*, so nothing needs to be zeroed and no block waits.
// `cut_kernel` adds them up. select/selected_groups.hpp defines "chunked" and "slot".
#pragma once

#include <wavesort/select/radix_select.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The scratch for the histograms of the parts. The blocks that write and read it must be of one size.
template <class Code>
struct partial_histograms {
  struct alignas(widest_access) thread_counts {
    u64 of_bin[select_bins_per_thread];
  };

  code_span<Code>* seen = nullptr;  ///< for each part
  thread_counts* counts = nullptr;  ///< for each thread of each part, but only where its bins meet the part's `seen`
  unsigned parts = 0;               ///< of each group, or zero if no group is divided
  u64 longest_undivided = 0;

  [[nodiscard]] WAVESORT_DEVICE bool covers(const group_span& span) const {
    return parts != 0 && span.length > longest_undivided;
  }

  template <class Block>
  WAVESORT_DEVICE void store(const Block& block, const typename Block::window& within, code_span<Code> own) const {
    if (threadIdx.x == 0) seen[blockIdx.x] = own;
    if (!Block::own_bins_meet(within, own)) return;
    thread_counts mine{};
    unrolled<select_bins_per_thread>([&](unsigned i) { mine.of_bin[i] = block.own_count(i); });
    counts[blockIdx.x * blockDim.x + threadIdx.x] = mine;
  }

  /// Stands in for `radix_select::count`, with the group's first window.
  template <class Block>
  WAVESORT_DEVICE code_span<Code> load(const Block& block, const typename Block::window& within, unsigned slot) const {
    constexpr unsigned batch = 4;
    code_span<Code> all{within.high, within.low};
    thread_counts sums{};
    wait_for_previous_kernel();
    WAVESORT_NO_UNROLL
    for (unsigned first = 0; first < parts; first += batch) {
      bool has_counts[batch];
      unrolled<batch>([&](unsigned i) {
        const code_span<Code> own = seen[slot * parts + lesser(first + i, parts - 1)];
        all = {lesser(all.low, own.low), larger(all.high, own.high)};
        has_counts[i] = first + i < parts && Block::own_bins_meet(within, own);
      });
      thread_counts loaded[batch]{};
      unrolled<batch>([&](unsigned i) {
        if (has_counts[i]) loaded[i] = counts[(slot * parts + first + i) * blockDim.x + threadIdx.x];
      });
      for (const thread_counts& part : loaded)
        unrolled<select_bins_per_thread>([&](unsigned i) { sums.of_bin[i] += part.of_bin[i]; });
    }
    unrolled<select_bins_per_thread>([&](unsigned i) { block.set_own_count(i, sums.of_bin[i]); });
    return all;
  }
};

/// Has a block for each part of each slot.
template <class Query, class Shape, class Spans>
struct first_histogram_kernel {
  Query query;
  selected_groups<Spans> groups;
  partial_histograms<typename Query::code> partial;

  template <gpu_family Family>
  struct on {
    using largest = largest_select_block<Shape, Family>;
    static constexpr tile_shape shape = largest::shape;
    static constexpr unsigned guaranteed_threads = Shape::shape.threads;
    using selector = radix_select<typename Query::code, u64, largest>;

    struct storage {
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const first_histogram_kernel& self, storage& shared) {
      const unsigned parts = self.partial.parts;
      const unsigned slot = blockIdx.x / parts;
      const unsigned part = blockIdx.x % parts;
      group_span span{};
      if (slot >= self.groups.slot_count() || !self.groups.find(slot, false, span)) return;
      if (!self.partial.covers(span) || self.groups.is_chunked(span) || self.query.wanted(span) == 0) return;
      selector block(shared.selecting);
      block.clear_own_bins();
      __syncthreads();

      // A group that is not chunked has at most 2^31 keys.
      const auto length = static_cast<u32>(span.length);
      const u32 first = length / parts * part;
      const auto keys =
          self.query.template keys<shape.items>(span.in + first, part + 1 < parts ? length / parts : length - first);
      const auto within = self.query.first_window(span);
      self.partial.store(block, within, block.template count<typename Query::measure>(keys, within, ~u32{0}));
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
