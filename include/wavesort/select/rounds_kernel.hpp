// Selects from long groups whatever is asked, by a bounded number of reads in one launch.
#pragma once

#include <wavesort/select/ask.hpp>
#include <wavesort/select/segment_lists.hpp>
#include <wavesort/select/source.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What a chunk has seen of its group's window.
template <class Code>
struct chunk_findings {
  Code least;
  Code greatest;
  u32 below;
  u32 inside;
};

/// Each round counts every group's window into bins, and narrows it to one. Then each chunk counts what it will keep,
/// which tells the later ones where to write, and a last read writes it in the order of its positions.
template <class Job, class Shape, class Groups>
struct rounds_kernel {
  using code = typename Job::wide_code;
  static constexpr unsigned bins = Shape::shape.threads * select_bins_a_thread;
  static_assert(std::extent_v<decltype(group_counts::flags)> >= sizeof(code), "a round takes at least eight bits");

  Job job;
  ask asked;
  Groups groups;
  u32 piece;                   ///< of a segment that one block takes alone
  code_window<code>* windows;  ///< null in a launch that is only for such segments
  u64* counts;                 ///< `bins` a group
  chunk_findings<code>* findings;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using selector = selector_for<Job, Shape>;
    using window = code_window<code>;

    /// What is known of a group before one of its chunks.
    struct progress {
      long_group group;
      window within;
      u64 place;  ///< of its output
      u64 below;  ///< codes below the window, in the earlier chunks
      u64 inside;
    };

    struct storage {
      task_queue::storage queue;
      uninitialized_array<progress, 1>
          alone;  ///< of a segment that this block takes alone, where it takes no registers
      typename selector::storage selecting;
    };

    static WAVESORT_DEVICE void run(const rounds_kernel& self, storage& shared) {
      // These are read again for each phase, which spares their registers.
      const auto groups = [&] { return self.groups.count(in_chunks); };
      const auto chunks = [&] { return self.groups.chunks(); };
      if constexpr (Groups::takes_any_overlap) {
        if (self.groups.takes_cut()) {
          select_unlisted(self, shared);
          return;
        }
        if (self.windows == nullptr || blockIdx.x >= chunks()) return;
      }
      if (groups() == 0) return;
      selector block(shared.selecting);
      task_queue queue(self.groups.counts->tasks, shared.queue);
      const auto phase = [&](auto tasks, auto body) {
        // Opaque, a task's number keeps the kernel for rows of 8-byte keys from spilling.
        for (u64 task = queue.open(tasks()); task < tasks(); task = queue.next()) body(opaque(static_cast<u32>(task)));
      };
      phase(groups, [&](u64 i) { prepare(self, i); });
      queue.wait();
      WAVESORT_NO_UNROLL
      for (unsigned round = 0;; ++round) {
        phase(chunks, [&](u64 i) { count_chunk(self, block, i); });
        queue.wait();
        phase(groups, [&](u64 i) { choose(self, block, i, self.groups.counts->flags + opaque(round)); });
        queue.wait();
        if (load_relaxed(self.groups.counts->flags + opaque(round)) == 0) break;
      }
      phase(chunks, [&](u64 i) { tally_chunk(self, block, i); });
      queue.wait();
      phase(chunks, [&](u64 i) { write_chunk(self, block, i); });
    }

    static WAVESORT_DEVICE bool is_one(const rounds_kernel& self) { return self.asked.what != ask::head; }

    static WAVESORT_DEVICE select_source<Job> source_of(const rounds_kernel& self, const group_chunk& chunk) {
      return {self.job, {chunk.group.begin + chunk.offset, chunk.length, side::input}, chunk.offset};
    }

    /// A group that has nothing to give gets a window that is settled.
    static WAVESORT_DEVICE window first_window(const rounds_kernel& self, u64 wanted, u64 length) {
      return {0, wanted == 0 ? code{0} : code{self.job.order.in_range}, wanted, length};
    }

    static WAVESORT_DEVICE void prepare(const rounds_kernel& self, u64 i) {
      const u64 length = self.groups.group(in_chunks, i).length;
      if (threadIdx.x == 0) self.windows[i] = first_window(self, self.asked.end(length), length);
      unrolled<select_bins_a_thread>([&](unsigned j) { self.counts[i * bins + j * shape.threads + threadIdx.x] = 0; });
    }

    /// Counts into the block's bins, and returns the span of the codes in the window. It ends with a barrier.
    static WAVESORT_DEVICE window count_into_bins(const rounds_kernel& self, selector& block, const group_chunk& chunk,
                                                  const window& within) {
      // Distances into the window from each end. Those of a code outside it wrap round, or pass the other end.
      code above_low = within.high - within.low;
      code below_high = above_low;
      source_of(self, chunk)
          .template for_tiles<selector>(0, chunk.length, [&](u32 /*start*/, const auto& mine, const auto& codes) {
            block.count(mine, codes, within);
            unrolled<shape.items>([&](unsigned row) {
              above_low = lesser(above_low, codes[row] - within.low);
              below_high = lesser(below_high, within.high - codes[row]);
            });
          });
      return block.span_of(within.low + above_low, within.high - below_high);
    }

    static WAVESORT_DEVICE void count_chunk(const rounds_kernel& self, selector& block, u64 i) {
      const group_chunk chunk = self.groups.chunk(i);
      const window within = self.windows[chunk.index];
      if (within.is_settled(is_one(self))) return;
      const window seen = count_into_bins(self, block, chunk, within);
      if (threadIdx.x == 0) self.findings[i] = {seen.low, seen.high, 0, 0};
      u32 counts[select_bins_a_thread];
      selector::take_counts(block.bins, counts);
      unrolled<select_bins_a_thread>([&](unsigned j) {
        if (counts[j] != 0)
          fetch_add(self.counts + chunk.index * bins + threadIdx.x * select_bins_a_thread + j, counts[j]);
      });
    }

    /// Keys that are few or close together fill only a part of their bin, and the next window is no wider than that.
    static WAVESORT_DEVICE window tightened(const window& chosen, const window& seen) {
      return {larger(chosen.low, seen.low), lesser(chosen.high, seen.high), chosen.wanted, chosen.inside};
    }

    static WAVESORT_DEVICE void choose(const rounds_kernel& self, selector& block, u64 i, u32* unsettled) {
      window within = self.windows[i];
      if (within.is_settled(is_one(self))) return;
      const long_group group = self.groups.group(in_chunks, i);
      code least = within.high;
      code greatest = within.low;
      WAVESORT_NO_UNROLL
      for (u64 c = threadIdx.x; c < self.groups.chunks_of(group); c += shape.threads) {
        least = lesser(least, self.findings[group.first_chunk + c].least);
        greatest = larger(greatest, self.findings[group.first_chunk + c].greatest);
      }
      const window seen = block.span_of(least, greatest);
      within = block.choose(self.counts + i * bins, within);
      if (threadIdx.x != 0) return;
      within = tightened(within, seen);
      self.windows[i] = within;
      if (!within.is_settled(is_one(self))) store_relaxed(unsettled, u32{1});
    }

    /// No chunk needs the tally of its group's last.
    static WAVESORT_DEVICE void tally_chunk(const rounds_kernel& self, selector& block, u64 i) {
      const group_chunk chunk = self.groups.chunk(i);
      const window within = self.windows[chunk.index];
      if (is_last(chunk) || within.wanted == 0) return;
      const chunk_findings<code> found = tally(self, block, chunk, within);
      if (threadIdx.x == 0) self.findings[i] = found;
    }

    static WAVESORT_DEVICE bool is_last(const group_chunk& chunk) {
      return chunk.offset + chunk.length >= chunk.group.length;
    }

    static WAVESORT_DEVICE chunk_findings<code> tally(const rounds_kernel& self, selector& block,
                                                      const group_chunk& chunk, const window& within) {
      u32 below = 0;
      u32 through = 0;
      source_of(self, chunk)
          .template for_tiles<selector>(0, chunk.length, [&](u32 /*start*/, const auto& mine, const auto& codes) {
            below += count_ones(mine.rows_where(codes, [&](code each) { return each < within.low; }));
            through += count_ones(mine.rows_where(codes, [&](code each) { return each <= within.high; }));
          });
      below = block.across_waves(wave_inclusive_sum(below)).total;
      through = block.across_waves(wave_inclusive_sum(through)).total;
      return {0, 0, below, through - below};
    }

    static WAVESORT_DEVICE void write_chunk(const rounds_kernel& self, selector& block, u64 i) {
      const group_chunk chunk = self.groups.chunk(i);
      const window within = self.windows[chunk.index];
      if (chunk.length == 0 || within.wanted == 0) return;
      u64 below = 0;
      u64 inside = 0;
      WAVESORT_NO_UNROLL
      for (u64 c = chunk.group.first_chunk + threadIdx.x; c < i; c += shape.threads) {
        below += self.findings[c].below;
        inside += self.findings[c].inside;
      }
      below = block.across_waves(warp_scan<u64, wave_size>::inclusive(below)).total;
      inside = block.across_waves(warp_scan<u64, wave_size>::inclusive(inside)).total;
      write(self, block, {chunk.group, within, chunk.group.number * self.asked.width(), below, inside}, chunk,
            is_last(chunk) ? within.inside - inside : self.findings[i].inside, is_one(self));
    }

    /// The chunk has `tied` codes in the window.
    static WAVESORT_DEVICE void write(const rounds_kernel& self, selector& block, const progress& before,
                                      const group_chunk& chunk, u64 tied, bool one) {
      const window& within = before.within;
      const u64 ties = excess(within.wanted, before.inside);
      if (one && (ties == 0 || ties > tied)) return;

      const select_source<Job> source = source_of(self, chunk);
      u32 cut = ties == 0 ? 0 : chunk.length;  // the codes in the window are kept up to here
      if (ties != 0 && (one || ties < tied)) cut = position_of_tie(block, source, within, static_cast<u32>(ties)) + 1;
      u64 place = before.place;
      if (one) {
        if (threadIdx.x == 0) source.put(cut - 1, side::output, place);
        return;
      }
      place += before.below + lesser(before.inside, within.wanted);
      const u32 end = within.low == 0 ? cut : chunk.length;
      unsigned tiles = 1;
      WAVESORT_NO_UNROLL
      for (u32 next = 0; next < end; place += block.held) {
        block.held = 0;
        next = source.admit(block, next, next < cut ? cut : end, 0, next < cut ? within.high : within.low - 1, tiles);
        __syncthreads();
        WAVESORT_NO_UNROLL
        for (unsigned j = threadIdx.x; j < block.held; j += shape.threads) {
          source.put(block.candidates[j], side::output, place + j);
        }
      }
    }

    /// Of the key that has the place `tie`, from one, among those in the window.
    static WAVESORT_DEVICE u32 position_of_tie(selector& block, const select_source<Job>& source, const window& within,
                                               u32 tie) {
      unsigned tiles = 1;
      WAVESORT_NO_UNROLL
      for (u32 next = 0; next < source.length(); tie -= block.held) {
        block.held = 0;
        next = source.admit(block, next, source.length(), within.low, within.high, tiles);
        if (tie > block.held) continue;
        __syncthreads();
        return block.candidates[tie - 1];
      }
      return 0;
    }

    /// Each block makes all the rounds of a segment by itself, in pieces. Nothing sorts a head that is short enough to
    /// be ranked, so each of its places is then a task.
    static WAVESORT_DEVICE void select_unlisted(const rounds_kernel& self, storage& shared) {
      const ask& asked = self.asked;
      const bool by_places = !is_one(self) && asked.sorted != 0 && asked.number <= most_ranked;
      const bool one = by_places || is_one(self);
      const auto places = [&] { return by_places ? asked.number : 1; };
      selector block(shared.selecting);
      for (u64 task = blockIdx.x; task < self.groups.offsets.count.count() * places(); task += gridDim.x) {
        const long_group group = self.groups.find(in_chunks, task / places());
        const u64 place = task % places();
        const u64 wanted = by_places ? ask{ask::at_rank, 0, place}.end(group.length) : asked.end(group.length);
        if (wanted == 0) continue;
        progress& known = shared.alone[0];
        update([&] {
          known = {group, first_window(self, wanted, group.length), group.number * asked.width() + place, 0, 0};
        });
        WAVESORT_NO_UNROLL
        while (!known.within.is_settled(one)) narrow_alone(self, block, known);
        write_alone(self, block, known, one);
      }
    }

    /// Changes what the block's threads all read.
    template <class Change>
    static WAVESORT_DEVICE void update(Change change) {
      __syncthreads();
      if (threadIdx.x == 0) change();
      __syncthreads();
    }

    template <class Body>
    static WAVESORT_DEVICE void for_pieces(const rounds_kernel& self, const long_group& group, Body body) {
      WAVESORT_NO_UNROLL
      for (u32 i = 0; u64{i} * self.piece < group.length; ++i) body(long_groups::part_of(group, 0, i, self.piece));
    }

    static WAVESORT_DEVICE void narrow_alone(const rounds_kernel& self, selector& block, progress& known) {
      u64 totals[select_bins_a_thread]{};
      window seen{known.within.high, known.within.low, 0, 0};
      for_pieces(self, known.group, [&](const group_chunk& piece) {
        const window own = count_into_bins(self, block, piece, window{known.within});
        seen = {lesser(seen.low, own.low), larger(seen.high, own.high), 0, 0};
        u32 counts[select_bins_a_thread];
        selector::take_counts(block.bins, counts);
        unrolled<select_bins_a_thread>([&](unsigned j) { totals[j] += counts[j]; });
        __syncthreads();
      });
      const window chosen = block.choose_by(totals, known.within);
      update([&] { known.within = tightened(chosen, seen); });
    }

    static WAVESORT_DEVICE void write_alone(const rounds_kernel& self, selector& block, progress& known, bool one) {
      for_pieces(self, known.group, [&](const group_chunk& piece) {
        const auto found = is_last(piece) ? chunk_findings<code>{} : tally(self, block, piece, window{known.within});
        write(self, block, known, piece, is_last(piece) ? known.within.inside - known.inside : found.inside, one);
        update([&] {
          known.below += found.below;
          known.inside += found.inside;
        });
      });
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
