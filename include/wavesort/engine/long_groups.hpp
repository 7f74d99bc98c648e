// Groups that are too long for part of a wave, by class of length. Those past the last class are cut into chunks.
#pragma once

#include <wavesort/core/ranges.hpp>
#include <wavesort/engine/scratch.hpp>
#include <wavesort/engine/task_queue.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The class of the groups that are cut. An algorithm need not use all of those before it.
inline constexpr unsigned in_chunks = 4;

/// Starts as zero.
struct group_counts {
  task_counters tasks;
  u64 admitted;  ///< items in the listed segments
  u64 groups[in_chunks + 1];
  u64 chunks;
  u32 most_chunks;  ///< of one group
  u32 flags[17];    ///< for the algorithm's own use
};

struct long_group {
  u64 number;
  u64 begin;
  u64 length;
  u64 first_chunk;
};

/// Part of a group that is cut.
struct group_chunk {
  long_group group;
  u64 index;  ///< of the group, among those that are cut
  u64 offset;
  u32 length;
};

/// Regular groups all have one class. Segments are listed by class on the device.
struct long_groups {
  group_counts* counts = nullptr;

  u64 rows = 0;
  array_extent row;
  u64 chunk_length = 1;  ///< of segments too
  u64 stride = 0;
  u32 chunks_a_row = 1;
  u32 row_class = 0;

  u64 longest[in_chunks]{};  ///< zero for a class that is not in use
  long_group* listed[in_chunks + 1]{};
  u32* group_of_chunk = nullptr;

  /// Takes room for `most` segments of each class, and for `chunks`.
  void take_lists(scratch_layout& layout, const u64 (&most)[in_chunks + 1], u64 chunks) {
    for (unsigned kind = 0; kind <= in_chunks; ++kind) listed[kind] = layout.take<long_group>(most[kind]);
    group_of_chunk = layout.take<u32>(chunks);
  }

  /// Takes regular groups in place of lists.
  void take_rows(u64 count, array_extent length, u64 in_stride, unsigned kind) {
    rows = count;
    row = length;
    stride = in_stride;
    chunks_a_row = static_cast<u32>(larger(ceil_div(length.capacity, chunk_length), 1));
    row_class = kind;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned class_of(u64 length) const {
    unsigned kind = in_chunks;
    for (unsigned i = in_chunks; i-- != 0;) kind = longest[i] != 0 && length <= longest[i] ? i : kind;
    return kind;
  }

  [[nodiscard]] WAVESORT_DEVICE u64 count(unsigned kind) const {
    return rows == 0 ? counts->groups[kind] : kind == row_class ? rows : 0;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks() const {
    return rows == 0 ? counts->chunks : row_class == in_chunks ? rows * chunks_a_row : 0;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 most_chunks() const {
    return rows == 0 ? counts->most_chunks : ceil_div(row.count(), chunk_length);
  }

  [[nodiscard]] WAVESORT_DEVICE long_group group(unsigned kind, u64 i) const {
    return rows != 0 ? long_group{i, i * stride, row.count(), i * chunks_a_row} : list_of(kind)[i];
  }

  /// A count on the device may leave it empty.
  [[nodiscard]] WAVESORT_DEVICE group_chunk chunk(u64 i) const {
    const u32 index = rows != 0 ? static_cast<u32>(i) / chunks_a_row : group_of_chunk[i];
    const long_group whole = group(in_chunks, index);
    const u64 offset = (i - whole.first_chunk) * chunk_length;
    return {whole, index, offset, static_cast<u32>(lesser(excess(whole.length, offset), chunk_length))};
  }

  /// Group `i` of a class as one chunk, or chunk `i`.
  [[nodiscard]] WAVESORT_DEVICE group_chunk piece(unsigned kind, u64 i) const {
    if (kind == in_chunks) return chunk(i);
    const long_group whole = group(kind, i);
    return {whole, i, 0, static_cast<u32>(whole.length)};
  }
  [[nodiscard]] WAVESORT_DEVICE u64 pieces(unsigned kind) const { return kind == in_chunks ? chunks() : count(kind); }

  [[nodiscard]] WAVESORT_DEVICE u64 chunks_of(const long_group& whole) const {
    return ceil_div(whole.length, chunk_length);
  }

  /// The segments that are listed hold at most n items between them, for which every list has room.
  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    const unsigned kind = class_of(length);
    // With the class a constant, a wave's lanes share one atomic.
    u64 index = 0;
    unrolled<in_chunks + 1>([&](unsigned each) {
      if (kind == each) index = fetch_add(counts->groups + each, 1);
    });
    long_group pushed{number, begin, length, 0};
    if (kind == in_chunks) {
      const auto chunks = static_cast<u32>(chunks_of(pushed));
      pushed.first_chunk = fetch_add(&counts->chunks, chunks);
      atomicMax(&counts->most_chunks, chunks);
      WAVESORT_NO_UNROLL
      for (u32 i = 0; i < chunks; ++i) group_of_chunk[pushed.first_chunk + i] = static_cast<u32>(index);
    }
    list_of(kind)[index] = pushed;
  }

 private:
  /// The lists lie one after another. An index into `listed` would put the whole of this in AMD's scratch memory.
  [[nodiscard]] WAVESORT_DEVICE long_group* list_of(unsigned kind) const {
    std::ptrdiff_t start = 0;
    unrolled<in_chunks>([&](unsigned each) { start += each < kind ? listed[each + 1] - listed[each] : 0; });
    return listed[0] + start;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
