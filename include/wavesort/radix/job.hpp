// What every kernel of one radix sort is given.
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/engine/buffers.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::detail {

/// Which memory the input shares. A pass reads and writes at once, so it may not write there.
enum class aliasing : u8 {
  none,
  output,     ///< the keys and any values are already in the output
  in_output,  ///< some of the input may lie in the output
  spare,
};

template <class Order, class Keys, class Values, class Tuning>
struct sort_job {
  using key = typename Order::bits;
  using code = typename Order::code;
  using wide_code = std::conditional_t<(sizeof(code) < 4), u32, code>;  ///< fills its registers
  using piece = typename Values::piece;
  using tuning = Tuning;
  static constexpr unsigned value_pieces = Values::pieces;
  static constexpr bool has_values = value_pieces != 0;
  /// A user's `encode` must see only the user's keys, unless segments overlap.
  static constexpr bool takes_any_bits = Order::takes_any_bits;
  static constexpr unsigned max_digits = sizeof(code);
  template <gpu_family Family>
  static constexpr sort_policy policy = Tuning::on(Family);

  Order order;
  Keys keys;
  Values values;
  aliasing alias;

  /// Where a pass that reads `from` writes: the output if that is `wanted` and possible.
  [[nodiscard]] WAVESORT_HOST_DEVICE side target(side from, side wanted) const {
    if (from != side::input) return other(from);
    if (alias == aliasing::none) return wanted;
    return alias == aliasing::spare ? side::output : side::spare;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool is_output(side where) const {
    return where == side::output || (where == side::input && alias == aliasing::output);
  }
};

/// Items [begin, begin + length) of one side. On the input side this is always a whole array, row or segment, so
/// generated values count from its beginning.
struct item_range {
  u64 begin;
  u64 length;
  side where;
  u32 unused = 0;  ///< in place of padding, which a copy through device memory would read uninitialised
};

}  // namespace wavesort::detail
