// A rank sort (enumeration sort): it finds each item's rank by counting the items that belong before it. That is more
// work than a radix sort does, but it spreads over the whole GPU, no block waits for another, and the distribution of
// the keys does not matter. Given sorted runs, it counts by binary search, and so is a multiway merge.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// One launch sorts each group of `group` items, which is made of sorted runs of `run` items.
struct rank_count_pass {
  unsigned run;
  unsigned group;
  /// A block ranks this many items, a power of two, all from one group. Its threads divide the counting among them. If
  /// this is the whole group, `from` and `to` may be the same memory.
  unsigned share;
  side from;
  side to;
};

template <class Job>
struct rank_count_kernel {
  Job job;
  array_extent extent;
  rank_count_pass pass;

  using code = typename Job::code;
  /// The longest group whose codes are kept on chip. A group with runs of one item must be no longer.
  static constexpr unsigned max_staged = rank_count_bytes / larger(unsigned{sizeof(code)}, 4);
  static constexpr unsigned row = min_wave_size;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = rank_count_shape(Family);
    static constexpr unsigned threads = shape.threads;
    using word = typename Job::wide_code;

    static constexpr unsigned loads = 4;

    struct storage {
      alignas(16) word codes[ceil_div(max_staged, loads* threads) * loads * threads];
      u32 counts[threads];
    };

    /// The item that a thread counts for, and which part of the counting the thread does.
    struct task {
      unsigned position;  ///< in the group
      word mine;
      unsigned part;
      unsigned parts;
    };

    static WAVESORT_DEVICE void run(const rank_count_kernel& self, storage& shared) {
      const Job& job = self.job;
      const rank_count_pass& pass = self.pass;
      const auto n = static_cast<unsigned>(self.extent.count());
      const unsigned first = blockIdx.x * pass.share;
      if (first >= n) return;
      const unsigned begin = first / pass.group * pass.group;
      const unsigned length = lesser(n - begin, pass.group);
      const unsigned item = threadIdx.x & (pass.share - 1);
      const unsigned position = lesser(first + item, n - 1) - begin;
      const bool writes = threadIdx.x == item && first + item < n;

      const auto keys = job.keys.at(pass.from, begin);
      const typename Job::key key = keys.get(position);
      unsigned rank = 0;
      gather_values<1>(
          job.values, {pass.from, pass.to, 0, begin}, [&](auto read) { read(0, position, 0); },
          [&] {
            const auto code_at = [&](unsigned other) -> word { return job.order(keys.get(lesser(other, length - 1))); };
            if (length <= max_staged) stage_codes(code_at, length, shared);
            const unsigned share_bits = bit_length(pass.share - 1);
            const task my{position, job.order(key), threadIdx.x >> share_bits, threads >> share_bits};
            const auto staged_at = [&](unsigned other) { return shared.codes[lesser(other, length - 1)]; };
            shared.counts[threadIdx.x] = length > max_staged ? count_in_runs(my, code_at, length, pass.run)
                                         : pass.run > 1      ? count_in_runs(my, staged_at, length, pass.run)
                                                             : count_all(my, length, shared);
            __syncthreads();
            if (!writes) return;
            for (unsigned t = item; t < threads; t += pass.share) rank += shared.counts[t];
            job.keys.at(pass.to, begin).set(rank, key);
          },
          [] { __syncthreads(); },
          [&](const auto& to, const auto& pieces, unsigned part) {
            if (writes) to.set(rank, pieces[0], part);
          });
    }

    /// The last row is padded with the greatest code, so that the padding precedes no item.
    template <class CodeAt>
    static WAVESORT_DEVICE void stage_codes(CodeAt code_at, unsigned length, storage& shared) {
      WAVESORT_NO_UNROLL
      for (unsigned first = threadIdx.x; first < ceil_div(length, row) * row; first += loads * threads) {
        word codes[loads];
        for_rows<loads>(loads, [&](unsigned i) { codes[i] = code_at(first + i * threads); });
        for_rows<loads>(loads, [&](unsigned i) {
          shared.codes[first + i * threads] = first + i * threads < length ? codes[i] : ~word{0};
        });
      }
      __syncthreads();
    }

    /// Only in the item's own row does the rule for ties change from one code to the next. The counts are floats
    /// because the integer units are busy comparing.
    static WAVESORT_DEVICE unsigned count_all(const task& my, unsigned length, const storage& shared) {
      float counts[2]{};
      WAVESORT_NO_UNROLL
      for (unsigned first = my.part * row; first < length; first += my.parts * row) {
        const auto count_row = [&](auto precedes) {
          WAVESORT_UNROLL
          for (unsigned i = 0; i < row; ++i) {
            if (precedes(shared.codes[first + i], i)) counts[i % 2] += 1;
          }
        };
        if (first + row <= my.position) {
          count_row([&](word theirs, unsigned /*i*/) { return theirs <= my.mine; });
        } else if (first > my.position) {
          count_row([&](word theirs, unsigned /*i*/) { return theirs < my.mine; });
        } else {
          const unsigned own = my.position - first;
          count_row([&](word theirs, unsigned i) { return (theirs < my.mine) | ((theirs == my.mine) & (i < own)); });
        }
      }
      return static_cast<unsigned>(counts[0] + counts[1]);
    }

    /// Binary-searches several runs at once, in lockstep. Positions past the group's end repeat its last code.
    template <class CodeAt>
    static WAVESORT_DEVICE unsigned count_in_runs(const task& my, CodeAt code_at, unsigned length, unsigned run) {
      constexpr unsigned at_once = shape.items;
      unsigned count = 0;
      WAVESORT_NO_UNROLL
      for (unsigned first = my.part * at_once * run; first < length; first += my.parts * at_once * run) {
        unsigned past[at_once];  // in each run, the first item that does not come before
        word bound[at_once];     // in an earlier run, equal codes come before
        for_rows<at_once>(at_once, [&](unsigned i) {
          past[i] = first + i * run;
          bound[i] = my.mine + (first + i * run <= my.position ? 1U : 0U);
        });
        search_together<2>(past, run, [&](unsigned i, unsigned other) { return code_at(other) >= bound[i]; });
        for_rows<at_once>(at_once, [&](unsigned i) {
          const unsigned begin = first + i * run;
          // In the item's own run, the count is its offset. A bound that has wrapped around is above every code.
          const bool known = my.position - begin < run || bound[i] < my.mine;
          count += known ? lesser(my.position - begin, run) : excess(lesser(past[i], length), begin);
        });
      }
      return count;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
