// The options of the one-call functions that order keys as a radix sort does.
#pragma once

#include <wavesort/call/key_checks.hpp>
#include <wavesort/device/call_options.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// A bit index that converts to `unsigned` and can be set from any integer. A value that is out of range stays out of
/// range instead of wrapping, so the call refuses it.
class bit_number {
 public:
  bit_number() = default;
  template <std::convertible_to<unsigned> Integer>
    requires(!std::floating_point<Integer> && !std::same_as<Integer, bit_number>)
  constexpr bit_number(Integer number) : bits_(narrowed(static_cast<i128>(number))) {}

  constexpr operator unsigned&() { return bits_; }
  constexpr operator const unsigned&() const { return bits_; }

 private:
  static constexpr unsigned narrowed(i128 number) {
    if (number < 0) return negative_bit;
    return number == all_bits ? all_bits : static_cast<unsigned>(lesser(number, negative_bit - 1));
  }

  unsigned bits_ = 0;
};

}  // namespace detail

/// The order, the stream and the scratch of a call. A stream may be passed in their place.
struct options {
  bool descending = false;
  /// Only bits [`begin_bit`, `end_bit`) of each key are compared. Bit 0 is the least significant.
  detail::bit_number begin_bit = 0;
  detail::bit_number end_bit = all_bits;
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  /// Device memory for temporary storage, with any contents and alignment. If it is omitted, the call uses memory that
  /// the library allocates.
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  /// If this is not null, the call only stores here how many bytes of scratch it needs.
  std::size_t* scratch_needed = nullptr;

  /// Lets the same options be passed to a sort and to functions that take only a stream and scratch.
  operator call_options() const { return {stream, scratch, scratch_needed}; }
};

namespace detail {

template <class How>
radix_order order_of([[maybe_unused]] const How& how) {
  if constexpr (stream_argument<How>) {
    return order_of(options{});
  } else {
    return {how.descending, how.begin_bit, how.end_bit, how.nans};
  }
}

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
