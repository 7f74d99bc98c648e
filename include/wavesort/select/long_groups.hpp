// The groups of a selection that are too long for a wave. One block takes each whole, or they are cut into chunks.
#pragma once

#include <wavesort/core/ranges.hpp>
#include <wavesort/engine/task_queue.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Groups for a small block, groups for a large one, and groups that are cut.
enum group_class : u32 { for_small_block, for_large_block, in_chunks };

/// A round takes at least eight bits off a code.
inline constexpr unsigned most_rounds = bits_in<u128> / 8;

/// Starts as zero.
struct select_counts {
  task_counters tasks;
  u64 admitted;  ///< items in the listed segments
  u64 groups[in_chunks + 1];
  u64 chunks;
  u32 unsettled[most_rounds];  ///< whether any group needs another round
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
  select_counts* counts = nullptr;
  u64 chunk_length = 1;

  u64 rows = 0;
  array_extent row;
  u64 stride = 0;
  u32 chunks_a_row = 1;

  u64 longest[in_chunks]{};
  long_group* listed[in_chunks + 1]{};
  u32* group_of_chunk = nullptr;

  [[nodiscard]] WAVESORT_DEVICE u64 count(group_class kind) const { return rows != 0 ? rows : counts->groups[kind]; }
  [[nodiscard]] WAVESORT_DEVICE u64 chunks() const { return rows != 0 ? rows * chunks_a_row : counts->chunks; }

  [[nodiscard]] WAVESORT_DEVICE long_group group(group_class kind, u64 i) const {
    return rows != 0 ? long_group{i, i * stride, row.count(), i * chunks_a_row} : list_of(kind)[i];
  }

  /// A count on the device may leave it empty.
  [[nodiscard]] WAVESORT_DEVICE group_chunk chunk(u64 i) const {
    const u32 index = rows != 0 ? static_cast<u32>(i) / chunks_a_row : group_of_chunk[i];
    const long_group whole = group(in_chunks, index);
    const u64 offset = (i - whole.first_chunk) * chunk_length;
    return {whole, index, offset, static_cast<u32>(lesser(excess(whole.length, offset), chunk_length))};
  }

  [[nodiscard]] WAVESORT_DEVICE u64 chunks_of(const long_group& whole) const {
    return ceil_div(whole.length, chunk_length);
  }

  /// The segments that are listed hold at most n items between them, for which every list has room.
  WAVESORT_DEVICE void push_segment(u64 number, u64 begin, u64 length) const {
    const group_class kind = length <= longest[0]   ? for_small_block
                             : length <= longest[1] ? for_large_block
                                                    : in_chunks;
    const u64 index = fetch_add(counts->groups + kind, 1);
    long_group pushed{number, begin, length, 0};
    if (kind == in_chunks) {
      const u64 chunks = chunks_of(pushed);
      pushed.first_chunk = fetch_add(&counts->chunks, chunks);
      WAVESORT_NO_UNROLL
      for (u64 i = 0; i < chunks; ++i) group_of_chunk[pushed.first_chunk + i] = static_cast<u32>(index);
    }
    list_of(kind)[index] = pushed;
  }

 private:
  /// An index would put the whole of this in AMD's scratch memory.
  [[nodiscard]] WAVESORT_DEVICE long_group* list_of(group_class kind) const {
    long_group* const lists[]{listed[0], listed[1], listed[2]};
    return kind == for_small_block ? +lists[0] : kind == for_large_block ? +lists[1] : +lists[2];
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
