// Selects in one read. A block guesses a bound from a sample, and keeps the keys that are within it.
#pragma once

#include <wavesort/select/ask.hpp>
#include <wavesort/select/guess.hpp>
#include <wavesort/select/segment_lists.hpp>
#include <wavesort/select/source.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A group that a block cannot hold needs a head of at most a `streamed_part` of what it can. Whenever the candidates
/// fill the room, they are narrowed, which tightens the bound. A guess that was too tight costs one more read.
template <class Job, class Shape, class Groups>
struct stream_kernel {
  Job job;
  ask asked;
  Groups groups;
  unsigned kind;
  bool by_chunks;  ///< the first of two launches for groups that are cut, which leaves each chunk's head in the spare
                   ///< array

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using code = typename Job::wide_code;
    using selector = selector_for<Job, Shape>;

    struct task {
      item_range items;
      u64 offset;  ///< of the first item in its group
      u64 place;   ///< where the head goes
    };

    struct storage {
      uninitialized_array<task, 1> current;  ///< here it takes no registers while the block narrows
      code ranked[most_ranked_candidates(most_ranked, shape.threads)];
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const stream_kernel& self, storage& shared) {
      const ask& asked = self.asked;
      const bool one = asked.what != ask::head;
      const bool ranks = !one && asked.number <= most_ranked;
      bool searches = false;
      const u64 tasks = count_tasks(self, searches);
      selector block(shared.selecting);
      for (u64 index = blockIdx.x; index < tasks; index += gridDim.x) {
        const task mine = begin_task(self, index, searches, shared);
        const auto wanted = static_cast<unsigned>(asked.end(mine.items.length));
        if (wanted == 0) {
          if constexpr (Groups::takes_any_overlap) __syncthreads();
          continue;
        }
        narrow(block, {self.job, mine.items, 0}, wanted,
               ranks ? most_ranked_candidates(wanted, blockDim.x) - wanted : 0, one);
        __syncthreads();
        const task& same = shared.current[0];
        const select_source<Job> source(self.job, same.items, same.offset);
        if (ranks) {
          for (unsigned i = opaque(threadIdx.x); i < block.held; i += blockDim.x)
            shared.ranked[i] = source(block.candidates[i]);
          __syncthreads();
        }
        const unsigned first = one ? block.held - 1 : 0;
        WAVESORT_NO_UNROLL
        for (unsigned i = first + opaque(threadIdx.x); i < block.held; i += blockDim.x) {
          const unsigned rank = ranks ? rank_of(shared.ranked, block.held, i) : i - first;
          if (rank < wanted)
            source.put(block.candidates[i], self.by_chunks ? side::spare : side::output, same.place + rank);
        }
        __syncthreads();
      }
    }

    /// Also says whether the launch `searches` the offsets, with a task for every segment.
    static WAVESORT_DEVICE u64 count_tasks(const stream_kernel& self, [[maybe_unused]] bool& searches) {
      u64 tasks = self.by_chunks ? self.groups.chunks() : self.groups.count(self.kind);
      if constexpr (Groups::takes_any_overlap) {
        searches = self.groups.searches(self.kind);
        if (searches) tasks = self.groups.offsets.count.count();
      }
      return tasks;
    }

    /// Leaves the task in `shared.current`. One thread finds a segment's, since the kernel spills if all do, and a
    /// barrier must then come before the next.
    static WAVESORT_DEVICE task begin_task(const stream_kernel& self, u64 index, bool searches, storage& shared) {
      if constexpr (Groups::takes_any_overlap) {
        if (threadIdx.x == 0) shared.current[0] = task_of(self, index, searches);
        __syncthreads();
        return shared.current[0];
      } else {
        const task mine = task_of(self, index, searches);
        if (threadIdx.x == 0) shared.current[0] = mine;
        return mine;
      }
    }

    static WAVESORT_DEVICE task task_of(const stream_kernel& self, u64 index, [[maybe_unused]] bool searches) {
      const u64 width = self.asked.width();
      if constexpr (Groups::takes_any_overlap) {
        if (searches) return whole_task(self.groups.find(self.kind, index), width);
      }
      if (self.by_chunks) {
        const group_chunk chunk = self.groups.chunk(index);
        return {{chunk.group.begin + chunk.offset, chunk.length, side::input}, chunk.offset, index * width};
      }
      const long_group group = self.groups.group(self.kind, index);
      if (self.kind != in_chunks) return whole_task(group, width);
      // Only the last chunk can have too few.
      const u64 each = self.groups.chunk_length_of(group);
      const u64 whole = group.length / each;
      const u64 candidates = whole * width + lesser(group.length - whole * each, width);
      return {{group.first_chunk * width, candidates, side::spare}, 0, group.number * width};
    }

    static WAVESORT_DEVICE task whole_task(const long_group& group, u64 width) {
      return {{group.begin, group.length, side::input}, 0, group.number * width};
    }

    static WAVESORT_DEVICE void narrow(selector& block, const select_source<Job>& source, unsigned wanted,
                                       unsigned last_spare, bool one) {
      const bound_sample sample(source.length(), wanted, blockDim.x, shape.items);
      bool has_bound = sample.rows != 0;
      code bound = has_bound ? sample.guess(block, source) : 0;
      block.held = 0;
      u32 next = 0;
      unsigned tiles = selector::most_marked_tiles;
      WAVESORT_NO_UNROLL
      for (;;) {
        // A later key that ties with the bound loses to those that are held.
        if (!has_bound) {
          next = fill(block, source);
        } else {
          next = bound == 0 ? source.length() : source.admit(block, next, source.length(), 0, bound - 1, tiles);
        }
        const bool is_last = next == source.length();
        if (!is_last && block.held < selector::capacity()) continue;
        has_bound = block.held >= wanted;
        if (!has_bound) continue;
        const unsigned spare = is_last ? last_spare : selector::capacity() / (4 * streamed_part);
        if (!one && is_last && block.held <= wanted + spare) return;
        bound = block.shrink(source, wanted, spare, one);
        if (is_last) return;
        tiles = 1;
      }
    }

    /// Makes the first keys the candidates, and returns how many.
    static WAVESORT_DEVICE u32 fill(selector& block, const select_source<Job>& source) {
      __syncthreads();
      block.held = lesser(source.length(), selector::capacity());
      WAVESORT_NO_UNROLL
      for (unsigned i = opaque(threadIdx.x); i < block.held; i += blockDim.x) block.candidates[i] = i;
      return block.held;
    }

    static WAVESORT_DEVICE unsigned rank_of(const code* codes, unsigned count, unsigned i) {
      const code mine = codes[i];
      unsigned rank = 0;
      for (unsigned j = 0; j < i; ++j) rank += codes[j] <= mine ? 1U : 0U;
      for (unsigned j = count - 1; j > i; --j) rank += codes[j] < mine ? 1U : 0U;
      return rank;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
