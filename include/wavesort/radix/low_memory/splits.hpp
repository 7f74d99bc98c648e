// Finds where each page of the output (pages.hpp) begins in every sorted run. This is multi-sequence selection, which
// generalises the merge path search to more than two runs.
//
// To take the first `wanted` items of the merge, look `stride` items ahead in each run. The run with the least key
// there has `stride` items up to that key, and each other run has fewer. So while `wanted > runs * (stride - 1)`, those
// `stride` items are all wanted, and are taken. Then the stride halves. Among equal keys, that of the earliest run
// counts as the least, which makes the merge stable. Each stride takes about two probes per run, whatever the keys are.
#pragma once

#include <wavesort/radix/low_memory/pages.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Each thread searches for the splits of one page. The kernel runs before any page has moved. Probes fall on multiples
/// of their stride, so neighbouring pages share all but their last few probes in the cache.
template <class Order, class Keys>
struct split_runs_kernel {
  Order order;
  Keys keys;
  page_table table;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = page_split_shape;
    static constexpr unsigned threads = shape.threads;
    using code = typename Order::code;

    /// A column for each thread, since registers cannot be indexed by a run.
    struct storage {
      u64 next[max_merged_chunks][threads];  ///< the first position that has not been taken
      code ahead[max_merged_chunks][threads];
    };

    static WAVESORT_DEVICE void run(const split_runs_kernel& self, storage& shared) {
      const page_table& table = self.table;
      for (u64 page = u64{blockIdx.x} * threads + threadIdx.x; page <= table.pages; page += u64{gridDim.x} * threads) {
        for (unsigned r = 0; r < max_merged_chunks; ++r) shared.next[r][threadIdx.x] = table.chunk_begin(r);
        u64 wanted = table.page_begin(page);
        for (u64 stride = u64{1} << (bit_length(table.chunk_begin(1)) - 1); stride != 0; stride /= 2) {
          if (is_safe(table, stride, wanted)) take_strides(self, shared, stride, wanted);
        }
        for (unsigned r = 0; r < table.runs; ++r) table.splits_before(page)[r] = shared.next[r][threadIdx.x];
      }
    }

    /// Whether another stride can be taken. If so, some run has a whole stride left, since the runs together have at
    /// least `wanted` items.
    static WAVESORT_DEVICE bool is_safe(const page_table& table, u64 stride, u64 wanted) {
      return wanted > table.runs * (stride - 1);
    }

    static WAVESORT_DEVICE void take_strides(const split_runs_kernel& self, storage& shared, u64 stride, u64& wanted) {
      const page_table& table = self.table;
      const auto keys = self.keys.at(side::output, 0);
      u32 too_short = 0;  // a bit for each run
      const auto probe = [&](unsigned r) {
        const u64 end = shared.next[r][threadIdx.x] + stride;
        if (end > table.chunk_begin(r + 1)) too_short |= 1U << r;
        return self.order(keys.get(lesser(end, table.n) - 1));
      };
      code probed[max_merged_chunks];  // so that the loads are in flight together
      for_rows<max_merged_chunks>(table.runs, [&](unsigned r) { probed[r] = probe(r); });
      for_rows<max_merged_chunks>(table.runs, [&](unsigned r) { shared.ahead[r][threadIdx.x] = probed[r]; });
      for (;;) {
        const unsigned r = least_run(shared, table.runs, too_short);
        shared.next[r][threadIdx.x] += stride;
        wanted -= stride;
        if (!is_safe(table, stride, wanted)) return;
        shared.ahead[r][threadIdx.x] = probe(r);
      }
    }

    static WAVESORT_DEVICE unsigned least_run(const storage& shared, unsigned runs, u32 too_short) {
      unsigned least = 0;
      auto least_code = static_cast<code>(~code{0});
      for (unsigned r = runs; r-- != 0;) {
        const code ahead = shared.ahead[r][threadIdx.x];
        if ((too_short >> r & 1) == 0 && ahead <= least_code) {
          least = r;
          least_code = ahead;
        }
      }
      return least;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
