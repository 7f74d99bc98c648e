// Concepts for array arguments, and counts that are read on the device. A *range* here is a pointer, or any iterator
// that device code can index.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

// These are declared for host and device, so that host code can find the return type of a device-only operator.
template <class Range>
WAVESORT_HOST_DEVICE auto item_of(Range& range) -> decltype(range[std::ptrdiff_t{}]);
template <class Range, class T>
WAVESORT_HOST_DEVICE auto assign_item(Range& range, const T& item) -> decltype(void(range[std::ptrdiff_t{}] = item));

template <class Range>
using reference_of = decltype(detail::item_of(lvalue_of<Range>()));

// In device code clang 15 finds `std::copy_constructible` false, because `std::declval` is a host function.
template <class Range>
concept indexable = std::is_copy_constructible_v<Range> && requires(Range range) { detail::item_of(range); };

template <class Range>
struct element {
  using type = std::remove_cvref_t<reference_of<Range>>;
};

template <class Range>
  requires requires { typename Range::value_type; }
struct element<Range> {
  using type = std::remove_cv_t<typename Range::value_type>;
};

template <class Range>
using element_of = typename element<Range>::type;

template <class Range, class T>
concept writable_with = indexable<Range> && requires(Range range, const T& item) { detail::assign_item(range, item); };

/// An output that the caller may omit by passing a literal `nullptr`.
template <class T>
concept optional_output = indexable<T> || std::is_null_pointer_v<T>;

template <class Range>
concept offset_range = indexable<Range> && count_type<element_of<Range>>;

/// Converts to a signed 64-bit integer, saturating, so that a value that is too large still exceeds every limit.
template <count_type Integer>
WAVESORT_HOST_DEVICE constexpr i64 saturated(Integer value) {
  if constexpr (std::is_unsigned_v<Integer>) {
    return static_cast<i64>(lesser(static_cast<u64>(value), ~u64{0} >> 1));
  } else {
    return value;
  }
}

/// An array of integers in device memory whose element type is a run-time value, so that all such types share kernels.
class integer_array {
 public:
  integer_array() = default;
  template <count_type Integer>
  explicit integer_array(const Integer* data)
      : data_(data), bytes_(sizeof(Integer)), signed_(std::is_signed_v<Integer>) {}

  [[nodiscard]] WAVESORT_HOST_DEVICE const void* data() const { return data_; }
  [[nodiscard]] unsigned element_bytes() const { return bytes_; }

  WAVESORT_DEVICE i64 operator[](std::ptrdiff_t i) const {
    if (bytes_ == 4) return at<u32>(i);
    if (bytes_ == 8) return at<u64>(i);
    return bytes_ == 2 ? at<u16>(i) : at<u8>(i);
  }

 private:
  template <class Unsigned>
  WAVESORT_DEVICE i64 at(std::ptrdiff_t i) const {
    const Unsigned value = static_cast<const Unsigned*>(data_)[i];
    return signed_ ? i64{static_cast<std::make_signed_t<Unsigned>>(value)} : saturated(value);
  }

  const void* data_ = nullptr;
  unsigned bytes_ = 0;
  bool signed_ = false;
};

/// The maximum number of items, segments or rows in one call. It keeps tile indices within 32 bits.
inline constexpr u64 max_count = u64{1} << 38;

/// A number of items or segments: either `capacity`, or a count in device memory that is clamped to [0, `capacity`].
struct array_extent {
  u64 capacity = 0;
  integer_array on_device;  ///< the count in device memory, or null if the count is `capacity`

  [[nodiscard]] bool is_on_device() const { return on_device.element_bytes() != 0; }
  /// If each group has its own count, `group` selects one.
  [[nodiscard]] WAVESORT_DEVICE u64 count(u64 group = 0) const {
    if (on_device.data() == nullptr) return capacity;
    return lesser(static_cast<u64>(larger(on_device[static_cast<std::ptrdiff_t>(group)], 0)), capacity);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
