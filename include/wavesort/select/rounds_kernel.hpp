// Selects from long groups whatever is asked, by a bounded number of reads in one launch.
#pragma once

#include <wavesort/engine/long_groups.hpp>
#include <wavesort/select/ask.hpp>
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
template <class Job, class Shape>
struct rounds_kernel {
  using code = typename Job::wide_code;
  static constexpr unsigned bins = Shape::shape.threads * select_bins_a_thread;
  static_assert(std::extent_v<decltype(group_counts::flags)> >= sizeof(code), "a round takes at least eight bits");

  Job job;
  ask asked;
  long_groups groups;
  code_window<code>* windows;
  u64* counts;  ///< `bins` a group
  chunk_findings<code>* findings;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using selector = selector_for<Job, Shape>;
    using window = code_window<code>;

    struct storage {
      task_queue::storage queue;
      typename selector::storage selecting;
    };

    static WAVESORT_DEVICE void run(const rounds_kernel& self, storage& shared) {
      // These are read again for each phase, which spares their registers.
      const auto groups = [&] { return self.groups.count(in_chunks); };
      const auto chunks = [&] { return self.groups.chunks(); };
      if (groups() == 0) return;
      selector block(shared.selecting);
      task_queue queue(self.groups.counts->tasks, shared.queue);
      const auto phase = [&](auto tasks, auto body) {
        for (u64 task = queue.open(tasks()); task < tasks(); task = queue.next()) body(task);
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
    static WAVESORT_DEVICE void prepare(const rounds_kernel& self, u64 i) {
      const u64 length = self.groups.group(in_chunks, i).length;
      const u64 wanted = self.asked.end(length);
      if (threadIdx.x == 0)
        self.windows[i] = {0, wanted == 0 ? code{0} : code{self.job.order.in_range}, wanted, length};
      unrolled<select_bins_a_thread>([&](unsigned j) { self.counts[i * bins + j * shape.threads + threadIdx.x] = 0; });
    }

    static WAVESORT_DEVICE void count_chunk(const rounds_kernel& self, selector& block, u64 i) {
      const group_chunk chunk = self.groups.chunk(i);
      const window within = self.windows[chunk.index];
      if (within.is_settled(is_one(self))) return;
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
      const window seen = block.span_of(within.low + above_low, within.high - below_high);
      if (threadIdx.x == 0) self.findings[i] = {seen.low, seen.high, 0, 0};
      u32 counts[select_bins_a_thread];
      selector::take_counts(block.bins, counts);
      unrolled<select_bins_a_thread>([&](unsigned j) {
        if (counts[j] != 0)
          fetch_add(self.counts + chunk.index * bins + threadIdx.x * select_bins_a_thread + j, counts[j]);
      });
    }

    /// Keys that are few or close together fill only a part of their bin, and the next window is no wider than that.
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
      within.low = larger(within.low, seen.low);
      within.high = lesser(within.high, seen.high);
      self.windows[i] = within;
      if (!within.is_settled(is_one(self))) store_relaxed(unsettled, u32{1});
    }

    /// No chunk needs the tally of its group's last.
    static WAVESORT_DEVICE void tally_chunk(const rounds_kernel& self, selector& block, u64 i) {
      const group_chunk chunk = self.groups.chunk(i);
      const window within = self.windows[chunk.index];
      if (chunk.offset + chunk.length >= chunk.group.length || within.wanted == 0) return;
      u32 below = 0;
      u32 through = 0;
      source_of(self, chunk)
          .template for_tiles<selector>(0, chunk.length, [&](u32 /*start*/, const auto& mine, const auto& codes) {
            below += count_ones(mine.rows_where(codes, [&](code each) { return each < within.low; }));
            through += count_ones(mine.rows_where(codes, [&](code each) { return each <= within.high; }));
          });
      below = block.across_waves(wave_inclusive_sum(below)).total;
      through = block.across_waves(wave_inclusive_sum(through)).total;
      if (threadIdx.x == 0) self.findings[i] = {0, 0, below, through - below};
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
      const u64 ties = excess(within.wanted, inside);
      const bool is_last = chunk.offset + chunk.length == chunk.group.length;
      const u64 tied = is_last ? within.inside - inside : self.findings[i].inside;
      const bool one = is_one(self);
      if (one && (ties == 0 || ties > tied)) return;

      const select_source<Job> source = source_of(self, chunk);
      u32 cut = ties == 0 ? 0 : chunk.length;  // the codes in the window are kept up to here
      if (ties != 0 && (one || ties < tied)) cut = position_of_tie(block, source, within, static_cast<u32>(ties)) + 1;
      u64 place = chunk.group.number * self.asked.width();
      if (one) {
        if (threadIdx.x == 0) source.put(cut - 1, side::output, place);
        return;
      }
      place += below + lesser(inside, within.wanted);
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
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
