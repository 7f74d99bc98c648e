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
  template <class Groups>
  using stream = stream_kernel<Job, setting, Groups>;
  template <class Groups>
  using rounds = rounds_kernel<Job, setting, Groups>;
  static constexpr u64 capacity = capacity_of(shape);
  static constexpr u64 longest_streamed = capacity / streamed_part;
  static constexpr u64 small_capacity = max_wave_size * shape.items;
  static constexpr unsigned usual_threads = lesser(usual_select_threads, shape.threads);
  static constexpr unsigned for_small_block = 0;
  static constexpr unsigned for_large_block = 1;

 public:
  /// Only a head that streams is ranked.
  static constexpr u64 longest_ranked = lesser<u64>(most_ranked, longest_streamed);

  /// For up to `count` groups that lie in `n` items, and have up to `longest` each. Segments may overlap, and are
  /// listed unless they are small.
  narrowing(scratch_layout& layout, const Job& job, const ask& asked, u64 n, u64 count, u64 longest, bool are_segments,
            const plan_settings& settings)
      : job_(job),
        asked_(asked),
        longest_(longest),
        small_segment_(settings.small_segment),
        piece_(longest_piece(settings.reach)),
        streams_(asked.what == ask::head && asked.number <= longest_streamed) {
    // The block that selects from the chunks' heads should have no more to read than each chunk had.
    const auto balanced =
        static_cast<u64>(std::sqrt(static_cast<double>(longest) * static_cast<double>(streams_ ? asked.number : 0)));
    const u64 worth_cutting = streams_ ? asked.number * heads_a_chunk : 0;
    groups_.chunk_length =
        larger(larger(ceil_div(n, most_chunks), balanced), larger(worth_cutting, least_chunk(streams_)));
    groups_.longest[for_small_block] = small_capacity;
    groups_.longest[for_large_block] = streams_ ? larger(groups_.chunk_length, capacity) : capacity;
    // A shorter head that streams can need more, and the scratch for this call must serve that one too.
    scratch_layout for_shorter = layout;
    if (asked.what == ask::head && !streams_) take_scratch(for_shorter, true, longest_streamed, n, count, are_segments);
    take_scratch(layout, streams_, asked.number, n, count, are_segments);
    layout.overlay(for_shorter);
  }

  [[nodiscard]] const overlapping_groups& lists() const { return groups_; }

  void run_regular(launcher& run, const regular_groups& rows) const {
    // Rows are cut only as far as fills the GPU once, but a chunk's positions must fit 32 bits.
    const u64 filling = larger(run.resident_blocks<stream<long_groups>>() / rows.count, ceil_div(longest_, piece_));
    const u64 chunks = lesser(filling, ceil_div(longest_, groups_.chunk_length));
    long_groups groups = static_cast<const long_groups&>(groups_);
    if (longest_ <= capacity || (streams_ && chunks == 1)) {
      groups.take_rows(rows.count, rows.length, rows.in_stride, for_large_block);
      run.launch("select", rows.count, stream<long_groups>{job_, asked_, groups, for_large_block, false},
                 threads_for(run, rows.count, longest_));
      return;
    }
    groups.chunk_length =
        larger(ceil_div(ceil_div(longest_, chunks), max_wave_size) * max_wave_size, least_chunk(streams_));
    groups.take_rows(rows.count, rows.length, rows.in_stride, in_chunks);
    if (streams_) {
      stream_chunks(run, groups, rows.count, rows.count * groups.chunks_a_row, groups.chunks_a_row);
    } else {
      run.zero(groups.counts);
      run_rounds(run, groups, rows.count * groups.chunks_a_row);
    }
  }

  template <class Offsets>
  void run_listed(launcher& run, const Offsets& offsets) const {
    using segments = selected_segments<Offsets>;
    const auto from = [&](u64 shorter, u64 longest_cut) {
      return segments{groups_, offsets, larger(shorter, small_segment_) + 1, longest_cut};
    };
    // Segments that overlap can be far more than a list holds.
    const u64 least_blocks = lesser(offsets.count.capacity, u64{least_select_blocks} * run.multiprocessors());
    if (longest_ > groups_.longest[for_large_block]) {
      if (streams_) stream_chunks(run, from(0, 0), most_listed_[in_chunks], most_chunks_, most_chunks_);
      // If the lists fail them, the large block streams the segments that it can count, and leaves the rest to rounds.
      if (!streams_ || longest_ > piece_)
        run_rounds(run, from(streams_ ? piece_ : 0, max_count), larger(most_chunks_, least_blocks));
    }
    for (const unsigned kind : {for_large_block, for_small_block}) {
      const unsigned threads = kind == for_small_block ? max_wave_size : shape.threads;
      if (most_listed_[kind] == 0) continue;
      const segments taken = from(0, streams_ && kind == for_large_block ? piece_ : 0);
      run.launch("select",
                 lesser(larger(most_listed_[kind], least_blocks), run.resident_blocks<stream<segments>>(threads)),
                 stream<segments>{job_, asked_, taken, kind, false}, threads);
    }
  }

 private:
  static constexpr u64 least_chunk(bool streams) { return streams ? usual_threads * shape.items : capacity; }

  /// Its bounds never fall as a group or the head grows, which the chunks' length could make the true numbers do.
  void take_scratch(scratch_layout& layout, bool streams, u64 head, u64 n, u64 count, bool are_segments) {
    groups_.counts = layout.take<group_counts>(1);
    const u64 cut = longest_ <= capacity ? 0 : lesser(lesser(count, n / (capacity + 1)), streams ? most_chunks : count);
    const u64 chunks = cut == 0 ? 0 : lesser(n / least_chunk(streams), most_chunks) + cut;
    if (are_segments) {
      most_listed_[for_small_block] = lesser(count, n / (small_segment_ + 1));
      most_listed_[for_large_block] = lesser(count, n / (small_capacity + 1));
      most_listed_[in_chunks] = cut;
      groups_.take_lists(layout, most_listed_, chunks);
    }
    most_chunks_ = chunks;
    if (streams) {
      const u64 in_heads = lesser(chunks * head, n / heads_a_chunk + cut * head);
      take_spare(layout, job_.keys, job_.values, in_heads);
      most_chunks_ = in_heads / larger(head, 1);
    } else {
      windows_ = layout.take<code_window<code>>(cut);
      counts_ = layout.take<u64>(cut * rounds<long_groups>::bins);
      findings_ = layout.take<chunk_findings<code>>(chunks);
    }
    groups_.limit_chunks(most_chunks_, longest_, piece_);
  }

  [[nodiscard]] unsigned threads_for(const launcher& run, u64 blocks, u64 length) const {
    const auto holding = static_cast<unsigned>(ceil_div(lesser(length, capacity), small_capacity) * max_wave_size);
    const bool is_light = streams_ &&
                          asked_.number <= lesser(most_ranked, usual_threads * shape.items / streamed_part) &&
                          length <= tiles_for_usual_threads * capacity;
    return is_light && holding > usual_threads ? usual_threads
                                               : larger(holding, blocks <= run.multiprocessors() ? usual_threads : 0);
  }

  template <class Groups>
  void stream_chunks(launcher& run, const Groups& groups, u64 count, u64 chunks, u64 chunks_a_group) const {
    run.launch("select in chunks", chunks, stream<Groups>{job_, asked_, groups, in_chunks, true},
               threads_for(run, chunks, groups.chunk_length));
    run.launch("select from chunks", count, stream<Groups>{job_, asked_, groups, in_chunks, false},
               threads_for(run, count, chunks_a_group * asked_.number));
  }

  template <class Groups>
  void run_rounds(launcher& run, const Groups& groups, u64 blocks) const {
    run.launch_resident("select in rounds", blocks,
                        rounds<Groups>{job_, asked_, groups, piece_, windows_, counts_, findings_});
  }

  Job job_;
  ask asked_;
  u64 longest_;
  unsigned small_segment_;
  u32 piece_;
  bool streams_;
  overlapping_groups groups_;
  u64 most_listed_[in_chunks + 1]{};
  u64 most_chunks_ = 0;
  code_window<code>* windows_ = nullptr;
  u64* counts_ = nullptr;
  chunk_findings<code>* findings_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
