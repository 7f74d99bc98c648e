// Where each group lies, for kernels that look groups up by index and need no work lists.
#pragma once

#include <wavesort/groups/groups.hpp>
#include <wavesort/groups/long_groups.hpp>
#include <wavesort/launch/launcher.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A `long_group` holds its offset in the input. This converts that to its offset in the output, or in a dense array.
struct row_strides {
  u64 in = 1;
  u64 out = 1;
  u64 dense = 1;

  row_strides() = default;
  explicit row_strides(const regular_groups& rows) : in(rows.in_stride), out(rows.out_stride), dense(rows.longest()) {}
  template <class Begins, class Ends>
  explicit row_strides(const listed_groups<Begins, Ends>& /*segments*/) {}

  [[nodiscard]] WAVESORT_DEVICE u64 out_begin(const long_group& group) const {
    return group.begin + group.number * (out - in);
  }
  [[nodiscard]] WAVESORT_DEVICE u64 dense_begin(const long_group& group) const {
    return group.begin + group.number * (dense - in);
  }
};

/// Where a group lies in an input and in an output of the same length.
struct group_span {
  u64 number;
  u64 in;
  u64 out;
  u64 length;
};

struct row_spans {
  array_extent count;
  array_extent row;
  row_strides strides;
  bool is_ragged = false;  ///< whether `row` has a length for each group

  explicit row_spans(const regular_groups& rows) : count{rows.count, {}}, row(rows.length), strides(rows) {}
  explicit row_spans(const ragged_groups& rows) : count(rows.count), row(rows.lengths), is_ragged(true) {
    strides.in = strides.out = rows.longest();
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool have_one_length() const { return !is_ragged; }

  /// Fills `span`, and returns whether the group is valid. Only the thread that `reports` logs a fault for one that is
  /// not.
  WAVESORT_DEVICE bool find(u64 number, bool /*reports*/, group_span& span) const {
    span = {number, number * strides.in, number * strides.out, row.count(is_ragged ? number : 0)};
    return true;
  }
};

template <class Offsets>
struct segment_spans {
  array_extent count;
  Offsets offsets;
  fault_reporter faults;

  static WAVESORT_HOST_DEVICE bool have_one_length() { return false; }

  WAVESORT_DEVICE bool find(u64 number, bool reports, group_span& span) const {
    const auto bounds = offsets[number];
    const bool is_empty = bounds.end < bounds.begin;
    const auto begin = static_cast<u64>(bounds.begin);
    span = {number, begin, begin, is_empty ? 0 : static_cast<u64>(bounds.end) - begin};
    if (is_empty || !offsets.is_fault(bounds)) return true;
    if (reports) faults.report(offsets.fault_of(number));
    return false;
  }
};

row_spans spans_of(const auto& /*gpu*/, const regular_groups& rows) { return row_spans(rows); }

template <class Begins, class Ends>
auto spans_of(launcher& gpu, const listed_groups<Begins, Ends>& segments) {
  return segment_spans<decltype(segments.offsets())>{segments.count, segments.offsets(), gpu.faults()};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
