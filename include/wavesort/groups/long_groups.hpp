// Work lists of the groups that are too long for part of a wave, with one list for each size class. A group that is
// longer than the last class is cut into *chunks*, each of which goes to one block.
#pragma once

#include <bit>
#include <wavesort/call/scratch.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/launch/task_queue.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The size class of the groups that are cut into chunks. An algorithm need not use all the classes below it.
inline constexpr unsigned chunked_class = 4;

/// The most items that a block takes at a time, so that their offsets, and a little more, stay below `reach`.
constexpr u32 longest_piece(u32 reach) { return reach / 2 + 1; }

/// Must be zeroed before the lists are filled.
struct group_counts {
  task_counters tasks;
  u64 admitted;  ///< items in the listed segments
  u64 groups[chunked_class + 1];
  u64 chunks;
  u32 max_chunks;  ///< the most chunks that any one group has
  u32 flag;        ///< for the algorithm's own use
};

struct long_group {
  u64 number;
  u64 begin;
  u64 length;
  u64 first_chunk;
};

/// One chunk of a group.
struct group_chunk {
  long_group group;
  u64 index;  ///< the group's index in its list
  u64 offset;
  u32 length;
};

/// Regular groups all have the same class, and need no lists. Segments are listed by class on the device.
struct long_groups {
  /// The lists are sized for segments of n items in total, and callers of `push_segment` must not exceed that.
  static constexpr bool takes_any_overlap = false;

  group_counts* counts = nullptr;

  u64 rows = 0;
  array_extent row;
  u64 chunk_length = 1;  ///< for both rows and segments
  u64 stride = 0;
  u32 chunks_per_row = 1;
  u32 row_class = 0;

  u64 longest[chunked_class]{};  ///< zero for a class that is not in use
  long_group* listed[chunked_class + 1]{};
  u32* group_of_chunk = nullptr;

  /// Takes scratch for `capacities` segments of each class, and for `chunks` chunks.
  void take_lists(scratch_layout& layout, const u64 (&capacities)[chunked_class + 1], u64 chunks) {
    for (unsigned size_class = 0; size_class <= chunked_class; ++size_class)
      listed[size_class] = layout.take<long_group>(capacities[size_class]);
    group_of_chunk = layout.take<u32>(chunks);
  }

  /// Describes regular groups, in place of lists.
  void take_rows(u64 count, array_extent length, u64 in_stride, unsigned size_class) {
    rows = count;
    row = length;
    stride = in_stride;
    chunks_per_row = static_cast<u32>(larger(ceil_div(length.capacity, chunk_length), 1));
    row_class = size_class;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned class_of(u64 length) const {
    unsigned size_class = chunked_class;
    for (unsigned i = chunked_class; i-- != 0;) size_class = longest[i] != 0 && length <= longest[i] ? i : size_class;
    return size_class;
  }

  [[nodiscard]] WAVESORT_DEVICE u64 count(unsigned size_class) const {
    return rows == 0 ? counts->groups[size_class] : size_class == row_class ? rows : 0;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks() const {
    return rows == 0 ? counts->chunks : row_class == chunked_class ? rows * chunks_per_row : 0;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 max_chunks() const {
    return rows == 0 ? counts->max_chunks : ceil_div(row.count(), chunk_length);
  }

  [[nodiscard]] WAVESORT_DEVICE long_group group(unsigned size_class, u64 i) const {
    return rows != 0 ? long_group{i, i * stride, row.count(), i * chunks_per_row} : list_of(size_class)[i];
  }

  /// The chunk may be empty if the row's length is on the device.
  [[nodiscard]] WAVESORT_DEVICE group_chunk chunk(u64 i) const {
    const u32 index = rows != 0 ? static_cast<u32>(i) / chunks_per_row : group_of_chunk[i];
    return part_of(group(chunked_class, index), index, i, chunk_length);
  }

  /// A block's unit of work: chunk `i` in the chunked class, and otherwise all of group `i`.
  [[nodiscard]] WAVESORT_DEVICE group_chunk piece(unsigned size_class, u64 i) const {
    if (size_class == chunked_class) return chunk(i);
    const long_group whole = group(size_class, i);
    return {whole, i, 0, static_cast<u32>(whole.length)};
  }
  [[nodiscard]] WAVESORT_DEVICE u64 pieces(unsigned size_class) const {
    return size_class == chunked_class ? chunks() : count(size_class);
  }

  [[nodiscard]] WAVESORT_DEVICE u64 chunks_of(const long_group& whole) const {
    return ceil_div(whole.length, chunk_length);
  }

  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    push({number, begin, length, 0}, ~u64{0}, ~u64{0});
  }

  /// Chunk `i` of all the chunks, given its group and that group's chunk length `each`.
  static WAVESORT_DEVICE group_chunk part_of(const long_group& whole, u64 index, u64 i, u64 each) {
    const u64 offset = (i - whole.first_chunk) * each;
    return {whole, index, offset, static_cast<u32>(lesser(excess(whole.length, offset), each))};
  }

 protected:
  /// A segment past its list's `capacity`, or a chunk past `chunk_capacity`, is counted but not stored.
  WAVESORT_DEVICE void push(long_group pushed, u64 capacity, u64 chunk_capacity) const {
    const unsigned size_class = class_of(pushed.length);
    // With a constant class, the compiler combines a wave's atomics into one.
    u64 index = 0;
    unrolled<chunked_class + 1>([&](unsigned each) {
      if (size_class == each) index = fetch_add(counts->groups + each, 1);
    });
    if (index >= capacity) return;
    if (size_class == chunked_class) {
      const auto chunks = static_cast<u32>(chunks_of(pushed));
      pushed.first_chunk = fetch_add(&counts->chunks, chunks);
      atomicMax(&counts->max_chunks, chunks);
      WAVESORT_NO_UNROLL
      for (u32 i = 0; i < chunks && pushed.first_chunk + i < chunk_capacity; ++i)
        group_of_chunk[pushed.first_chunk + i] = static_cast<u32>(index);
    }
    list_of(size_class)[index] = pushed;
  }

  /// The lists lie one after another. A run-time index into `listed` would move this whole object to private memory on
  /// AMD.
  [[nodiscard]] WAVESORT_DEVICE long_group* list_of(unsigned size_class) const {
    std::ptrdiff_t start = 0;
    unrolled<chunked_class>([&](unsigned each) { start += each < size_class ? listed[each + 1] - listed[each] : 0; });
    return listed[0] + start;
  }
};

/// The lists of a call that only reads its segments, which may then overlap and add up to far more than n items. Every
/// segment is counted, and what happens next depends on the totals alone, never on the order in which blocks ran:
///
/// - If a list holds all its segments but they have too many chunks, each segment gets an equal *share* of the chunks,
/// which are then longer.
/// - A list that cannot hold all its segments reads as empty. There are then enough segments to give each to one
///   block, and the algorithm finds them by their offsets.
class overlapping_groups : public long_groups {
 public:
  static constexpr bool takes_any_overlap = true;

  void take_lists(scratch_layout& layout, const u64 (&capacities)[chunked_class + 1], u64 chunks) {
    long_groups::take_lists(layout, capacities, chunks);
    for (unsigned size_class = 0; size_class <= chunked_class; ++size_class)
      capacities_[size_class] = capacities[size_class];
  }

  /// Uses at most `chunks` chunks. Groups of up to `longest_group` items may share them only if no chunk then exceeds
  /// `longest_chunk` items.
  void limit_chunks(u64 chunks, u64 longest_group, u32 longest_chunk) {
    chunk_capacity_ = chunks;
    max_sharing_ = chunk_capacity_ / std::bit_ceil(ceil_div(longest_group, longest_chunk));
  }

  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    push({number, begin, length, 0}, list_capacity(class_of(length)), chunk_capacity_);
  }

  [[nodiscard]] WAVESORT_DEVICE bool holds_all(unsigned size_class) const {
    const u64 pushed = counts->groups[size_class];
    return pushed <= list_capacity(size_class) && (size_class != chunked_class || !shares() || pushed <= max_sharing_);
  }

  [[nodiscard]] WAVESORT_DEVICE u64 count(unsigned size_class) const {
    return holds_all(size_class) ? counts->groups[size_class] : 0;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks() const {
    if (!holds_all(chunked_class)) return 0;
    return shares() ? counts->groups[chunked_class] << share_bits() : counts->chunks;
  }

  [[nodiscard]] WAVESORT_DEVICE long_group group(unsigned size_class, u64 i) const {
    const long_group& whole = list_of(size_class)[i];
    const u64 first_chunk = size_class == chunked_class && shares() ? i << share_bits() : whole.first_chunk;
    return {whole.number, whole.begin, whole.length, first_chunk};
  }

  /// A short group may leave some of its share empty.
  [[nodiscard]] WAVESORT_DEVICE group_chunk chunk(u64 i) const {
    const u32 index = shares() ? static_cast<u32>(i) >> share_bits() : group_of_chunk[i];
    const long_group whole = group(chunked_class, index);
    return part_of(whole, index, i, chunk_length_of(whole));
  }

  [[nodiscard]] WAVESORT_DEVICE u64 chunk_length_of(const long_group& whole) const {
    return shares() ? larger(((whole.length - 1) >> share_bits()) + 1, chunk_length) : chunk_length;
  }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks_of(const long_group& whole) const {
    return ceil_div(whole.length, chunk_length_of(whole));
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE bool shares() const { return counts->chunks > chunk_capacity_; }

  /// Log2 of the chunks in a share. A share is a power of two, since a division would make the kernels spill.
  [[nodiscard]] WAVESORT_DEVICE unsigned share_bits() const {
    const auto groups = static_cast<u32>(counts->groups[chunked_class]);
    const u32 capacity = opaque(static_cast<u32>(chunk_capacity_));  // or its bit length stays in a register
    const unsigned bits = bit_length(capacity) - bit_length(groups);
    return groups << bits > capacity ? bits - 1 : bits;
  }

  /// As in `list_of`, the array is indexed only by constants.
  [[nodiscard]] WAVESORT_DEVICE u64 list_capacity(unsigned size_class) const {
    u64 capacity = 0;
    unrolled<chunked_class + 1>([&](unsigned each) { capacity += each == size_class ? capacities_[each] : 0; });
    return capacity;
  }

  u64 capacities_[chunked_class + 1]{};
  u64 chunk_capacity_ = 0;
  u64 max_sharing_ = 0;  ///< the most groups whose shares are guaranteed to suffice
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
