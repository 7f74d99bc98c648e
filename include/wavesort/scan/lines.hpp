// The scans and reductions in which a thread walks down one group: the lines along an axis, and rows of a few items.
// Neighbouring lanes take neighbouring groups. No block waits for another, and the order of combination depends only on
// the shape.
#pragma once

#include <wavesort/groups/each_place.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A visitor that finishes a whole group of up to `longest_walked_group` items.
template <class Job, bool Reduces>
struct scan_short_group {
  using item = typename Job::item;
  using bits = bits_of<item>;
  static constexpr tile_shape shape = line_scan_shape(sizeof(item));

  Job job;

  WAVESORT_DEVICE void operator()(const auto& group, u64 /*place*/) const {
    constexpr unsigned at_once = lesser(shape.items, longest_walked_group);
    const auto length = static_cast<unsigned>(group.length);
    subtotal<item> running = job.init;
    for (unsigned first = 0; first < lesser(length, longest_walked_group); first += at_once) {
      bits loaded[at_once]{};
      unrolled<at_once>([&](unsigned i) {
        if (first + i < length) loaded[i] = copy_bits<bits>(job.read(in_position(group, first + i)));
      });
      unrolled<at_once>([&](unsigned i) {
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

/// How the lines of an [outer, length, inner] array are shared among threads.
struct line_cut {
  u64 length;
  u64 inner;
  unsigned lanes;  ///< to a line. If it has several, each slice has `min_wave_size`, which read consecutive items
  u64 chunk_length;
  u64 chunks;

  line_cut(u64 outer, u64 items, u64 lines)
      : length(items),
        inner(lines),
        lanes(lines <= widest_shared_slice && items >= min_wave_size ? min_wave_size / static_cast<unsigned>(lines)
                                                                     : 1) {
    const u64 wanted = line_scan_threads / (outer * threads_per_slice());
    const u64 rows = wanted < fewest_line_chunks ? length : ceil_div(length, wanted * lanes);
    chunk_length = larger(rows, shortest_line_chunk) * lanes;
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
  line_cut cut;
  bits* items;  ///< the chunks' sums of the level below, which are scanned in place. If null, the job's own arrays
  bits* sums;   ///< [outer, chunks, inner], which a reduction writes and a scan goes on from. Null with one chunk

  /// A lane's place in its line, and the line's place in its slice.
  struct seat {
    unsigned depth;
    u64 column;
  };

  WAVESORT_DEVICE void operator()(const line_span& thread, u64 chunk) const {
    const digit_pair shared = split_digit(static_cast<u32>(thread.column), cut.inner);
    const seat own = cut.lanes == 1 ? seat{0, thread.column} : seat{static_cast<unsigned>(shared.high), shared.low};
    const u64 first = chunk * cut.chunk_length;
    const u64 own_sum = (thread.slice * cut.chunks + chunk) * cut.inner + own.column;
    sum running{};
    if constexpr (!Reduces) {
      if (items == nullptr) running = job.init;
      if (chunk != 0) running = job.combine(running, {sums[own_sum - cut.inner], 1});
    }
    walk(own, (thread.slice * cut.length + first + own.depth) * cut.inner + own.column,
         lesser(cut.length - first, cut.chunk_length), running);
    if (!Reduces || own.depth != 0) return;
    if (sums != nullptr) {
      sums[own_sum] = running.bits;
    } else {
      write_total(job, thread.slice * cut.inner + own.column, running);
    }
  }

 private:
  /// Takes `left` items of the line, in rows of one item a lane, with the loads of several rows in flight.
  WAVESORT_DEVICE void walk(seat own, u64 position, u64 left, sum& running) const {
    const u64 step = cut.lanes * cut.inner;
    const unsigned batch = shape.items * cut.lanes;
    WAVESORT_NO_UNROLL
    for (; left != 0; left = excess<u64>(left, batch), position += shape.items * step) {
      const auto count = static_cast<unsigned>(lesser<u64>(left, batch));
      const unsigned mine = own.depth < cut.lanes ? excess(count, own.depth) : 0;
      bits loaded[shape.items]{};
      const auto load = [&](auto read) {
        unrolled<shape.items>([&](unsigned i) {
          if (i * cut.lanes < mine) loaded[i] = read(static_cast<std::ptrdiff_t>(position + i * step));
        });
      };
      if (items != nullptr) {
        load([&](std::ptrdiff_t at) { return items[at]; });
      } else {
        load([&](std::ptrdiff_t at) { return copy_bits<bits>(job.read(at)); });
      }
      unrolled<shape.items>([&](unsigned i) {
        const unsigned held = lesser(excess(count, i * cut.lanes), cut.lanes);
        if (held != 0) take_row(own, held, loaded[i], position + i * step, running);
      });
    }
  }

  /// The first `held` lanes of each line have an item.
  WAVESORT_DEVICE void take_row(seat own, unsigned held, bits through, [[maybe_unused]] u64 position,
                                sum& running) const {
    const auto distance = static_cast<unsigned>(cut.inner);
    const bool has_item = own.depth < held;
    bits total = through;
    if (cut.lanes != 1) {
      WAVESORT_NO_UNROLL
      for (unsigned delta = 1; delta < held; delta *= 2) {
        const bits below = item_below<min_wave_size>(through, delta * distance);
        if (has_item && own.depth >= delta) through = job.combine({below, 1}, {through, 1}).bits;
      }
      total = item_from<min_wave_size>(through, (held - 1) * distance + static_cast<unsigned>(own.column));
    }
    if constexpr (!Reduces) {
      const bool exclusive = job.exclusive && items == nullptr;
      sum in_row{through, exclusive && own.depth == 0 ? 0U : 1U};
      if (exclusive && cut.lanes != 1) in_row.bits = item_below<min_wave_size>(through, distance);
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

/// Lines that are too few to fill the GPU are cut into chunks. The chunks' sums are lines of a shorter array, which is
/// reduced or scanned in the same way, and a scan then goes on from them. A plan takes its scratch when it is made.
template <class T, bool Reduces>
class line_scan {
 public:
  /// A line that is cut has at most 2 / `shortest_line_chunk` as many sums as items, so the first level has the most.
  line_scan(scratch_layout& layout, const axis_lines& lines)
      : lines_(lines),
        sums_(layout.take<bits_of<T>>(2 * lesser(2 * lines.items() / shortest_line_chunk, line_scan_threads))) {}

  template <class Job>
  void run(launcher& gpu, const Job& job) const {
    run_level(gpu, job, lines_.longest(), nullptr, sums_);
  }

 private:
  template <class Job>
  void run_level(launcher& gpu, const Job& job, u64 length, bits_of<T>* items, bits_of<T>* room) const {
    const line_cut cut(lines_.outer, length, lines_.inner);
    const axis_lines threads(lines_.outer, cut.chunks, cut.threads_per_slice());
    bits_of<T>* const sums = cut.chunks > 1 ? room : nullptr;
    if (Reduces || cut.chunks > 1)
      for_places(gpu, "sum lines", threads, threads.length, scan_line_chunk<Job, true>{job, cut, items, sums});
    if (cut.chunks > 1) run_level(gpu, job, cut.chunks, sums, room + lines_.count * cut.chunks);
    if constexpr (!Reduces)
      for_places(gpu, "scan lines", threads, threads.length, scan_line_chunk<Job, false>{job, cut, items, sums});
  }

  axis_lines lines_;
  bits_of<T>* sums_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
