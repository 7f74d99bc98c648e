// The job: the key order, the arrays and the tuning that every kernel of one radix sort is given.
//
// A *side* is one of the three arrays that items move between: the input, the output, and a spare array in scratch. A
// value moves as one or more *pieces* of up to 16 bytes. launch/buffers.hpp defines both.
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Order, class Keys, class Values, class Tuning>
struct sort_job {
  using key = typename Order::bits;
  using code = typename Order::code;
  using wide_code = std::conditional_t<(sizeof(code) < 4), u32, code>;  ///< a code widened to at least one register
  using piece = typename Values::piece;
  using tuning = Tuning;
  static constexpr unsigned value_pieces = Values::pieces;
  static constexpr bool has_values = value_pieces != 0;
  /// Whether any bit pattern may be encoded. A user's `encode` must see only the user's keys, unless segments overlap.
  static constexpr bool safe_on_any_bits = Order::safe_on_any_bits;
  /// Whether the job may sort one whole array, and so needs the code of a sweep (radix/sort.hpp).
  static constexpr bool may_sweep = true;
  static constexpr unsigned max_digits = sizeof(code);
  template <gpu_family Family>
  static constexpr sort_policy policy = Tuning::on(Family);
  static constexpr std::size_t item_bytes = sizeof(key) + (has_values ? sizeof(piece) : 0);

  /// Whether the passes with look-back use pass/pipelined_partition.hpp. That form stages a tile only once, so it
  /// cannot move values of several pieces.
  static constexpr bool is_pipelined(gpu_family family) {
    return value_pieces <= 1 && Tuning::on(family).pipelined.threads != 0;
  }
  /// The longest tile of those passes, if a block may use `shared_bytes` of shared memory.
  static constexpr tile_shape pass_tile(gpu_family family, std::size_t shared_bytes = ~std::size_t{0}) {
    const sort_policy tuned = Tuning::on(family);
    return is_pipelined(family) ? fit_pipelined_tile(tuned.pipelined, item_bytes, shared_bytes) : tuned.pass;
  }

  Order order;
  Keys keys;
  Values values;
  aliasing alias;
  bool wants_keys = true;  ///< if false, the keys' output is only working space, and is absent for short groups

  /// The job for the group that holds `position`. It differs from this job only in a `row_job`.
  [[nodiscard]] WAVESORT_DEVICE const sort_job& at_group(u64 /*position*/) const { return *this; }

  /// The side to which a pass that reads `from` writes. A pass that reads the input writes to `wanted`, unless aliasing
  /// leaves it no choice.
  [[nodiscard]] WAVESORT_HOST_DEVICE side target(side from, side wanted) const {
    if (from != side::input) return other(from);
    if (alias == aliasing::none) return wanted;
    return alias == aliasing::spare ? side::output : side::spare;
  }

  /// The side to which a whole array is copied next on its way to the output. An iterator may alias the output in
  /// another order, so such input may have to go through the spare array.
  [[nodiscard]] WAVESORT_HOST_DEVICE side copy_target(side from) const {
    constexpr bool hidden = has_iterators<Keys> || has_iterators<Values>;
    return hidden && from == side::input ? target(from, side::output) : side::output;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool is_output(side where) const {
    return where == side::output || (where == side::input && alias == aliasing::output);
  }
};

/// The job for rows with padding between them. Positions are counted without the padding, as in the spare array, which
/// has none. For each range, a kernel advances the input and the output by the padding of the earlier rows.
template <class Job>
struct row_job : Job {
  static constexpr bool may_sweep = false;

  double rows_per_item;
  u64 in_padding;
  u64 out_padding;

  [[nodiscard]] WAVESORT_DEVICE row_job at_row(u64 row) const {
    row_job job = *this;
    job.keys.skip(row * in_padding, this->wants_keys ? row * out_padding : 0);
    if constexpr (Job::has_values) job.values.skip(row * in_padding, row * out_padding);
    return job;
  }
  /// Multiplies by the reciprocal, because a 64-bit division takes too many registers. The result is exact, since a
  /// double has far more bits than a position.
  [[nodiscard]] WAVESORT_DEVICE row_job at_group(u64 position) const {
    return at_row(static_cast<u64>((static_cast<double>(position) + 0.5) * rows_per_item));
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
