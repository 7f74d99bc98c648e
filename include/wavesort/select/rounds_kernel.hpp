// All the blocks of one launch find the cuts of a few long groups, by a bounded number of reads.
#pragma once

#include <wavesort/launch/task_queue.hpp>
#include <wavesort/select/cut_search.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Starts as zero.
struct round_counters {
  task_counters tasks;
  u32 is_unsettled[sizeof(u128) + 1];  ///< after each round, which takes at least eight bits off every window
};

/// What is known of a group that is chunked. It has a piece in each of the chunks from `first_chunk` to `last_chunk`.
template <class Code>
struct chunked_group {
  code_window<Code, u64> within;
  u32 first_chunk;
  u32 last_chunk;
};

/// What a block has seen of a piece, which is the part of a group that lies in one chunk.
template <class Code>
struct piece_findings {
  Code best;             ///< no code of the piece is less
  code_span<Code> seen;  ///< in the last window
  u64 below;             ///< keys before the settled window
  u64 inside;
};

template <class Code>
struct round_memory {
  round_counters* counters;
  chunked_group<Code>* groups;   ///< for each slot
  u64* counts;                   ///< a histogram for each slot
  piece_findings<Code>* pieces;  ///< at the sum of a piece's chunk and its slot, which no other piece shares
};

/// Each round makes a histogram of every group's window, and narrows the window to one bin. Then each piece is tallied,
/// which tells the later ones where to write, and a last read writes the result.
template <class Query, class Shape, class Spans>
struct rounds_kernel {
  using code = typename Query::code;
  static constexpr unsigned bins = Shape::shape.threads * select_bins_per_thread;

  Query query;
  selected_groups<Spans> groups;
  round_memory<code> memory;
  u32 chunks;
  u32 count_limit;  ///< the most keys that 32 bits are trusted to count

  template <gpu_family>
  struct on {
    /// With wide codes, two blocks would have too few registers.
    static constexpr tile_shape shape{Shape::shape.threads, Shape::shape.items,
                                      sizeof(code) > 4 ? 1 : Shape::shape.blocks};
    static constexpr unsigned own_bins = select_bins_per_thread;
    using search = cut_search<Query, Shape>;
    using selector = typename search::selector;
    using window = typename search::window;

    /// The part of a group that a block is working on.
    struct task {
      group_span span;
      u64 first;
      u64 length;
      unsigned slot;
      unsigned chunk;
    };

    struct storage {
      basic_task_queue<u32>::storage queue;
      u64 starts[lesser(shape.threads, most_chunked_groups) + 1];
      u64 chunk_length;
      // Here these take no registers while the block reads.
      task current;
      window within;
      u32 stage;
      typename selector::storage selecting;
    };

    static WAVESORT_DEVICE void run(const rounds_kernel& self, storage& shared) {
      if (!self.groups.can_chunk()) return;
      selector block(shared.selecting);
      const chunked_line line(block.totals, self.groups, shared.starts);
      if (line.length() == 0) return;
      if (threadIdx.x == 0) shared.chunk_length = ceil_div(line.length(), self.chunks);
      block.clear_own_bins();

      basic_task_queue<u32> queue(self.memory.counters->tasks, shared.queue);
      const auto for_groups = [&](auto body) {
        for (u32 slot = queue.open(line.slot_count()); slot < line.slot_count(); slot = queue.next()) {
          if (line.length_of(slot) != 0) body(slot);
        }
        queue.wait();
      };
      const auto for_pieces = [&](auto body) {
        for (u32 chunk = queue.open(self.chunks); chunk < self.chunks; chunk = queue.next()) {
          line.for_pieces(chunk, shared.chunk_length, [&](unsigned slot, u64 first, u64 end) {
            if (threadIdx.x == 0) {
              shared.current = {self.groups.at(slot), first, end - first, slot, chunk};
              shared.within = self.memory.groups[slot].within;
            }
            __syncthreads();
            if (self.query.wanted(shared.current.span) != 0) body(shared.current, shared.within);
            __syncthreads();
          });
        }
      };

      for_groups([&](unsigned slot) { prepare(self, line, slot, shared.chunk_length); });
      WAVESORT_NO_UNROLL
      for (unsigned round = 0;; ++round) {
        for_pieces([&](const task& part, const window& within) { count(self, block, part, within, round == 0); });
        queue.wait();
        for_groups([&](unsigned slot) { choose(self, block, slot, round); });
        if (load_relaxed(self.memory.counters->is_unsettled + opaque(round)) == 0) break;
      }
      for_pieces([&](const task& part, const window& within) { tally(self, block, part, within); });
      queue.wait();
      for_pieces([&](const task& part, const window& within) { write(self, block, part, within, &shared.stage); });
    }

    static WAVESORT_DEVICE auto keys_of(const rounds_kernel& self, const task& part) {
      return self.query.template keys<shape.items>(part.span.in + part.first, part.length);
    }
    static WAVESORT_DEVICE piece_findings<code>& findings_of(const rounds_kernel& self, const task& part) {
      return self.memory.pieces[part.chunk + part.slot];
    }
    static WAVESORT_DEVICE u64* own_counts(const rounds_kernel& self, unsigned slot) {
      return self.memory.counts + slot * bins + opaque(threadIdx.x) * own_bins;
    }

    /// Calls `body(chunk, findings)` for this thread's share of a group's pieces.
    template <class Body>
    static WAVESORT_DEVICE void for_findings(const rounds_kernel& self, unsigned slot, Body body) {
      const chunked_group<code>& group = self.memory.groups[slot];
      WAVESORT_NO_UNROLL
      for (u32 chunk = group.first_chunk + opaque(threadIdx.x); chunk <= group.last_chunk; chunk += shape.threads)
        body(chunk, self.memory.pieces[chunk + slot]);
    }

    /// A group that has nothing to give gets a window that is settled.
    static WAVESORT_DEVICE void prepare(const rounds_kernel& self, const chunked_line& line, unsigned slot,
                                        u64 chunk_length) {
      const group_span span = self.groups.at(slot);
      self.query.mark_missing(span, opaque(threadIdx.x), shape.threads);
      unrolled<own_bins>([&](unsigned i) { own_counts(self, slot)[i] = 0; });
      if (threadIdx.x != 0) return;
      self.memory.groups[slot] = {self.query.wanted(span) != 0 ? self.query.first_window(span) : window{},
                                  static_cast<u32>(line.start_of(slot) / chunk_length),
                                  static_cast<u32>((line.start_of(slot + 1) - 1) / chunk_length)};
    }

    /// A piece whose best key is past the window is not read again.
    static WAVESORT_DEVICE void count(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within, bool is_first) {
      const bool is_settled = search::is_settled(self.query, within);
      code_span<code> seen{within.high, within.low};
      if (!is_settled && (is_first || findings_of(self, part).best <= within.high)) {
        seen = block.template count<typename search::measure>(keys_of(self, part), within, self.count_limit);
        unrolled<own_bins>([&](unsigned i) {
          if (block.own_count(i) != 0) fetch_add(own_counts(self, part.slot) + i, block.own_count(i));
        });
        block.clear_own_bins();
      }
      if (threadIdx.x != 0) return;
      findings_of(self, part).seen = seen;
      if (is_first) findings_of(self, part).best = is_settled ? 0 : seen.low;
    }

    static WAVESORT_DEVICE void choose(const rounds_kernel& self, selector& block, unsigned slot, unsigned round) {
      const window& within = self.memory.groups[slot].within;
      if (search::is_settled(self.query, within)) return;
      code_span<code> own{within.high, within.low};
      for_findings(self, slot, [&](u32 /*chunk*/, const piece_findings<code>& found) {
        own = {lesser(own.low, found.seen.low), larger(own.high, found.seen.high)};
      });
      const code_span<code> seen = block.totals.cover(own);
      unrolled<own_bins>([&](unsigned i) {
        block.set_own_count(i, own_counts(self, slot)[i]);
        own_counts(self, slot)[i] = 0;
      });
      const window chosen = self.query.choose(block, within, seen, self.groups.number_at(slot));
      __syncthreads();  // all have read the old window
      if (threadIdx.x != 0) return;
      self.memory.groups[slot].within = chosen;
      if (!search::is_settled(self.query, chosen)) store_relaxed(self.memory.counters->is_unsettled + round, u32{1});
    }

    static WAVESORT_DEVICE void tally(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within) {
      u64 below = 0;
      u64 through = 0;
      if (findings_of(self, part).best <= within.high) {
        for_tiles(keys_of(self, part), [&](u64 /*first*/, const auto& tile) {
          below += count_ones(tile.where([&](code each) { return each < within.low; }));
          through += count_ones(tile.where([&](code each) { return each <= within.high; }));
          return true;
        });
        below = block.totals.across_threads(below).total;
        through = block.totals.across_threads(through).total;
      }
      if (threadIdx.x != 0) return;
      findings_of(self, part).below = below;
      findings_of(self, part).inside = through - below;
    }

    /// A head goes after what the earlier pieces hold. A cut is the last of what all the pieces hold.
    static WAVESORT_DEVICE void write(const rounds_kernel& self, selector& block, const task& part,
                                      const window& within, [[maybe_unused]] u32* stage) {
      const u64 own_inside = findings_of(self, part).inside;
      if (own_inside == 0 && (!Query::writes_head() || findings_of(self, part).below == 0)) return;
      u64 below = 0;
      u64 inside = 0;
      for_findings(self, part.slot, [&](u32 chunk, const piece_findings<code>& found) {
        if (chunk < part.chunk || !Query::writes_head()) below += found.below;
        if (chunk < part.chunk) inside += found.inside;
      });
      below = block.totals.across_threads(below).total;
      inside = block.totals.across_threads(inside).total;

      if constexpr (Query::writes_head()) {
        search::write_head(self.query, block, part.span, keys_of(self, part), part.first, within.high,
                           excess(within.wanted, inside), below + lesser(inside, within.wanted));
      } else {
        const u64 place = search::place_of_cut(within);
        if (place <= inside || place - inside > own_inside) return;
        search::find_cut(
            block, keys_of(self, part), within, place - inside, stage,
            [&, size = below + place](u64 position) { self.query.put_cut(part.span, part.first + position, size); },
            [](const auto& /*tile*/) { return false; });
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
