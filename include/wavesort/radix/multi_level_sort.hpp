// A reduce-then-scan LSD radix sort. For each digit, separate launches count each tile's digits (the upsweep), scan the
// counts, and scatter the items (the downsweep). No block waits for another, which suits GPUs that are shared or
// preempted.
#pragma once

#include <wavesort/radix/multi_level_kernels.hpp>
#include <wavesort/radix/on_chip/short_array_sort.hpp>
#include <wavesort/radix/pass/workspace.hpp>
#include <wavesort/scan/array_scans.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Tile` is the `shape_setting` for the scan of the table of counts.
template <class Job, class Tile>
class multi_level_sort {
 public:
  multi_level_sort(scratch_layout& layout, array_extent extent, unsigned digit_bits)
      : extent_(extent),
        digit_bits_(digit_bits),
        tiles_(max_tiles<Job>(extent.capacity, 0)),
        table_(layout.take<u64>(tiles_ << digit_bits)),
        table_size_(layout.take<u64>(1)),
        scan_(layout, {tiles_ << digit_bits, integer_array(table_size_)}) {}

  void run(launcher& gpu, const Job& job) const {
    if (short_array_sort<Job>(gpu, job, extent_).in_one_block()) return;
    const unsigned passes = ceil_div(job.order.end_bit - job.order.begin_bit, digit_bits_);
    side from = side::input;
    for (unsigned index = 0; index < passes; ++index) {
      const side to = job.target(from, (passes - index) % 2 != 0 ? side::output : side::spare);
      const digit_pass pass{extent_,    even_split(gpu.multiprocessors()), from, to, index, digit_bits_, table_,
                            table_size_};
      gpu.launch_resident("count tiles", tiles_, count_tiles_kernel<Job>{job, pass});
      scan_.run(gpu, scan_job<u64, const u64*, u64*, plus<>, Tile>{table_, table_, {}, {0, 1}, true});
      gpu.launch_resident("scatter", tiles_, scatter_tiles_kernel<Job>{job, pass});
      from = to;
    }
    for (; !job.is_output(from); from = job.copy_target(from)) {
      gpu.launch_resident("copy", tiles_, copy_result_kernel<Job>{job, extent_, from});
    }
  }

 private:
  array_extent extent_;
  unsigned digit_bits_;
  u64 tiles_;
  u64* table_;
  u64* table_size_;
  multi_level_scan<u64, Tile> scan_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
