// Maps a key to its step: a number that never falls as keys rise, and whose digits the partition passes go by.
#pragma once

#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class map_kind : u32 {
  /// Some bits of the code, for keys that are known to agree in all the bits above them.
  bits,
  /// The code, held between `least` and `greatest`, in steps of 2^`shift` from `least`. Keys outside that window join
  /// its first or its last step, which are its edges.
  codes,
  /// The logarithm of that step, as a float has it, for keys that crowd toward `least` as sizes and counts do.
  magnitudes,
  /// A float's value in equal steps. Its own leading bits are an exponent, which parts measurements badly.
  values,
  /// A few listed keys, each with a step to itself, and a step for what lies between each two.
  list,
};

/// The most keys in a `list`, whose steps are one digit.
inline constexpr unsigned most_listed = radix / 2 - 1;

/// The last code of each step of a `list`, as a search tree: node i, from 1 up, has the children 2i and 2i + 1.
template <class Job>
struct list_tree {
  typename Job::wide_code nodes[radix];

  /// The block's `Threads` threads call together.
  template <unsigned Threads>
  WAVESORT_DEVICE void load(const list_tree& from, unsigned depth) {
    WAVESORT_NO_UNROLL
    for (unsigned i = threadIdx.x + 1; i < 1U << depth; i += Threads) nodes[i] = from.nodes[i];
    __syncthreads();
  }
};

/// `codes` and `values` may have a pivot: one key that has a step to itself, which needs no more sorting.
///
///     steps without a pivot   | 0 | 1 |     2     | 3 |
///     with one in step 2      | 0 | 1 | 2 | 3 | 4 | 5 |      3 is the pivot, 2 is what is less, and 4 what is greater
template <class Job>
struct key_map {
  using key = typename Job::key;
  using code = typename Job::wide_code;
  using order_type = decltype(Job::order);
  static constexpr bool of_floats = sizeof(key) >= 4 && std::same_as<decltype(order_type::codec), float_codec<key>>;
  static constexpr unsigned steps_for_pivot = 2;

  code least;
  code greatest;
  code last_step;    ///< without the pivot's
  code below_pivot;  ///< without a pivot, this and `pivot` are all ones
  code pivot;
  code pivot_step;  ///< of a `list`, that of its first key

  float slope;
  float intercept;
  // A NaN stands as the infinity at the end where it belongs.
  u32 nan_keeps;
  u32 nan_sets;
  unsigned shift;
  unsigned step_bits;
  unsigned fraction_bits;  ///< of `magnitudes`, below the exponent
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
    constexpr code none = ~code{0};
    const code last_step = place.width == 0 ? 0 : (last - first) >> place.shift;
    return {first, last, last_step, none, none, 0, 0, 0, 0, 0, place.shift, place.width, 0, kind, 0};
  }

  /// The steps must leave `steps_for_pivot` to spare.
  WAVESORT_DEVICE void set_pivot(const order_type& order, code chosen) {
    pivot = chosen;
    below_pivot = chosen - 1;  // for zero this wraps round, and the pivot takes the first step
    pivot_step = step_of_code(order, chosen);
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool has_pivot() const { return below_pivot != pivot; }
  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned digits() const { return ceil_div(step_bits, radix_bits); }

  [[nodiscard]] WAVESORT_DEVICE unsigned digit_mask(unsigned index) const {
    return kind == map_kind::bits ? low_bits<u32>(lesser(step_bits - index * radix_bits, radix_bits)) : radix - 1;
  }

  /// Whether each step, edges aside, has only one code.
  [[nodiscard]] WAVESORT_DEVICE bool is_exact(const order_type& order) const {
    return kind <= map_kind::codes && shift == order.begin_bit;
  }

  /// The keys of `step` agree in their bits from this one up. It is zero if they are equal.
  [[nodiscard]] WAVESORT_DEVICE unsigned top_of(const order_type& order, code step) const {
    if (kind == map_kind::list) return step % 2 == pivot_step ? 0 : order.end_bit;
    if (has_pivot() && step == pivot_step) return 0;
    const bool at_edge = (least != 0 && step <= (has_pivot() ? steps_for_pivot : 0)) || step >= last_step;
    if (kind == map_kind::values || (has_edges && at_edge)) return order.end_bit;
    if (kind == map_kind::magnitudes) return step >> fraction_bits <= 1 ? 0 : order.end_bit;
    return is_exact(order) ? 0 : shift;
  }

  /// Whether keys may lie outside a window that has no edges for them yet.
  [[nodiscard]] WAVESORT_DEVICE bool may_have_strays() const { return kind == map_kind::codes && has_edges == 0; }

  /// Calls `take(first, steps)` with the steps of each `Count` of the first `rows` keys, shifted down by `below`. Those
  /// of `bits` keep the code's bits above their own. Choosing the kind once for all the keys leaves straight code.
  /// `tree` is null where the map cannot be a `list`.
  template <unsigned Count, unsigned Items, class Tree, class Take>
  WAVESORT_DEVICE void find_steps(const order_type& order, [[maybe_unused]] Tree tree, const key (&keys)[Items],
                                  unsigned rows, unsigned below, Take take) const {
    const auto key_at = [&](unsigned i) -> const key& { return keys[lesser(i, Items - 1)]; };
    code steps[Count]{};
    if (kind == map_kind::bits) {
      for_batches<Items, Count>(rows, [&, down = shift + below](unsigned first) {
        unrolled<Count>([&](unsigned i) { steps[i] = code{order.codec(key_at(first + i))} >> down; });
        take(first, steps);
      });
      return;
    }
    for_batches<Items, Count>(rows, [&](unsigned first) {
      const auto code_at = [&](unsigned i) { return order(key_at(first + i)); };
      if (!std::is_null_pointer_v<Tree> && kind == map_kind::list) {
        unrolled<Count>([&](unsigned i) { steps[i] = code_at(i); });
        // A search takes three registers a key, which a pass with eight keys in hand cannot spare.
        constexpr unsigned part = Count == 8 ? 4 : Count;
        unrolled<Count / part>([&](unsigned i) { search<part>(tree, steps + i * part); });
      } else {
        if (of_floats && kind == map_kind::values) {
          unrolled<Count>([&](unsigned i) { steps[i] = step_by_value(key_at(first + i)); });
        } else {
          unrolled<Count>([&](unsigned i) { steps[i] = step_by_code(code_at(i)); });
        }
        if (!of_floats && kind == map_kind::magnitudes)
          unrolled<Count>([&](unsigned i) { steps[i] = logarithm(steps[i]); });
        if (has_pivot()) unrolled<Count>([&](unsigned i) { steps[i] += steps_past_pivot(code_at(i)); });
        unrolled<Count>([&](unsigned i) { steps[i] >>= below; });
      }
      take(first, steps);
    });
  }

  /// For the odd key, and not for a `list`. It has no branch, so the loads of a search can overlap.
  [[nodiscard]] WAVESORT_DEVICE code step_of_code(const order_type& order, code coded) const {
    code step = step_by_code(coded);
    if constexpr (of_floats) {
      const code by_value = step_by_value(key_of_code(order, coded));
      step = kind == map_kind::values ? by_value : step;
    } else {
      step = kind == map_kind::magnitudes ? logarithm(step) : step;
    }
    return step + steps_past_pivot(coded);
  }

  /// Numbers with up to one bit more than the fraction stay as they are.
  [[nodiscard]] WAVESORT_DEVICE code logarithm(code x) const {
    const unsigned exponent = bit_length(x >> fraction_bits >> 1);
    return (exponent << fraction_bits) + static_cast<u32>(x >> exponent);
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
  /// Replaces `codes` by their steps.
  template <unsigned Count>
  WAVESORT_DEVICE void search(const list_tree<Job>* tree, code* codes) const {
    constexpr unsigned node_bytes = sizeof(code);
    unsigned offsets[Count]{};  // of each key's node
    unrolled<Count>([&](unsigned i) { offsets[i] = node_bytes; });
    WAVESORT_NO_UNROLL
    for (unsigned depth = 0; depth < step_bits; ++depth) {
      unrolled<Count>([&](unsigned i) {
        const code node = *reinterpret_cast<const code*>(reinterpret_cast<const std::byte*>(tree->nodes) + offsets[i]);
        offsets[i] += offsets[i] + (codes[i] > node ? node_bytes : 0);
      });
    }
    unrolled<Count>([&](unsigned i) { codes[i] = offsets[i] / node_bytes - (1U << step_bits); });
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned steps_past_pivot(code coded) const {
    return (coded > below_pivot ? 1U : 0U) + (coded > pivot ? 1U : 0U);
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
