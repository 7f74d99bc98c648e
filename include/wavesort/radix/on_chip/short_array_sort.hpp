// The sorts for an array that is too short to fill the GPU, where launches and waiting cost more than extra work does.
#pragma once

#include <bit>
#include <wavesort/radix/on_chip/rank_count_kernel.hpp>
#include <wavesort/radix/pass/listed_ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

namespace {  // internal linkage, because the class refers to a `launcher`

/// Each member returns false, having done nothing, if the array does not suit it.
template <class Job>
class short_array_sort {
  using kernel = rank_count_kernel<Job>;

 public:
  short_array_sort(launcher& gpu, const Job& job, array_extent extent, short_array_limits limits = {})
      : gpu_(gpu), job_(job), extent_(extent), limits_(limits) {}

  /// Compares every item with every other. Blocks read all the input while others write, so it cannot work in place.
  bool in_one_launch() {
    const u64 n = extent_.capacity;
    if (n > kernel::max_staged || !is_within(n * n, u64{limits_.one_launch} * limits_.one_launch)) return false;
    if (job_.target(side::input, side::output) != side::output) return false;
    launch({1, length(), spread_share(std::bit_ceil(length())), side::input, side::output});
    return true;
  }

  /// Sorts the array on chip in one block, which waits for no other. It has the GPU to itself, so the class with the
  /// most threads is the fastest.
  bool in_one_block() { return sort_rows_on_chip<largest_class>(gpu_, job_, 1, extent_, largest_class); }

  /// Makes short sorted runs, with one block for each, and merges them in up to three multiway passes.
  bool by_merging() {
    if (!is_within(extent_.capacity, limits_.two_merges)) return false;
    // With two merges, the first launch writes to the output. That is not allowed if an iterator's input may lie there.
    const unsigned merges = is_within(extent_.capacity, limits_.one_merge) ? 1
                            : job_.alias == aliasing::in_output            ? 3
                                                                           : 2;
    unsigned run = lesser(limits_.first_run, gpu_.shape_of<kernel>().threads);
    side from = merges % 2 != 0 ? side::spare : side::output;
    launch({1, run, run, side::input, from});
    const unsigned share = spread_share(run);
    const unsigned max_ways = lesser(limits_.max_fan_in, kernel::max_staged / run);
    for (unsigned left = merges; left != 0; --left) {
      const unsigned ways = left == 1 ? ceil_div(length(), run) : lesser(ceil_div(length(), 2 * run), max_ways);
      const side to = job_.target(from, side::output);
      launch({run, run * ways, share, from, to});
      run *= ways;
      from = to;
    }
    return true;
  }

 private:
  [[nodiscard]] unsigned length() const { return static_cast<unsigned>(extent_.capacity); }

  /// Scales `limit` down for a GPU with fewer multiprocessors than the one on which the limits were measured.
  [[nodiscard]] bool is_within(u64 work, u64 limit) const {
    return work * limits_.multiprocessors <= limit * lesser(gpu_.multiprocessors(), limits_.multiprocessors);
  }

  /// The fewest items per block, up to `max_share`, with which all the blocks are resident at once.
  [[nodiscard]] unsigned spread_share(unsigned max_share) const {
    const u64 share = std::bit_ceil(ceil_div(extent_.capacity, gpu_.resident_blocks<kernel>()));
    return static_cast<unsigned>(
        larger(lesser(share, lesser(max_share, gpu_.shape_of<kernel>().threads)), kernel::row));
  }

  void launch(const rank_count_pass& pass) {
    gpu_.launch(pass.run == 1 ? "count ranks" : "merge runs", ceil_div(length(), pass.share),
                kernel{job_, extent_, pass});
  }

  launcher& gpu_;
  const Job& job_;
  array_extent extent_;
  short_array_limits limits_;
};

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::detail
