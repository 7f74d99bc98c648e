// What a call's shape is lowered to. A group is what is sorted by itself: the array, a row, a segment or a line along
// an axis. Groups are regular, with one length, or listed by offsets. Either kind has:
//
//   check()                    refuses a bad number, before which the others mean nothing
//   is_empty(), items()        whether there is nothing to do, and how many positions the groups lie in
//   longest()                  a bound on a group's length
//   read(), written()          the part of an input and of an output that they touch
//   own_arrays()               the device memory that describes them
#pragma once

#include <array>
#include <wavesort/engine/arguments.hpp>

namespace wavesort::detail {

/// A caller's number of any type. One that is negative or too large stays out of range, for `check_counts` to refuse.
template <count_type Integer>
u64 unchecked_count(Integer number) {
  return static_cast<u64>(saturated(number));
}

inline memory_use use_of_count(const array_extent& extent) {
  const unsigned bytes = extent.live.element_bytes();
  return {"the count", reinterpret_cast<std::uintptr_t>(extent.live.data()), {bytes}, bytes, bytes};
}

struct regular_groups {
  u64 count;
  array_extent length;
  u64 in_stride;
  u64 out_stride;

  [[nodiscard]] bool is_empty() const { return count == 0 || longest() == 0; }
  [[nodiscard]] u64 items() const { return count * longest(); }
  [[nodiscard]] u64 longest() const { return length.capacity; }
  [[nodiscard]] footprint read() const { return {longest(), count, in_stride}; }
  [[nodiscard]] footprint written() const { return {longest(), count, out_stride}; }
  [[nodiscard]] std::array<memory_use, 3> own_arrays() const { return {use_of_count(length)}; }
};

// The three kinds of regular groups are types, so that a call compiles only the kernels of its own.

struct whole_array : regular_groups {
  explicit whole_array(array_extent extent) : regular_groups{1, extent, extent.capacity, extent.capacity} {}

  [[nodiscard]] hipError_t check() const {
    return check_counts({{length.is_on_device() ? "capacity" : "n", longest()}});
  }
};

[[nodiscard]] inline hipError_t check_product(const char* what, u64 count, u64 length) {
  if (length == 0 || count <= max_count / length) return hipSuccess;
  return fail(hipErrorInvalidValue, "%" PRIu64 " %s of %" PRIu64 " are more than %" PRIu64 " items", count, what,
              length, max_count);
}

struct equal_rows : regular_groups {
  [[nodiscard]] hipError_t check() const {
    const hipError_t error = check_counts({{"the number of rows", count},
                                           {"the length of a row", longest()},
                                           {"the input's stride", in_stride},
                                           {"the output's stride", out_stride}});
    if (error != hipSuccess) return error;
    if (lesser(in_stride, out_stride) >= longest()) return check_product("rows", count, larger(in_stride, out_stride));
    return fail(hipErrorInvalidValue, "a stride of %" PRIu64 " is less than the length of a row, %" PRIu64,
                lesser(in_stride, out_stride), longest());
  }
};

/// The lines along the middle axis of an [outer, length, inner] array, as the rows that they are once it is transposed.
struct axis_lines : regular_groups {
  u64 outer;
  u64 inner;

  axis_lines(u64 slices, u64 line, u64 lines_a_slice)
      : regular_groups{slices * lines_a_slice, {line, {}}, line, line}, outer(slices), inner(lines_a_slice) {}

  [[nodiscard]] hipError_t check() const {
    hipError_t error = check_counts({{"outer", outer}, {"the length of the axis", longest()}, {"inner", inner}});
    if (error == hipSuccess) error = check_product("slices", outer, inner);
    return error != hipSuccess ? error : check_product("lines", count, longest());
  }
};

/// The segments as a kernel reads them.
template <class Begins, class Ends>
struct segment_offsets {
  mutable Begins begins;
  mutable Ends ends;
  array_extent count;
  u64 n;
  u64 longest;  ///< that an index can count

  struct bounds {
    i64 begin;
    i64 end;
  };

  WAVESORT_DEVICE bounds operator[](u64 segment) const {
    const auto i = static_cast<std::ptrdiff_t>(segment);
    return {saturated(static_cast<element_of<Begins>>(begins[i])), saturated(static_cast<element_of<Ends>>(ends[i]))};
  }
};

template <class Begins, class Ends>
struct listed_groups {
  u64 n;
  array_extent count;
  array_argument<Begins> begins;
  array_argument<Ends> ends;
  u64 length_limit = max_count;  ///< a longer segment is a fault

  [[nodiscard]] hipError_t check() const {
    return check_counts({{"n", n}, {"the number of segments", count.capacity}});
  }
  /// Even with no items, offsets that are there can be wrong.
  [[nodiscard]] bool is_empty() const { return count.capacity == 0 || (n == 0 && own_arrays()[0].address == 0); }
  [[nodiscard]] u64 items() const { return n; }
  [[nodiscard]] u64 longest() const { return lesser(n, length_limit); }
  [[nodiscard]] footprint read() const { return {n}; }
  [[nodiscard]] footprint written() const { return {n}; }
  [[nodiscard]] std::array<memory_use, 3> own_arrays() const {
    return {begins.use({count.capacity}), ends.use({count.capacity}), use_of_count(count)};
  }

  [[nodiscard]] auto offsets() const {
    return segment_offsets<decltype(erase_integers(begins)), decltype(erase_integers(ends))>{
        erase_integers(begins), erase_integers(ends), count, n, longest()};
  }
};

template <count_type Size, offset_range Begins, offset_range Ends>
auto list_groups(Size n, array_extent count, Begins begins, Ends ends) {
  const auto first = input_argument("begins", begins);
  const auto last = input_argument("ends", ends);
  return listed_groups<decltype(first.items), decltype(last.items)>{unchecked_count(n), count, first, last};
}

template <count_type Size, count_type Count, offset_range Begins, offset_range Ends>
auto list_groups(Size n, Count count, Begins begins, Ends ends) {
  return list_groups(n, array_extent{unchecked_count(count), {}}, begins, ends);
}

}  // namespace wavesort::detail
