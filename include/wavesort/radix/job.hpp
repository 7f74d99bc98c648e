// What every kernel of one radix sort is given.
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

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
  static constexpr std::size_t item_bytes = sizeof(key) + (has_values ? sizeof(piece) : 0);

  /// Whether the passes with look-back are pipelined. A value of several pieces would need the stage several times.
  static constexpr bool is_pipelined(gpu_family family) {
    return value_pieces <= 1 && Tuning::on(family).pipelined.threads != 0;
  }
  /// Their longest tile, where a block may have `shared_bytes`.
  static constexpr tile_shape pass_tile(gpu_family family, std::size_t shared_bytes = ~std::size_t{0}) {
    const sort_policy tuned = Tuning::on(family);
    return is_pipelined(family) ? fitted_to(tuned.pipelined, item_bytes, shared_bytes) : tuned.pass;
  }

  Order order;
  Keys keys;
  Values values;
  aliasing alias;
  bool wants_keys = true;  ///< without this the keys' output is only working space, which a short group has none of

  /// The job for the group that holds `position`. Only padded rows have one of their own.
  [[nodiscard]] WAVESORT_DEVICE const sort_job& at_group(u64 /*position*/) const { return *this; }

  /// Where a pass that reads `from` writes: the output if that is `wanted` and possible.
  [[nodiscard]] WAVESORT_HOST_DEVICE side target(side from, side wanted) const {
    if (from != side::input) return other(from);
    if (alias == aliasing::none) return wanted;
    return alias == aliasing::spare ? side::output : side::spare;
  }

  /// Where a plain copy of a whole array goes next on its way to the output.
  [[nodiscard]] WAVESORT_HOST_DEVICE side copy_target(side from) const {
    constexpr bool hidden = hides_its_input<Keys> || hides_its_input<Values>;
    return hidden && from == side::input ? target(from, side::output) : side::output;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool is_output(side where) const {
    return where == side::output || (where == side::input && alias == aliasing::output);
  }
};

/// Positions count as if the rows had no padding, as they have none in the spare array. A kernel adds the padding of
/// the earlier rows to the input and the output, once for each range.
template <class Job>
struct row_job : Job {
  double rows_an_item;
  u64 in_padding;
  u64 out_padding;

  [[nodiscard]] WAVESORT_DEVICE row_job at_row(u64 row) const {
    row_job job = *this;
    job.keys.skip(row * in_padding, this->wants_keys ? row * out_padding : 0);
    if constexpr (Job::has_values) job.values.skip(row * in_padding, row * out_padding);
    return job;
  }
  /// A 64-bit division takes too many registers. This is exact, since a double has far more bits than a position.
  [[nodiscard]] WAVESORT_DEVICE row_job at_group(u64 position) const {
    return at_row(static_cast<u64>((static_cast<double>(position) + 0.5) * rows_an_item));
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
