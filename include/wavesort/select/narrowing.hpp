// Gives groups that are too long for a wave to blocks, which leave what is asked of each in the output.
#pragma once

#include <cmath>
#include <wavesort/engine/groups.hpp>
#include <wavesort/engine/launcher.hpp>
#include <wavesort/engine/scratch.hpp>
#include <wavesort/select/rounds_kernel.hpp>
#include <wavesort/select/stream_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A plan takes its scratch when it is made. A head comes out in the order of its positions unless it is
/// short enough to be ranked.
template <class Job, class Tile>
class narrowing {
  using code = typename Job::wide_code;
  static constexpr tile_shape shape = select_shape<Tile>(sizeof(code));
  using setting = shape_setting<shape.threads, shape.items, shape.blocks>;
  using stream = stream_kernel<Job, setting>;
  using rounds = rounds_kernel<Job, setting>;
  static constexpr u64 capacity = capacity_of(shape);
  static constexpr u64 small_capacity = max_wave_size * shape.items;
  static constexpr unsigned usual_threads = lesser(usual_select_threads, shape.threads);
  static constexpr unsigned for_small_block = 0;
  static constexpr unsigned for_large_block = 1;

 public:
  /// For up to `count` groups that have `n` items between them, and up to `longest` each. Those of segments are listed
  /// if they have more than `unlisted`.
  narrowing(scratch_layout& layout, const Job& job, const ask& asked, u64 n, u64 count, u64 longest, bool are_segments,
            u64 unlisted = 0)
      : job_(job),
        asked_(asked),
        longest_(longest),
        streams_(asked.what == ask::head && asked.number <= capacity / streamed_part),
        least_chunk_(streams_ ? usual_threads * shape.items : capacity) {
    // The block that selects from the chunks' heads should have no more to read than each chunk had.
    const auto balanced =
        static_cast<u64>(std::sqrt(static_cast<double>(longest) * static_cast<double>(streams_ ? asked.number : 0)));
    const u64 worth_cutting = streams_ ? asked.number * heads_a_chunk : 0;
    groups_.chunk_length = larger(larger(ceil_div(n, most_chunks), balanced), larger(worth_cutting, least_chunk_));
    groups_.longest[for_small_block] = small_capacity;
    groups_.longest[for_large_block] = streams_ ? larger(groups_.chunk_length, capacity) : capacity;
    groups_.counts = layout.take<group_counts>(1);

    // These bounds never fall as a group grows, which its chunks' length could make the true numbers do.
    const u64 cut = longest <= capacity ? 0 : lesser(lesser(count, n / (capacity + 1)), streams_ ? most_chunks : count);
    most_chunks_ = cut == 0 ? 0 : lesser(n / least_chunk_, most_chunks) + cut;
    if (are_segments) {
      most_listed_[for_small_block] = lesser(count, n / (unlisted + 1));
      most_listed_[for_large_block] = lesser(count, n / (small_capacity + 1));
      most_listed_[in_chunks] = cut;
      groups_.take_lists(layout, most_listed_, most_chunks_);
    }
    if (streams_) {
      take_spare(layout, job_.keys, job_.values, most_chunks_ * asked.number);
    } else {
      windows_ = layout.take<code_window<code>>(cut);
      counts_ = layout.take<u64>(cut * rounds::bins);
      findings_ = layout.take<chunk_findings<code>>(most_chunks_);
    }
  }

  [[nodiscard]] const long_groups& lists() const { return groups_; }

  void run_regular(launcher& run, const regular_groups& rows) {
    // Rows are cut only as far as fills the GPU once, but a chunk's positions must fit 32 bits.
    const u64 filling = larger(run.resident_blocks<stream>() / rows.count, ceil_div(longest_, u64{1} << 31));
    const u64 chunks = lesser(filling, ceil_div(longest_, groups_.chunk_length));
    if (longest_ <= capacity || (streams_ && chunks == 1)) {
      groups_.take_rows(rows.count, rows.length, rows.in_stride, for_large_block);
      run.launch("select", rows.count, stream{job_, asked_, groups_, for_large_block, false},
                 threads_for(run, rows.count, longest_));
      return;
    }
    groups_.chunk_length = larger(ceil_div(ceil_div(longest_, chunks), max_wave_size) * max_wave_size, least_chunk_);
    groups_.take_rows(rows.count, rows.length, rows.in_stride, in_chunks);
    if (!streams_) run.zero(groups_.counts);
    run_cut(run, rows.count, rows.count * groups_.chunks_a_row, groups_.chunks_a_row);
  }

  void run_listed(launcher& run) const {
    if (longest_ > groups_.longest[for_large_block]) run_cut(run, most_listed_[in_chunks], most_chunks_, most_chunks_);
    for (const unsigned kind : {for_large_block, for_small_block}) {
      const unsigned threads = kind == for_small_block ? max_wave_size : shape.threads;
      if (most_listed_[kind] == 0) continue;
      run.launch("select", lesser(most_listed_[kind], run.resident_blocks<stream>(threads)),
                 stream{job_, asked_, groups_, kind, false}, threads);
    }
  }

 private:
  [[nodiscard]] unsigned threads_for(const launcher& run, u64 blocks, u64 length) const {
    const auto holding = static_cast<unsigned>(ceil_div(lesser(length, capacity), small_capacity) * max_wave_size);
    const bool is_light = streams_ &&
                          asked_.number <= lesser(most_ranked, usual_threads * shape.items / streamed_part) &&
                          length <= tiles_for_usual_threads * capacity;
    return is_light && holding > usual_threads ? usual_threads
                                               : larger(holding, blocks <= run.multiprocessors() ? usual_threads : 0);
  }

  void run_cut(launcher& run, u64 groups, u64 chunks, u64 chunks_a_group) const {
    if (streams_) {
      run.launch("select in chunks", chunks, stream{job_, asked_, groups_, in_chunks, true},
                 threads_for(run, chunks, groups_.chunk_length));
      run.launch("select from chunks", groups, stream{job_, asked_, groups_, in_chunks, false},
                 threads_for(run, groups, chunks_a_group * asked_.number));
    } else {
      run.launch_resident("select in rounds", chunks, rounds{job_, asked_, groups_, windows_, counts_, findings_});
    }
  }

  Job job_;
  ask asked_;
  u64 longest_;
  bool streams_;
  u64 least_chunk_;
  long_groups groups_;
  u64 most_listed_[in_chunks + 1]{};
  u64 most_chunks_ = 0;
  code_window<code>* windows_ = nullptr;
  u64* counts_ = nullptr;
  chunk_findings<code>* findings_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
