// The groups that one launch of a selection handles, and how the long ones are divided among blocks.
//
// A *chunked* group is read by many blocks. The chunked groups are laid end to end and divided into equal *chunks*, and
// a *piece* is the part of one group that lies in one chunk.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/groups/group_spans.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Like `spans_of`, except that ragged rows become `row_spans`, so that they share the kernels of equal rows.
auto selected_spans(launcher& gpu, const auto& groups) { return spans_of(gpu, groups); }
inline row_spans selected_spans(launcher& /*gpu*/, const ragged_groups& rows) { return row_spans(rows); }

/// A list of segment numbers. Rows are never listed. Its size can exceed its capacity only if segments overlap.
struct number_list {
  u64* numbers = nullptr;
  u64* size = nullptr;
  u64 capacity = 0;
};

/// The group that a block is working on, in shared memory.
struct current_group {
  group_span span;
  u64 slot;
  bool is_found;
  bool may_have_next;
  bool is_chunked;
};

/// A launch iterates over the groups in `list`, or over all the groups if there is no list or it overflowed. In either
/// case it handles only those with `shortest` to `longest` items. A group's *slot* is its index in that iteration.
template <class Spans>
struct selected_groups {
  Spans spans;
  number_list list{};
  u64 shortest = 0;
  u64 longest = max_count;
  u64 longest_unchunked = max_count;  ///< a longer group is chunked, if there are at most `max_chunked` slots
  unsigned max_chunked = 0;

  [[nodiscard]] WAVESORT_DEVICE u64 slot_count() const { return is_listed() ? *list.size : spans.count.count(); }
  [[nodiscard]] WAVESORT_DEVICE bool can_chunk() const { return slot_count() <= max_chunked; }
  [[nodiscard]] WAVESORT_DEVICE bool is_chunked(const group_span& span) const {
    return span.length > longest_unchunked && can_chunk();
  }

  [[nodiscard]] WAVESORT_DEVICE u64 number_at(u64 slot) const { return is_listed() ? list.numbers[slot] : slot; }

  /// Finds the group in a slot, and returns whether this launch handles it. An invalid segment is treated as empty. If
  /// `reports` is true it is also reported as a fault, unless the kernel that made the lists has already done so.
  WAVESORT_DEVICE bool find(u64 slot, bool reports, group_span& span) const {
    if (!spans.find(number_at(slot), reports && list.size == nullptr, span)) span.length = 0;
    return span.length >= shortest && span.length <= longest;
  }

  [[nodiscard]] WAVESORT_DEVICE group_span at(u64 slot) const {
    group_span span{};
    find(slot, false, span);
    return span;
  }

  /// For a kernel with one block per group. For each of this block's groups, it calls `prepare()`, then a barrier, and
  /// then `body()`. One thread looks the group up and stores it in `current`, so that it takes no registers.
  template <class Prepare, class Body>
  WAVESORT_DEVICE void for_each(current_group& current, Prepare prepare, Body body) const {
    if (threadIdx.x == 0) current.slot = blockIdx.x;
    WAVESORT_NO_UNROLL
    for (;;) {
      if (threadIdx.x == 0) {
        group_span span{};
        u64 slot = current.slot;
        const u64 end = slot_count();
        WAVESORT_NO_UNROLL
        while (slot < end && !find(slot, true, span)) slot += gridDim.x;
        const bool may_have_next = slot + gridDim.x < end;
        const bool is_long = span.length > longest_unchunked;
        current = {span, slot, slot < end, may_have_next, is_long && end <= max_chunked};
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
  [[nodiscard]] WAVESORT_DEVICE bool is_listed() const {
    return !std::same_as<Spans, row_spans> && list.size != nullptr && *list.size <= list.capacity;
  }
};

/// The chunked groups, laid end to end. Blocks take equal chunks of this concatenation, so their work is balanced
/// whatever the lengths of the groups, and even if the groups overlap.
class joined_groups {
 public:
  /// The whole block must call this, and only if `groups.can_chunk()`. The block needs a thread for each slot. `starts`
  /// is in shared memory, and has one more element than there are slots.
  template <class Totals, class Spans>
  WAVESORT_DEVICE joined_groups(Totals& totals, const selected_groups<Spans>& groups, u64* starts)
      : starts_(starts), slots_(static_cast<unsigned>(groups.slot_count())) {
    const unsigned slot = opaque(threadIdx.x);
    group_span span{};
    const bool is_chunked = slot < slots_ && groups.find(slot, false, span) && span.length > groups.longest_unchunked;
    if (slot == 0) starts[0] = 0;
    if (!barrier_any(is_chunked)) {
      slots_ = 0;
      return;
    }
    const u64 length = is_chunked ? span.length : 0;
    const u64 start = totals.across_threads(length).before;
    if (slot < slots_) starts[slot + 1] = start + length;
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned slot_count() const { return slots_; }
  [[nodiscard]] WAVESORT_DEVICE u64 start_of(unsigned slot) const { return starts_[slot]; }
  [[nodiscard]] WAVESORT_DEVICE u64 length_of(unsigned slot) const { return starts_[slot + 1] - starts_[slot]; }
  [[nodiscard]] WAVESORT_DEVICE u64 length() const { return starts_[slots_]; }

  /// Calls `body(slot, first, end)` for each piece of a chunk, where [`first`, `end`) are positions in the slot's
  /// group. `chunk_length` is a reference so that it can stay in shared memory and take no registers.
  template <class Body>
  WAVESORT_DEVICE void for_pieces(u32 chunk, const u64& chunk_length, Body body) const {
    const auto first = [&] { return opaque(chunk) * chunk_length; };
    // The constant upper bound keeps the search short if the compiler unrolls it.
    unsigned slot = first_where<2>(0U, lesser(slots_ - 1, max_chunked_groups - 1),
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
