// The LSD sort for GPUs that are shared or preempted: for each digit, count the tiles, scan the counts, and scatter.
#pragma once

#include <wavesort/kernel/multi_level.hpp>
#include <wavesort/plan/scan.hpp>
#include <wavesort/plan/workspace.hpp>

namespace wavesort::detail {

/// The table is small beside the data, so short tiles spread its scan over the GPU. A Config can only shorten them.
template <class Config>
using table_scan_tile = shape_setting<Config::tile.threads == 0 ? 256 : lesser(Config::tile.threads, 256),
                                      Config::tile.threads == 0 ? 7 : lesser(Config::tile.items, 7), 4>;

/// `Tile` is the `shape_setting` of the table's scan.
template <class Job, class Tile>
class multi_level_sort {
 public:
  multi_level_sort(scratch_layout& layout, array_extent extent, unsigned digit_bits)
      : extent_(extent),
        digit_bits_(digit_bits),
        tiles_(most_tiles<Job>(extent.capacity, 0)),
        table_(layout.take<u64>(tiles_ << digit_bits)),
        table_size_(layout.take<u64>(1)),
        scan_(layout, {tiles_ << digit_bits, integer_array(table_size_)}) {}

  void run(launcher& run, const Job& job) const {
    const unsigned end_bit = job.order.end_bit;
    side from = side::input;
    for (unsigned bit = job.order.begin_bit; bit < end_bit; bit += digit_bits_) {
      const bool odd = ceil_div(end_bit - bit, digit_bits_) % 2 != 0;
      const side to = job.target(from, odd ? side::output : side::spare);
      const digit_pass pass{extent_, from, to, {bit, lesser(end_bit - bit, digit_bits_)}, table_, table_size_};
      run.launch_resident("count tiles", tiles_, count_tiles_kernel<Job>{job, pass});
      scan_.run(run, scan_job<u64, const u64*, u64*, plus<>, Tile>{table_, table_, {}, {0, 1}});
      run.launch_resident("scatter", tiles_, scatter_tiles_kernel<Job>{job, pass});
      from = to;
    }
    if (job.is_output(from)) return;
    // A pass on a digit of no bits copies.
    run.launch_resident("copy", tiles_,
                        scatter_tiles_kernel<Job>{job, {extent_, from, side::output, {0, 0}, table_, table_size_}});
  }

 private:
  array_extent extent_;
  unsigned digit_bits_;
  u64 tiles_;
  u64* table_;
  u64* table_size_;
  multi_level_scan<u64, Tile> scan_;
};

}  // namespace wavesort::detail
