// The internal form of a call's shape. A *group* is what is sorted by itself: the array, a row, a segment, or a line
// along an axis. Groups are either *regular*, all of one length, or *listed* by offsets on the device. Both kinds have:
//
//   check()                   validates the counts and strides; no other member may be used unless it succeeds. Only
//                             the operation knows the length of an output row, so it adds `check_output` or
//                             `check_dense_output`
//   is_empty(), items()       whether there is nothing to do, and the number of positions that the groups lie in
//   max_groups(), longest()   upper bounds on the number of groups and on a group's length
//   length_limit              the longest group that the call's index type can count; `check_indices()` enforces it
//   read(), written()         the parts of an input and of an output that the groups cover
//   own_arrays()              the device memory that describes the groups, such as offsets
#pragma once

#include <wavesort/call/arguments.hpp>
#include <wavesort/launch/faults.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A count of any integer type. A negative or huge value stays out of range, so that `check_counts` refuses it.
struct any_count {
  template <count_type Integer>
  any_count(Integer number) : value(static_cast<u64>(saturated(number))) {}

  u64 value;
};

/// The memory of the counts that an extent has on the device, if it has any.
inline memory_use use_of_count(const array_extent& extent, const char* name = "the count", u64 counts = 1) {
  const unsigned bytes = extent.on_device.element_bytes();
  return {name, reinterpret_cast<std::uintptr_t>(extent.on_device.data()), {counts * bytes}, counts * bytes, bytes};
}

[[nodiscard]] inline hipError_t check_indexable(u64 length, u64 length_limit) {
  if (length <= length_limit) return hipSuccess;
  return fail(hipErrorInvalidValue,
              "the index type is too narrow: it serves up to %" PRIu64 " items, and there are %" PRIu64, length_limit,
              length);
}

struct regular_groups {
  u64 count;
  array_extent length;
  u64 in_stride;
  u64 out_stride;
  u64 length_limit = max_count;

  [[nodiscard]] u64 max_groups() const { return count; }
  [[nodiscard]] bool is_empty() const { return count == 0 || longest() == 0; }
  [[nodiscard]] u64 items() const { return count * longest(); }
  [[nodiscard]] u64 longest() const { return length.capacity; }
  [[nodiscard]] footprint read() const { return {longest(), count, in_stride}; }
  [[nodiscard]] footprint written() const { return {longest(), count, out_stride}; }
  [[nodiscard]] memory_uses own_arrays() const { return {use_of_count(length)}; }
  [[nodiscard]] hipError_t check_indices() const { return check_indexable(longest(), length_limit); }
};

// The three kinds of regular groups are different types, so that a call compiles only the kernels for its own kind.

struct whole_array : regular_groups {
  const char* name;  ///< of the argument that gave the length

  explicit whole_array(any_count n, const char* argument = "n", integer_array on_device = {})
      : regular_groups{1, {n.value, on_device}, n.value, n.value}, name(argument) {}

  [[nodiscard]] hipError_t check() const { return check_counts({{name, longest()}}); }
};

[[nodiscard]] inline hipError_t check_product(const char* what, u64 count, u64 length) {
  if (length == 0 || count <= max_count / length) return hipSuccess;
  return fail(hipErrorInvalidValue, "%" PRIu64 " %s of %" PRIu64 " are more than %" PRIu64 " items", count, what,
              length, max_count);
}

struct equal_rows : regular_groups {
  [[nodiscard]] hipError_t check() const {
    hipError_t error = check_counts({{"the number of rows", count},
                                     {"the length of a row", longest()},
                                     {"the input's stride", in_stride},
                                     {"the output's stride", out_stride}});
    if (error == hipSuccess) error = check_stride(in_stride);
    return error != hipSuccess ? error : check_product("rows", count, larger(in_stride, out_stride));
  }

  [[nodiscard]] hipError_t check_stride(u64 stride) const {
    if (stride >= longest()) return hipSuccess;
    return fail(hipErrorInvalidValue, "a stride of %" PRIu64 " is less than the length of a row, %" PRIu64, stride,
                longest());
  }
};

/// Checks the output stride of a call that writes as many items per group as it reads. Only rows have a stride.
[[nodiscard]] hipError_t check_output(const auto& /*groups*/) { return hipSuccess; }
[[nodiscard]] inline hipError_t check_output(const equal_rows& rows) { return rows.check_stride(rows.out_stride); }

/// Checks a call that writes `width` items per group, with no padding. If the caller gave only one stride, `out_stride`
/// equals `in_stride`, and is ignored.
[[nodiscard]] hipError_t check_dense_output(const auto& groups, u64 width) {
  if constexpr (std::same_as<decltype(groups), const equal_rows&>) {
    if (groups.out_stride != groups.in_stride && groups.out_stride != width) {
      return fail(hipErrorInvalidValue,
                  "out_stride is %" PRIu64 ", but this call's output is dense, with a stride of %" PRIu64,
                  groups.out_stride, width);
    }
  }
  return check_product("groups", groups.max_groups(), width);
}

/// The lines along the middle axis of an [outer, length, inner] array. The base describes them after transposition, as
/// rows.
struct axis_lines : regular_groups {
  u64 outer;
  u64 inner;

  axis_lines(u64 slices, u64 line, u64 lines_per_slice)
      : regular_groups{slices * lines_per_slice, {line, {}}, line, line}, outer(slices), inner(lines_per_slice) {}

  [[nodiscard]] hipError_t check() const {
    hipError_t error = check_counts({{"outer", outer}, {"the length of the axis", longest()}, {"inner", inner}});
    if (error == hipSuccess) error = check_product("slices", outer, inner);
    return error != hipSuccess ? error : check_product("lines", count, longest());
  }
};

/// The groups after transposition. If `inner` is 1, the lines are rows already.
const auto& as_rows(const auto& groups) { return groups; }
inline equal_rows as_rows(const axis_lines& lines) {
  return {{lines.count, lines.length, lines.in_stride, lines.out_stride, lines.length_limit}};
}

template <class Groups>
using rows_of = std::conditional_t<std::same_as<Groups, axis_lines>, equal_rows, Groups>;

/// The segments as a kernel reads them.
template <class Begins, class Ends>
struct segment_offsets {
  mutable Begins begins;
  mutable Ends ends;
  array_extent count;
  u64 n;
  u64 longest;  ///< the greatest length that the index type can count

  struct bounds {
    i64 begin;
    i64 end;
  };

  WAVESORT_DEVICE bounds operator[](u64 segment) const {
    const auto i = static_cast<std::ptrdiff_t>(segment);
    return {saturated(static_cast<element_of<Begins>>(begins[i])), saturated(static_cast<element_of<Ends>>(ends[i]))};
  }

  [[nodiscard]] WAVESORT_DEVICE bool is_fault(bounds segment) const {
    return segment.begin < 0 || static_cast<u64>(segment.end) > n ||
           static_cast<u64>(segment.end - segment.begin) > longest;
  }

  [[nodiscard]] WAVESORT_DEVICE fault fault_of(u64 index) const {
    const bounds segment = (*this)[index];
    if (segment.begin < 0) return {fault::begins_below_zero, index, segment.begin, 0};
    if (static_cast<u64>(segment.end) > n) return {fault::ends_past_n, index, segment.end, n};
    return {fault::too_long_to_index, index, segment.end - segment.begin, longest};
  }

  /// Zero for a segment that is a fault.
  [[nodiscard]] WAVESORT_DEVICE u64 length_of(u64 index) const {
    const bounds segment = (*this)[index];
    return segment.end < segment.begin || is_fault(segment) ? 0 : static_cast<u64>(segment.end - segment.begin);
  }
};

template <class Begins, class Ends>
struct listed_groups {
  u64 n;
  array_extent count;
  array_argument<Begins> begins;
  array_argument<Ends> ends;
  u64 length_limit = max_count;  ///< only the device knows how long a segment is, so a longer one is a fault

  [[nodiscard]] hipError_t check() const {
    return check_counts({{"n", n}, {"the number of segments", count.capacity}});
  }
  [[nodiscard]] static hipError_t check_indices() { return hipSuccess; }
  /// With n = 0 the offsets are still checked, unless they are null.
  [[nodiscard]] bool is_empty() const { return count.capacity == 0 || (n == 0 && own_arrays()[0].address == 0); }
  [[nodiscard]] u64 max_groups() const { return count.capacity; }
  [[nodiscard]] u64 items() const { return n; }
  [[nodiscard]] u64 longest() const { return lesser(n, length_limit); }
  [[nodiscard]] footprint read() const { return {n}; }
  [[nodiscard]] footprint written() const { return {n}; }
  [[nodiscard]] memory_uses own_arrays() const {
    return {begins.use({count.capacity}), ends.use({count.capacity}), use_of_count(count)};
  }

  [[nodiscard]] auto offsets() const {
    return segment_offsets<decltype(erase_integers(begins)), decltype(erase_integers(ends))>{
        erase_integers(begins), erase_integers(ends), count, n, longest()};
  }
};

/// The offsets of rows that begin `stride` apart: the begin offsets without `lengths`, and the end offsets with them.
struct row_offsets {
  u64 stride;
  array_extent lengths{};

  WAVESORT_DEVICE i64 operator[](std::ptrdiff_t row) const {
    return static_cast<i64>(static_cast<u64>(row) * stride + lengths.count(static_cast<u64>(row)));
  }
};

/// Rows whose lengths are on the device are segments whose offsets are computed. None of them can be a fault.
template <>
struct listed_groups<row_offsets, row_offsets> {
  u64 n;
  array_extent count;
  array_extent lengths;  ///< one for each row. Their capacity is the stride
  u64 length_limit = max_count;

  listed_groups(u64 rows, array_extent each) : n(rows * each.capacity), count{rows, {}}, lengths(each) {}

  [[nodiscard]] hipError_t check() const {
    const hipError_t error = check_counts({{"the number of rows", count.capacity}, {"the stride", longest()}});
    return error != hipSuccess ? error : check_product("rows", count.capacity, longest());
  }
  [[nodiscard]] hipError_t check_indices() const { return check_indexable(longest(), length_limit); }
  [[nodiscard]] bool is_empty() const { return n == 0; }
  [[nodiscard]] u64 max_groups() const { return count.capacity; }
  [[nodiscard]] u64 items() const { return n; }
  [[nodiscard]] u64 longest() const { return lengths.capacity; }
  [[nodiscard]] footprint read() const { return {n}; }
  [[nodiscard]] footprint written() const { return {n}; }
  [[nodiscard]] memory_uses own_arrays() const { return {use_of_count(lengths, "lengths", count.capacity)}; }

  [[nodiscard]] segment_offsets<row_offsets, row_offsets> offsets() const {
    return {{longest()}, {longest(), lengths}, count, n, longest()};
  }
};
using ragged_groups = listed_groups<row_offsets, row_offsets>;

/// One array whose length is on the device, for operations that treat it as a single row.
struct counted_array : whole_array {};

/// The greatest value of `Index`, but at most `max_count`.
template <class Index>
constexpr u64 max_value_of() {
  static_assert(count_type<Index>, "wavesort: indices are integers of 8 to 64 bits");
  return lesser(~u64{0} >> (64 - bits_in<Index> + (std::is_signed_v<Index> ? 1 : 0)), max_count);
}

/// Limits the groups' length for a call that writes positions as `Index`. With `past_end`, the length itself must be
/// representable too.
template <class Index, class Groups>
Groups indexed_by(Groups groups, bool past_end = false) {
  groups.length_limit = lesser(max_value_of<Index>() + (past_end ? 0 : 1), groups.length_limit);
  return groups;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
