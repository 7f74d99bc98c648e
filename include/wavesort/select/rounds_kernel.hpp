// Device-wide radix select: all the blocks of one launch cooperate to find the cuts of a few long groups. The number of
// rounds is bounded by the width of a code. cut_search.hpp defines "cut" and "settled", and selected_groups.hpp
// "chunk", "piece" and "slot".
#pragma once

#include <wavesort/launch/task_queue.hpp>
#include <wavesort/select/cut_search.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Must be zero before the launch.
struct round_counters {
  task_counters tasks;
  /// A flag per round, set if some window is still not settled after it. A round narrows a window by at least 8 bits.
  u32 is_unsettled[sizeof(u128) + 1];
};

/// The state of a chunked group. It has one piece in each chunk from `first_chunk` to `last_chunk` inclusive.
template <class Code>
struct chunked_group {
  code_window<Code, u64> within;
  u32 first_chunk;
  u32 last_chunk;
};

/// What the blocks have learned about a piece, which is the part of a group that lies in one chunk.
template <class Code>
struct piece_summary {
  Code best;             ///< a lower bound on the piece's codes
  code_span<Code> seen;  ///< the span of its codes in the latest window
  u32 below;             ///< the number of its keys below the settled window
  u32 inside;            ///< the number of its keys in the settled window
};

template <class Code>
struct round_memory {
  round_counters* counters;
  u64* counts;                  ///< one histogram per slot, which must also be zero before the launch
  chunked_group<Code>* groups;  ///< one per slot
  piece_summary<Code>* pieces;  ///< indexed by chunk + slot, which is unique to each piece
};

/// Each round makes a histogram of every group's window, and narrows the window to one bin. When all the windows are
/// settled, one read counts each piece's keys below and inside the window, which gives the later pieces their output
/// offsets. A final read writes the result.
template <class Query, class Shape, class Spans>
struct rounds_kernel {
  using code = typename Query::code;
  static constexpr unsigned bins = Shape::shape.threads * select_bins_per_thread;

  Query query;
  selected_groups<Spans> groups;
  round_memory<code> memory;
  u32 chunks;  ///< enough that each has at most 2^31 keys

  template <gpu_family>
  struct on {
    /// With wide codes or weights, two blocks per multiprocessor would have too few registers each.
    static constexpr tile_shape shape{Shape::shape.threads, Shape::shape.items,
                                      sizeof(code) > 4 || Query::measure::is_weighted ? 1 : Shape::shape.blocks};
    static constexpr unsigned own_bins = select_bins_per_thread;
    using search = cut_search<Query, Shape>;
    using selector = typename search::selector;
    using window = typename search::window;

    /// The piece that a block is working on.
    struct task {
      group_span span;
      u64 first;
      u32 length;
      unsigned slot;
      unsigned chunk;
    };

    struct storage {
      basic_task_queue<u32>::storage queue;
      u64 starts[lesser(shape.threads, max_chunked_groups) + 1];
      u64 chunk_length;
      // These are in shared memory so that they take no registers while the block reads keys.
      task current;
      window within;
      u32 stage;
      typename selector::storage selecting;
    };

    static WAVESORT_DEVICE void run(const rounds_kernel& self, storage& shared) {
      if (!self.groups.can_chunk()) return;
      selector block(shared.selecting);
      const joined_groups joined(block.totals, self.groups, shared.starts);
      if (joined.length() == 0) return;
      if (threadIdx.x == 0) shared.chunk_length = ceil_div(joined.length(), self.chunks);
      block.clear_own_bins();

      basic_task_queue<u32> queue(self.memory.counters->tasks, shared.queue);
      const auto for_groups = [&](auto body) {
        for (u32 slot = queue.open(joined.slot_count()); slot < joined.slot_count(); slot = queue.next()) {
          if (joined.length_of(slot) != 0) body(slot);
        }
        queue.wait();
      };
      const auto for_pieces = [&](bool is_first, auto body) {
        for (u32 chunk = queue.open(self.chunks); chunk < self.chunks; chunk = queue.next()) {
          joined.for_pieces(chunk, shared.chunk_length, [&](unsigned slot, u64 first, u64 end) {
            if (threadIdx.x == 0) {
              shared.current = {self.groups.at(slot), first, static_cast<u32>(end - first), slot, chunk};
              shared.within = is_first ? self.query.first_window(shared.current.span) : self.memory.groups[slot].within;
            }
            __syncthreads();
            if (self.query.wanted(shared.current.span) != 0) body(shared.current, shared.within);
            __syncthreads();
          });
        }
      };

      WAVESORT_NO_UNROLL
      for (unsigned round = 0;; ++round) {
        for_pieces(round == 0,
                   [&](const task& part, const window& within) { count(self, block, part, within, round == 0); });
        queue.wait();
        for_groups([&](unsigned slot) {
          if (round == 0) prepare(self, joined, slot, shared.chunk_length);
          choose(self, block, slot, round);
        });
        if (load_relaxed(self.memory.counters->is_unsettled + opaque(round)) == 0) break;
      }
      for_pieces(false, [&](const task& part, const window& within) { tally(self, block, part, within); });
      queue.wait();
      for_pieces(false,
                 [&](const task& part, const window& within) { write(self, block, part, within, &shared.stage); });
    }

    static WAVESORT_DEVICE auto keys_of(const rounds_kernel& self, const task& part) {
      return self.query.template keys<shape.items>(part.span.in + part.first, part.length);
    }
    static WAVESORT_DEVICE piece_summary<code>& summary_of(const rounds_kernel& self, const task& part) {
      return self.memory.pieces[part.chunk + part.slot];
    }
    static WAVESORT_DEVICE u64* own_counts(const rounds_kernel& self, unsigned slot) {
      return self.memory.counts + slot * bins + opaque(threadIdx.x) * own_bins;
    }

    /// Calls `body(chunk, summary)` for this thread's share of a group's pieces.
    template <class Body>
    static WAVESORT_DEVICE void for_summaries(const rounds_kernel& self, unsigned slot, Body body) {
      const chunked_group<code>& group = self.memory.groups[slot];
      WAVESORT_NO_UNROLL
      for (u32 chunk = group.first_chunk + opaque(threadIdx.x); chunk <= group.last_chunk; chunk += shape.threads)
        body(chunk, self.memory.pieces[chunk + slot]);
    }

    /// Initialises a group's state. A group with nothing to select gets a window that is already settled.
    static WAVESORT_DEVICE void prepare(const rounds_kernel& self, const joined_groups& joined, unsigned slot,
                                        u64 chunk_length) {
      const group_span span = self.groups.at(slot);
      self.query.mark_missing(span, opaque(threadIdx.x), shape.threads);
      if (threadIdx.x == 0) {
        self.memory.groups[slot] = {self.query.wanted(span) != 0 ? self.query.first_window(span) : window{},
                                    static_cast<u32>(joined.start_of(slot) / chunk_length),
                                    static_cast<u32>((joined.start_of(slot + 1) - 1) / chunk_length)};
      }
      __syncthreads();
    }

    /// Adds a piece to its group's histogram. A piece whose codes all lie above the window is not read again.
    static WAVESORT_DEVICE void count(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within, bool is_first) {
      const bool is_settled = search::is_settled(self.query, within);
      code_span<code> seen{within.high, within.low};
      if (!is_settled && (is_first || summary_of(self, part).best <= within.high)) {
        seen = block.template count<typename search::measure>(keys_of(self, part), within, ~u32{0});
        unrolled<own_bins>([&](unsigned i) {
          if (block.own_count(i) != 0) fetch_add(own_counts(self, part.slot) + i, block.own_count(i));
        });
        block.clear_own_bins();
      }
      if (threadIdx.x != 0) return;
      summary_of(self, part).seen = seen;
      if (is_first) summary_of(self, part).best = is_settled ? 0 : seen.low;
    }

    /// Narrows a group's window by its histogram, and clears the histogram for the next round.
    static WAVESORT_DEVICE void choose(const rounds_kernel& self, selector& block, unsigned slot, unsigned round) {
      const window& within = self.memory.groups[slot].within;
      if (search::is_settled(self.query, within)) return;
      code_span<code> own{within.high, within.low};
      for_summaries(self, slot, [&](u32 /*chunk*/, const piece_summary<code>& summary) {
        own = {lesser(own.low, summary.seen.low), larger(own.high, summary.seen.high)};
      });
      const code_span<code> seen = block.totals.reduce_span(own);
      unrolled<own_bins>([&](unsigned i) {
        block.set_own_count(i, own_counts(self, slot)[i]);
        own_counts(self, slot)[i] = 0;
      });
      const window chosen = self.query.choose(block, within, seen, self.groups.number_at(slot));
      __syncthreads();  // every thread has now read the old window
      if (threadIdx.x != 0) return;
      self.memory.groups[slot].within = chosen;
      if (!search::is_settled(self.query, chosen)) store_relaxed(self.memory.counters->is_unsettled + round, u32{1});
    }

    /// Counts a piece's keys below and inside the settled window.
    static WAVESORT_DEVICE void tally(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within) {
      u32 below = 0;
      u32 up_to_high = 0;
      if (summary_of(self, part).best <= within.high) {
        const code_span<code> bounds{within.low, within.high};
        for_own_tiles<direction::backward>(keys_of(self, part), [&](const auto& tile) {
          below += count_ones(tile.below(bounds.low));
          up_to_high += count_ones(tile.between(0, bounds.high));
          return true;
        });
        below = block.totals.across_threads(below).total;
        up_to_high = block.totals.across_threads(up_to_high).total;
      }
      if (threadIdx.x != 0) return;
      summary_of(self, part).below = below;
      summary_of(self, part).inside = up_to_high - below;
    }

    /// For a head, writes the piece's items after those of the earlier pieces. For a cut, only the piece that contains
    /// it writes, and the size of the head includes the keys below the window in all the pieces.
    static WAVESORT_DEVICE void write(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within, [[maybe_unused]] u32* stage) {
      const u64 own_inside = summary_of(self, part).inside;
      if (own_inside == 0 && (!Query::writes_head() || summary_of(self, part).below == 0)) return;
      u64 below = 0;
      u64 inside = 0;
      for_summaries(self, part.slot, [&](u32 chunk, const piece_summary<code>& summary) {
        if (chunk < part.chunk || !Query::writes_head()) below += summary.below;
        if (chunk < part.chunk) inside += summary.inside;
      });
      below = block.totals.across_threads(below).total;
      inside = block.totals.across_threads(inside).total;

      if constexpr (Query::writes_head()) {
        search::write_head(self.query, block, part.span, keys_of(self, part), part.first, within.high,
                           excess(within.wanted, inside), below + lesser(inside, within.wanted));
      } else {
        const u64 rank = search::rank_of_cut(within);
        if (rank <= inside || rank - inside > own_inside) return;
        search::find_cut(
            block, keys_of(self, part), within, rank - inside, stage,
            [&, size = below + rank](u64 position) { self.query.put_cut(part.span, part.first + position, size); },
            [](const auto& /*tile*/) { return false; });
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
