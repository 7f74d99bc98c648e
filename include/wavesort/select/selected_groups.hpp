// The groups that one launch of a selection takes, and how the long ones are chunked among blocks.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/groups/group_spans.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Ragged rows share the kernels of other rows.
auto selected_spans(launcher& gpu, const auto& groups) { return spans_of(gpu, groups); }
inline row_spans selected_spans(launcher& /*run*/, const ragged_groups& rows) { return row_spans(rows); }

/// The numbers of some segments. Only segments that overlap can be more than it has room for.
struct number_list {
  u64* numbers = nullptr;
  u64* size = nullptr;
  u64 room = 0;
};

/// The group that a block is working on, in shared memory.
struct current_group {
  group_span span;
  u64 slot;
  bool is_found;
  bool may_have_next;
};

/// A launch goes through the groups on its list, or through all if there is none or it overflowed. Either way it takes
/// only those from `shortest` to `longest` items. A group's *slot* is its place among those that it goes through.
template <class Spans>
struct selected_groups {
  Spans spans;
  number_list list{};
  u64 shortest = 0;
  u64 longest = max_count;
  u64 longest_whole = max_count;  ///< a longer group is chunked, if there are at most `most_chunked` slots
  unsigned most_chunked = 0;

  [[nodiscard]] WAVESORT_DEVICE u64 slot_count() const { return is_listed() ? *list.size : spans.count.count(); }
  [[nodiscard]] WAVESORT_DEVICE bool can_chunk() const { return slot_count() <= most_chunked; }
  [[nodiscard]] WAVESORT_DEVICE bool is_chunked(const group_span& span) const {
    return span.length > longest_whole && can_chunk();
  }

  [[nodiscard]] WAVESORT_DEVICE u64 number_at(u64 slot) const { return is_listed() ? list.numbers[slot] : slot; }

  /// Says whether the launch takes the group. A bad segment is empty, and one thread `reports` it, unless the kernel
  /// that made the lists has.
  WAVESORT_DEVICE bool find(u64 slot, bool reports, group_span& span) const {
    if (!spans.find(number_at(slot), reports && list.size == nullptr, span)) span.length = 0;
    return span.length >= shortest && span.length <= longest;
  }

  [[nodiscard]] WAVESORT_DEVICE group_span at(u64 slot) const {
    group_span span{};
    find(slot, false, span);
    return span;
  }

  /// For a kernel that gives each group a block. Calls `prepare()`, and after a barrier `body()`, for each of this
  /// block's groups. One thread finds the group and leaves it in `current`, so that it takes no registers.
  template <class Prepare, class Body>
  WAVESORT_DEVICE void for_each(current_group& current, Prepare prepare, Body body) const {
    if (threadIdx.x == 0) current.slot = blockIdx.x;
    WAVESORT_NO_UNROLL
    for (;;) {
      if (threadIdx.x == 0) {
        group_span span{};
        u64 slot = current.slot;
        WAVESORT_NO_UNROLL
        while (slot < slot_count() && !find(slot, true, span)) slot += gridDim.x;
        current = {span, slot, slot < slot_count(), slot + gridDim.x < slot_count()};
      }
      prepare();
      __syncthreads();
      if (!current.is_found) return;
      body();
      if (!current.may_have_next) return;
      __syncthreads();
      if (threadIdx.x == 0) current.slot += gridDim.x;
    }
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE bool is_listed() const { return list.size != nullptr && *list.size <= list.room; }
};

/// The groups that are chunked, laid end to end. Blocks take equal chunks of that line, so their work is even however
/// the lengths differ, and whether or not the groups overlap.
class chunked_line {
 public:
  /// The whole block calls this, only if `groups.can_chunk()`. It needs a thread for each slot, and room in shared
  /// memory for one more of the `starts`.
  template <class Totals, class Spans>
  WAVESORT_DEVICE chunked_line(Totals& totals, const selected_groups<Spans>& groups, u64* starts)
      : starts_(starts), slots_(static_cast<unsigned>(groups.slot_count())) {
    const unsigned slot = opaque(threadIdx.x);
    group_span span{};
    const bool is_chunked = slot < slots_ && groups.find(slot, false, span) && span.length > groups.longest_whole;
    const u64 length = is_chunked ? span.length : 0;
    const u64 start = groups.spans.have_one_length() ? slot * length : totals.across_threads(length).before;
    if (slot < slots_) starts[slot + 1] = start + length;
    if (slot == 0) starts[0] = 0;
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned slot_count() const { return slots_; }
  [[nodiscard]] WAVESORT_DEVICE u64 start_of(unsigned slot) const { return starts_[slot]; }
  [[nodiscard]] WAVESORT_DEVICE u64 length_of(unsigned slot) const { return starts_[slot + 1] - starts_[slot]; }
  [[nodiscard]] WAVESORT_DEVICE u64 length() const { return starts_[slots_]; }

  /// Calls `body(slot, first, end)` for the positions of each group that lie in a chunk. A `chunk_length` in shared
  /// memory takes no registers meanwhile.
  template <class Body>
  WAVESORT_DEVICE void for_pieces(u32 chunk, const u64& chunk_length, Body body) const {
    const auto first = [&] { return opaque(chunk) * chunk_length; };
    // The bound keeps the search short where a compiler unrolls it.
    unsigned slot = first_where<2>(0U, lesser(slots_ - 1, most_chunked_groups - 1),
                                   [&](unsigned each) { return starts_[each + 1] > first(); });
    WAVESORT_NO_UNROLL
    for (; slot < slots_ && starts_[slot] < first() + chunk_length; ++slot) {
      const u64 from = excess(first(), starts_[slot]);
      const u64 to = lesser(first() + chunk_length - starts_[slot], length_of(slot));
      if (from < to) body(slot, from, to);
    }
  }

 private:
  const u64* starts_;
  unsigned slots_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
