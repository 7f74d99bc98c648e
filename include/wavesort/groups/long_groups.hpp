// Groups that are too long for part of a wave, by class of length. Those past the last class are cut into chunks.
#pragma once

#include <bit>
#include <wavesort/call/scratch.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/launch/task_queue.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The class of the groups that are cut. An algorithm need not use all of those before it.
inline constexpr unsigned in_chunks = 4;

/// The most items that a block takes at a time, so that it can count them, and a little past them, within `reach`.
constexpr u32 longest_piece(u32 reach) { return reach / 2 + 1; }

/// Starts as zero.
struct group_counts {
  task_counters tasks;
  u64 admitted;  ///< items in the listed segments
  u64 groups[in_chunks + 1];
  u64 chunks;
  u32 most_chunks;  ///< of one group
  u32 flag;         ///< for the algorithm's own use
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
  /// The lists have room for n items, and a caller of `push_segment` must keep to that.
  static constexpr bool takes_any_overlap = false;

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
    return part_of(group(in_chunks, index), index, i, chunk_length);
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

  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    push({number, begin, length, 0}, ~u64{0}, ~u64{0});
  }

  /// Chunk `i`, where the group's chunks have `each` items.
  static WAVESORT_DEVICE group_chunk part_of(const long_group& whole, u64 index, u64 i, u64 each) {
    const u64 offset = (i - whole.first_chunk) * each;
    return {whole, index, offset, static_cast<u32>(lesser(excess(whole.length, offset), each))};
  }

 protected:
  /// A segment past its list's `room`, or a chunk past `chunk_room`, is only counted.
  WAVESORT_DEVICE void push(long_group pushed, u64 room, u64 chunk_room) const {
    const unsigned kind = class_of(pushed.length);
    // With the class a constant, a wave's lanes share one atomic.
    u64 index = 0;
    unrolled<in_chunks + 1>([&](unsigned each) {
      if (kind == each) index = fetch_add(counts->groups + each, 1);
    });
    if (index >= room) return;
    if (kind == in_chunks) {
      const auto chunks = static_cast<u32>(chunks_of(pushed));
      pushed.first_chunk = fetch_add(&counts->chunks, chunks);
      atomicMax(&counts->most_chunks, chunks);
      WAVESORT_NO_UNROLL
      for (u32 i = 0; i < chunks && pushed.first_chunk + i < chunk_room; ++i)
        group_of_chunk[pushed.first_chunk + i] = static_cast<u32>(index);
    }
    list_of(kind)[index] = pushed;
  }

  /// The lists lie one after another. An index into `listed` would put the whole of this in AMD's scratch memory.
  [[nodiscard]] WAVESORT_DEVICE long_group* list_of(unsigned kind) const {
    std::ptrdiff_t start = 0;
    unrolled<in_chunks>([&](unsigned each) { start += each < kind ? listed[each + 1] - listed[each] : 0; });
    return listed[0] + start;
  }
};

/// The lists of a call that only reads its segments, which may then overlap and add up to far more than n items. Every
/// segment is counted, and what happens next depends on the totals alone, never on the order in which blocks ran:
///
/// - If a list holds all its segments but their chunks are too many, each gets an even share of longer chunks.
/// - A list that has no room for all its segments reads as empty. There are then enough segments to give each to one
///   block, and the algorithm finds them by their offsets.
class overlapping_groups : public long_groups {
 public:
  static constexpr bool takes_any_overlap = true;

  void take_lists(scratch_layout& layout, const u64 (&most)[in_chunks + 1], u64 chunks) {
    long_groups::take_lists(layout, most, chunks);
    for (unsigned kind = 0; kind <= in_chunks; ++kind) room_[kind] = most[kind];
  }

  /// Only so many `chunks` are used. Groups of up to `longest_group` items share them, if that makes none longer than
  /// `longest_chunk`.
  void limit_chunks(u64 chunks, u64 longest_group, u32 longest_chunk) {
    chunk_room_ = chunks;
    most_sharing_ = chunk_room_ / std::bit_ceil(ceil_div(longest_group, longest_chunk));
  }

  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    push({number, begin, length, 0}, room_of(class_of(length)), chunk_room_);
  }

  [[nodiscard]] WAVESORT_DEVICE bool holds_all(unsigned kind) const {
    const u64 pushed = counts->groups[kind];
    return pushed <= room_of(kind) && (kind != in_chunks || !shares() || pushed <= most_sharing_);
  }

  [[nodiscard]] WAVESORT_DEVICE u64 count(unsigned kind) const { return holds_all(kind) ? counts->groups[kind] : 0; }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks() const {
    if (!holds_all(in_chunks)) return 0;
    return shares() ? counts->groups[in_chunks] << share_bits() : counts->chunks;
  }

  [[nodiscard]] WAVESORT_DEVICE long_group group(unsigned kind, u64 i) const {
    const long_group& whole = list_of(kind)[i];
    const u64 first_chunk = kind == in_chunks && shares() ? i << share_bits() : whole.first_chunk;
    return {whole.number, whole.begin, whole.length, first_chunk};
  }

  /// A short group may leave some of its share empty.
  [[nodiscard]] WAVESORT_DEVICE group_chunk chunk(u64 i) const {
    const u32 index = shares() ? static_cast<u32>(i) >> share_bits() : group_of_chunk[i];
    const long_group whole = group(in_chunks, index);
    return part_of(whole, index, i, chunk_length_of(whole));
  }

  [[nodiscard]] WAVESORT_DEVICE u64 chunk_length_of(const long_group& whole) const {
    return shares() ? larger(((whole.length - 1) >> share_bits()) + 1, chunk_length) : chunk_length;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks_of(const long_group& whole) const {
    return ceil_div(whole.length, chunk_length_of(whole));
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE bool shares() const { return counts->chunks > chunk_room_; }

  /// A share is 2^this chunks, since a division would make the kernels spill.
  [[nodiscard]] WAVESORT_DEVICE unsigned share_bits() const {
    const auto groups = static_cast<u32>(counts->groups[in_chunks]);
    const u32 room = opaque(static_cast<u32>(chunk_room_));  // or its bit length is kept in a register
    const unsigned bits = bit_length(room) - bit_length(groups);
    return groups << bits > room ? bits - 1 : bits;
  }

  /// As in `list_of`, the array is indexed only by constants.
  [[nodiscard]] WAVESORT_DEVICE u64 room_of(unsigned kind) const {
    u64 room = 0;
    unrolled<in_chunks + 1>([&](unsigned each) { room += each == kind ? room_[each] : 0; });
    return room;
  }

  u64 room_[in_chunks + 1]{};
  u64 chunk_room_ = 0;
  u64 most_sharing_ = 0;  ///< groups whose shares are sure to be enough
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
