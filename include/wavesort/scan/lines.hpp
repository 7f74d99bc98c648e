// The scans and reductions in which a thread goes through one group sequentially: the lines along an axis, and rows of
// a few items. The array is [outer, length, inner]. A *slice* is one of its `outer` parts, and holds `inner`
// interleaved lines. Neighbouring lanes take neighbouring groups, so their accesses coalesce.
//
// No block waits for another, and the order in which items are combined depends only on the shape.
#pragma once

#include <wavesort/groups/each_position.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A visitor that scans or reduces a whole group of up to `longest_walked_group` items.
template <class Job, bool Reduces>
struct scan_short_group {
  using item = typename Job::item;
  using bits = bits_of<item>;
  static constexpr tile_shape shape = line_scan_shape(sizeof(item));

  Job job;

  WAVESORT_DEVICE void operator()(const auto& group, u64 /*index*/) const {
    constexpr unsigned loads_in_flight = lesser(shape.items, longest_walked_group);
    const auto length = static_cast<unsigned>(group.length);
    subtotal<item> running = job.init;
    for (unsigned first = 0; first < lesser(length, longest_walked_group); first += loads_in_flight) {
      bits loaded[loads_in_flight]{};
      unrolled<loads_in_flight>([&](unsigned i) {
        if (first + i < length) loaded[i] = copy_bits<bits>(job.read(in_position(group, first + i)));
      });
      unrolled<loads_in_flight>([&](unsigned i) {
        if (first + i >= length) return;
        const auto write = [&] {
          if constexpr (!Reduces) job.write(out_position(group, first + i), copy_bits<item>(running.bits));
        };
        if (job.exclusive) write();
        running = job.combine(running, {loaded[i], 1});
        if (!job.exclusive) write();
      });
    }
    if constexpr (Reduces) job.write(static_cast<std::ptrdiff_t>(group.number), copy_bits<item>(running.bits));
  }
};

/// How the lines of an [outer, length, inner] array are divided into chunks and among threads.
struct line_partition {
  u64 length;
  u64 inner;
  /// Lanes per line. If that is more than one, each slice gets `min_wave_size` threads, which read consecutive items.
  unsigned lanes;
  u64 chunk_length;
  u64 chunks;

  /// A reduction never shares a line among lanes. The cache serves its strided loads faster than lanes could combine
  /// them, whereas a scan's strided stores would each fill only part of a sector.
  line_partition(u64 outer, u64 line_length, u64 lines_per_slice, bool reduces)
      : length(line_length),
        inner(lines_per_slice),
        lanes(!reduces && lines_per_slice <= widest_shared_slice && line_length >= min_wave_size
                  ? min_wave_size / static_cast<unsigned>(lines_per_slice)
                  : 1) {
    const u64 wanted_chunks = line_scan_threads / (outer * threads_per_slice());
    const u64 items_per_lane = wanted_chunks < min_line_chunks ? length : ceil_div(length, wanted_chunks * lanes);
    chunk_length = larger(items_per_lane, shortest_line_chunk) * lanes;
    chunks = ceil_div(length, chunk_length);
  }

  [[nodiscard]] u64 threads_per_slice() const { return lanes == 1 ? inner : min_wave_size; }
};

/// A visitor that reduces or scans one chunk of a line. It visits an [outer, chunks, threads per slice] array.
template <class Job, bool Reduces>
struct scan_line_chunk {
  using item = typename Job::item;
  using bits = bits_of<item>;
  using sum = subtotal<item>;
  static constexpr tile_shape shape = line_scan_shape(sizeof(item));

  Job job;
  line_partition partition;
  bits* items;  ///< the previous level's chunk sums, which a scan updates in place. Null means the job's arrays
  bits* sums;   ///< [outer, chunks, inner]: a reduction's output, or a scan's prefixes. Null if a line is one chunk

  /// Which of its line's lanes a thread is, and which line of the slice that is. A thread whose `lane_in_line` is
  /// `lanes` or more is left over, and holds no items.
  struct lane_coordinates {
    unsigned lane_in_line;
    u64 column;
  };

  WAVESORT_DEVICE void operator()(const line_span& thread, u64 chunk) const {
    const division coordinates = divide(static_cast<u32>(thread.column), partition.inner);
    const lane_coordinates own =
        partition.lanes == 1 ? lane_coordinates{0, thread.column}
                             : lane_coordinates{static_cast<unsigned>(coordinates.quotient), coordinates.remainder};
    const u64 first = chunk * partition.chunk_length;
    const u64 own_sum = (thread.slice * partition.chunks + chunk) * partition.inner + own.column;
    sum running{};
    if constexpr (!Reduces) {
      if (items == nullptr) running = job.init;
      if (chunk != 0) running = job.combine(running, {sums[own_sum - partition.inner], 1});
    }
    walk(own, (thread.slice * partition.length + first + own.lane_in_line) * partition.inner + own.column,
         lesser(partition.length - first, partition.chunk_length), running);
    if (!Reduces || own.lane_in_line != 0) return;
    if (sums != nullptr) {
      sums[own_sum] = running.bits;
    } else {
      write_total(job, thread.slice * partition.inner + own.column, running);
    }
  }

 private:
  /// Processes `left` items of the line. A *row* is one item for each of the line's lanes, and the loads of several
  /// rows are in flight at once.
  WAVESORT_DEVICE void walk(lane_coordinates own, u64 position, u64 left, sum& running) const {
    const u64 stride = partition.lanes * partition.inner;
    const unsigned batch = shape.items * partition.lanes;
    WAVESORT_NO_UNROLL
    for (; left != 0; left = excess<u64>(left, batch), position += shape.items * stride) {
      const auto count = static_cast<unsigned>(lesser<u64>(left, batch));
      const unsigned mine = own.lane_in_line < partition.lanes ? excess(count, own.lane_in_line) : 0;
      bits loaded[shape.items]{};
      const auto load = [&](auto read) {
        unrolled<shape.items>([&](unsigned i) {
          if (i * partition.lanes < mine) loaded[i] = read(static_cast<std::ptrdiff_t>(position + i * stride));
        });
      };
      if (items != nullptr) {
        load([&](std::ptrdiff_t at) { return items[at]; });
      } else {
        load([&](std::ptrdiff_t at) { return copy_bits<bits>(job.read(at)); });
      }
      unrolled<shape.items>([&](unsigned i) {
        const unsigned held = lesser(excess(count, i * partition.lanes), partition.lanes);
        if (held != 0) scan_row(own, held, loaded[i], position + i * stride, running);
      });
    }
  }

  /// Scans one row across the lanes of each line, and adds it to `running`. The first `held` of those lanes have an
  /// item.
  WAVESORT_DEVICE void scan_row(lane_coordinates own, unsigned held, bits inclusive, [[maybe_unused]] u64 position,
                                sum& running) const {
    const auto lane_stride = static_cast<unsigned>(partition.inner);
    const bool has_item = own.lane_in_line < held;
    bits total = inclusive;
    if (partition.lanes != 1) {
      WAVESORT_NO_UNROLL
      for (unsigned delta = 1; delta < held; delta *= 2) {
        const bits below = shuffle_item_up<min_wave_size>(inclusive, delta * lane_stride);
        if (has_item && own.lane_in_line >= delta) inclusive = job.combine({below, 1}, {inclusive, 1}).bits;
      }
      total = shuffle_item<min_wave_size>(inclusive, (held - 1) * lane_stride + static_cast<unsigned>(own.column));
    }
    if constexpr (!Reduces) {
      const bool exclusive = job.exclusive && items == nullptr;
      sum in_row{inclusive, exclusive && own.lane_in_line == 0 ? 0U : 1U};
      if (exclusive && partition.lanes != 1) in_row.bits = shuffle_item_up<min_wave_size>(inclusive, lane_stride);
      if (has_item) write(position, job.combine(running, in_row).bits);
    }
    running = job.combine(running, {total, 1});
  }

  WAVESORT_DEVICE void write(u64 position, const bits& result) const {
    if (items != nullptr) {
      items[position] = result;
    } else {
      job.write(static_cast<std::ptrdiff_t>(position), copy_bits<item>(result));
    }
  }
};

/// The plan, whose constructor takes its scratch. Lines that are too few to fill the GPU are cut into chunks. The
/// chunks' sums form the lines of a shorter array, which is reduced or scanned in the same way. A scan then uses the
/// scanned sums as the prefixes of the chunks.
template <class T, bool Reduces>
class line_scan {
 public:
  /// A line that is cut has at most 2 / `shortest_line_chunk` sums per item. The first level therefore has more sums
  /// than all the later ones together.
  line_scan(scratch_layout& layout, const axis_lines& lines)
      : lines_(lines),
        sums_(layout.take<bits_of<T>>(2 * lesser(2 * lines.items() / shortest_line_chunk, line_scan_threads))) {}

  template <class Job>
  void run(launcher& gpu, const Job& job) const {
    run_level(gpu, job, lines_.longest(), nullptr, sums_);
  }

 private:
  template <class Job>
  void run_level(launcher& gpu, const Job& job, u64 length, bits_of<T>* items, bits_of<T>* free_sums) const {
    const line_partition partition(lines_.outer, length, lines_.inner, Reduces);
    const axis_lines threads(lines_.outer, partition.chunks, partition.threads_per_slice());
    bits_of<T>* const sums = partition.chunks > 1 ? free_sums : nullptr;
    if (Reduces || partition.chunks > 1)
      for_each_position(gpu, "sum lines", threads, threads.length,
                        scan_line_chunk<Job, true>{job, partition, items, sums});
    if (partition.chunks > 1) run_level(gpu, job, partition.chunks, sums, free_sums + lines_.count * partition.chunks);
    if constexpr (!Reduces)
      for_each_position(gpu, "scan lines", threads, threads.length,
                        scan_line_chunk<Job, false>{job, partition, items, sums});
  }

  axis_lines lines_;
  bits_of<T>* sums_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
