// Maps a key to its step: a number that never falls as keys rise, and whose digits the partition passes go by.
#pragma once

#include <wavesort/core/layout.hpp>
#include <wavesort/radix/plan/splitters.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class map_kind : u32 {
  /// Some bits of the code, for keys that are known to agree in all the bits above them.
  bits,
  /// The code, held between `least` and `greatest`, in steps of 2^`shift` from `least`. Keys outside that window join
  /// its first or its last step, which are its edges.
  codes,
  /// A float's value in equal steps. Its own leading bits are an exponent, which parts measurements badly.
  values,
  /// The bucket that a `splitter_tree` of `step_bits` levels gives it.
  splitters,
};

template <class Job>
struct key_map {
  using key = typename Job::key;
  using code = typename Job::wide_code;
  using order_type = decltype(Job::order);
  static constexpr bool of_floats = sizeof(key) >= 4 && std::same_as<decltype(order_type::codec), float_codec<key>>;

  code least;
  code greatest;
  code last_step;
  float slope;
  float intercept;
  // A NaN stands as the infinity at the end where it belongs.
  u32 nan_keeps;
  u32 nan_sets;
  unsigned shift;
  unsigned step_bits;
  map_kind kind;
  u32 has_edges;

  /// `step_of_code` takes the bits above `place` to be zero.
  static WAVESORT_DEVICE key_map of_bits(digit_place place) { return of_prefix(0, place, map_kind::bits); }

  /// The window of the codes that share the bits above `place` with `member`.
  static WAVESORT_DEVICE key_map of_prefix(code member, digit_place place, map_kind kind) {
    const code free = low_bits<code>(place.shift + place.width);
    return of_window(member & ~free, member | free, place, kind);
  }

  /// `first` is a multiple of a step, so that the keys of any step but an edge share their bits from `shift` up.
  static WAVESORT_DEVICE key_map of_window(code first, code last, digit_place place, map_kind kind) {
    const code last_step = place.width == 0 ? 0 : (last - first) >> place.shift;
    return {first, last, last_step, 0, 0, 0, 0, place.shift, place.width, kind, 0};
  }

  static WAVESORT_DEVICE key_map of_splitters(unsigned depth) {
    return of_window(0, 0, {0, depth}, map_kind::splitters);
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned digits() const { return ceil_div(step_bits, radix_bits); }

  [[nodiscard]] WAVESORT_DEVICE unsigned digit_mask(unsigned index) const {
    return kind == map_kind::bits ? low_bits<u32>(lesser(step_bits - index * radix_bits, radix_bits)) : radix - 1;
  }

  /// Whether each step, edges aside, has only one code.
  [[nodiscard]] WAVESORT_DEVICE bool is_exact(const order_type& order) const {
    return kind <= map_kind::codes && shift == order.begin_bit;
  }

  /// The keys of `step` agree in their bits from this one up. It is zero if they are equal. Not for `splitters`.
  [[nodiscard]] WAVESORT_DEVICE unsigned top_of(const order_type& order, code step) const {
    const bool at_edge = (least != 0 && step == 0) || step >= last_step;
    if (kind == map_kind::values || (has_edges && at_edge)) return order.end_bit;
    return is_exact(order) ? 0 : shift;
  }

  /// The same for any map of one digit. `splitters` are the nodes of its tree, and all the keys agree from `top` up.
  [[nodiscard]] WAVESORT_DEVICE unsigned top_of(const order_type& order, unsigned digit, code* splitters,
                                                unsigned top) const {
    if (kind != map_kind::splitters) return top_of(order, digit);
    return splitter_tree<Job>{splitters, step_bits}.holds_equal_keys(order, digit) ? 0 : top;
  }

  /// Whether keys may lie outside a window that has no edges for them yet.
  [[nodiscard]] WAVESORT_DEVICE bool may_have_strays() const { return kind == map_kind::codes && has_edges == 0; }

  /// Calls `take(first, steps)` with the steps of each `Count` of the first `rows` keys, or of the `whole_tile`,
  /// shifted down by `below`. Those of `bits` keep the code's bits above their own. Choosing the kind once for all the
  /// keys leaves straight code. `tree` points to the splitters in shared memory, and is `nullptr` where the map cannot
  /// have any.
  template <unsigned Count, unsigned Items, class Tree, class Rows, class Take>
  WAVESORT_DEVICE void find_steps(const order_type& order, [[maybe_unused]] Tree tree, const key (&keys)[Items],
                                  Rows rows, unsigned below, Take take) const {
    const auto key_at = [&](unsigned i) -> const key& { return keys[lesser(i, Items - 1)]; };
    code steps[Count]{};
    if (kind == map_kind::bits) {
      for_each_batch<Items, Count>(rows, [&, down = shift + below](unsigned first) {
        unrolled<Count>([&](unsigned i) { steps[i] = code{order.codec(key_at(first + i))} >> down; });
        take(first, steps);
      });
      return;
    }
    for_each_batch<Items, Count>(rows, [&](unsigned first) {
      const auto code_at = [&](unsigned i) { return order(key_at(first + i)); };
      if (!std::is_null_pointer_v<Tree> && kind == map_kind::splitters) {
        unrolled<Count>([&](unsigned i) { steps[i] = code_at(i); });
        // A search takes three registers a key, which a pass with eight keys in hand cannot spare.
        constexpr unsigned part = Count == 8 && !std::same_as<Rows, whole_tile> ? 4 : Count;
        unrolled<Count / part>(
            [&](unsigned i) { splitter_tree<Job>{tree, step_bits}.template classify<part>(steps + i * part); });
      } else {
        if (of_floats && kind == map_kind::values) {
          unrolled<Count>([&](unsigned i) { steps[i] = step_by_value(key_at(first + i)); });
        } else {
          unrolled<Count>([&](unsigned i) { steps[i] = step_by_code(code_at(i)); });
        }
        unrolled<Count>([&](unsigned i) { steps[i] >>= below; });
      }
      take(first, steps);
    });
  }

  /// Maps a single key, but not by `splitters`. It has no branch, so the loads of a search can overlap.
  [[nodiscard]] WAVESORT_DEVICE code step_of_code(const order_type& order, code coded) const {
    code step = step_by_code(coded);
    if constexpr (of_floats) {
      const code by_value = step_by_value(key_of_code(order, coded));
      step = kind == map_kind::values ? by_value : step;
    }
    return step;
  }

  /// Of a float. Rounding a double keeps its order.
  static WAVESORT_DEVICE float value_of(code bits) {
    return static_cast<float>(copy_bits<std::conditional_t<sizeof(code) == 8, double, float>>(bits));
  }

  static WAVESORT_DEVICE code key_of_code(const order_type& order, code coded) {
    const code ascending = coded ^ order.codec.flip;
    return ascending >= top_bit<code> ? ascending ^ top_bit<code> : ~ascending;
  }

 private:
  template <unsigned Items, unsigned Count, class Rows, class Body>
  static WAVESORT_DEVICE void for_each_batch([[maybe_unused]] Rows rows, Body body) {
    if constexpr (std::same_as<Rows, whole_tile>) {
      unrolled<Items / Count>([&](unsigned batch) { body(batch * Count); });
    } else {
      for_batches<Items, Count>(rows, body);
    }
  }

  [[nodiscard]] WAVESORT_DEVICE code step_by_code(code coded) const {
    return (lesser(larger(coded, least), greatest) - least) >> shift;
  }

  [[nodiscard]] WAVESORT_DEVICE code step_by_value([[maybe_unused]] const key& bits) const {
    if constexpr (of_floats) {
      constexpr auto infinity = static_cast<code>(sizeof(code) == 4 ? infinity_bits<float> : infinity_bits<double>);
      const auto high = static_cast<u32>(bits >> (bits_in<code> - 32));
      const bool is_nan = (bits | top_bit<code>) > (infinity | top_bit<code>);
      const u32 value = is_nan ? (high & nan_keeps) | nan_sets : copy_bits<u32>(value_of(bits));
      // Fused by name, so that every kernel rounds alike. Adding 2^23 leaves an integer in the fraction's bits.
      const float unit = __saturatef(fmaf(copy_bits<float>(value), slope, intercept));
      const float step = fmaf(unit, static_cast<float>(static_cast<u32>(last_step)), 0x1p23F);
      return copy_bits<u32>(step) - copy_bits<u32>(0x1p23F);
    } else {
      return 0;
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
