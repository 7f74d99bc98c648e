// A *map* gives each key a bucket index: an integer that never decreases as keys increase. The partition passes sort by
// the digits of that index, and not of the code, because real keys seldom spread evenly over their leading bits.
//
// A map is *exact* if each bucket holds a single code. A map's *window* is the range of codes that it divides into
// buckets. A key outside the window is a *stray*, and goes to the first or the last bucket, which are then called
// *edges*.
#pragma once

#include <wavesort/block/static_memory.hpp>
#include <wavesort/core/layout.hpp>
#include <wavesort/radix/plan/splitters.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class map_kind : u32 {
  /// Some bits of the code, for keys that are known to agree in all the bits above them.
  bits,
  /// The code, clamped to the window [`least`, `greatest`], in buckets of 2^`shift` codes from `least` on.
  codes,
  /// A float's value, in buckets of equal width. Its leading bits are an exponent, which separates measured data badly.
  values,
  /// The bucket in a `splitter_tree` of `bucket_bits` levels.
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
  code last_bucket;
  float slope;
  float intercept;
  // A NaN is mapped as the infinity at the end where it belongs, whose bits are (high word & nan_keeps) | nan_sets.
  u32 nan_keeps;
  u32 nan_sets;
  unsigned shift;
  unsigned bucket_bits;
  map_kind kind;
  u32 has_edges;

  /// A map by the bits of `field`. With it, `bucket_of_code` assumes that the bits above `field` are zero.
  static WAVESORT_DEVICE key_map of_bits(digit_field field) { return of_prefix(0, field, map_kind::bits); }

  /// The window of the codes that share the bits above `field` with `member`.
  static WAVESORT_DEVICE key_map of_prefix(code member, digit_field field, map_kind kind) {
    const code free = low_bits<code>(field.shift + field.width);
    return of_window(member & ~free, member | free, field, kind);
  }

  /// `first` is a multiple of the bucket width, so the keys of any bucket but an edge share their bits from `shift` up.
  static WAVESORT_DEVICE key_map of_window(code first, code last, digit_field field, map_kind kind) {
    const code last_bucket = field.width == 0 ? 0 : (last - first) >> field.shift;
    return {first, last, last_bucket, 0, 0, 0, 0, field.shift, field.width, kind, 0};
  }

  static WAVESORT_DEVICE key_map of_splitters(unsigned depth) {
    return of_window(0, 0, {0, depth}, map_kind::splitters);
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned digits() const { return ceil_div(bucket_bits, radix_bits); }

  [[nodiscard]] WAVESORT_DEVICE unsigned digit_mask(unsigned index) const {
    return kind == map_kind::bits ? low_bits<u32>(lesser(bucket_bits - index * radix_bits, radix_bits)) : radix - 1;
  }

  /// Whether each bucket, apart from the edges, holds only one code.
  [[nodiscard]] WAVESORT_DEVICE bool is_exact(const order_type& order) const {
    return kind <= map_kind::codes && shift == order.begin_bit;
  }

  /// The bit from which upward all the keys of a bucket agree, or zero if they are equal. Not for a map of splitters.
  [[nodiscard]] WAVESORT_DEVICE unsigned top_of(const order_type& order, code bucket_index) const {
    const bool at_edge = (least != 0 && bucket_index == 0) || bucket_index >= last_bucket;
    if (kind == map_kind::values || (has_edges && at_edge)) return order.end_bit;
    return is_exact(order) ? 0 : shift;
  }

  /// The same for any map of one digit, including one of splitters. `splitters` are the nodes of its tree. All the keys
  /// of the range are known to agree from bit `top` up.
  [[nodiscard]] WAVESORT_DEVICE unsigned top_of(const order_type& order, unsigned digit, code* splitters,
                                                unsigned top) const {
    if (kind != map_kind::splitters) return top_of(order, digit);
    return splitter_tree<Job>{splitters, bucket_bits}.holds_equal_keys(order, digit) ? 0 : top;
  }

  /// Whether keys may lie outside a window that has no edges for them yet.
  [[nodiscard]] WAVESORT_DEVICE bool may_have_strays() const { return kind == map_kind::codes && has_edges == 0; }

  /// Maps the first `rows` keys, or all of them if `rows` is `whole_tile`, in batches of `Count`. It calls `take(first,
  /// buckets)` with each batch's bucket indices, shifted right by `below`. With a `bits` map, the code's higher bits
  /// are not masked off. The kind of map is tested once for many keys, which leaves straight-line code. `tree` points
  /// to the splitters in shared memory, and is `nullptr` if the map cannot have any.
  template <unsigned Count, unsigned Items, class Tree, class Rows, class Take>
  WAVESORT_DEVICE void find_buckets(const order_type& order, [[maybe_unused]] Tree tree, const key (&keys)[Items],
                                    Rows rows, unsigned below, Take take) const {
    const auto key_at = [&](unsigned i) -> const key& { return keys[lesser(i, Items - 1)]; };
    code buckets[Count]{};
    if (kind == map_kind::bits) {
      const auto by_bits = [&, down = shift + below](const auto& codec) {
        for_each_batch<Items, Count>(rows, [&](unsigned first) {
          unrolled<Count>([&](unsigned i) { buckets[i] = code{codec(key_at(first + i))} >> down; });
          take(first, buckets);
        });
      };
      // With `nan_order::by_bits`, a constant threshold lets the compiler drop half of a float's codec. On AMD the
      // second copy of the loop would spill.
      if constexpr (of_floats && std::same_as<Rows, whole_tile> && !built_for_amd) {
        if (order.codec.nan_threshold == ~key{0}) return by_bits(float_codec<key>{order.codec.flip, ~key{0}, 0});
      }
      by_bits(order.codec);
      return;
    }
    for_each_batch<Items, Count>(rows, [&](unsigned first) {
      const auto code_at = [&](unsigned i) { return order(key_at(first + i)); };
      // Only a sweep has the other two kinds of map.
      if (!std::is_null_pointer_v<Tree> && (!Job::may_sweep || kind == map_kind::splitters)) {
        unrolled<Count>([&](unsigned i) { buckets[i] = code_at(i); });
        // A search takes three registers per key, which a pass cannot spare for eight keys at once.
        constexpr unsigned part = Count == 8 && !std::same_as<Rows, whole_tile> ? 4 : Count;
        unrolled<Count / part>(
            [&](unsigned i) { splitter_tree<Job>{tree, bucket_bits}.template classify<part>(buckets + i * part); });
      } else {
        if (of_floats && kind == map_kind::values) {
          unrolled<Count>([&](unsigned i) { buckets[i] = bucket_by_value(key_at(first + i)); });
        } else {
          unrolled<Count>([&](unsigned i) { buckets[i] = bucket_by_code(code_at(i)); });
        }
        unrolled<Count>([&](unsigned i) { buckets[i] >>= below; });
      }
      take(first, buckets);
    });
  }

  /// Maps a single key, by any map but one of splitters. It has no branch, so the loads of a search can overlap.
  [[nodiscard]] WAVESORT_DEVICE code bucket_of_code(const order_type& order, code coded) const {
    code bucket_index = bucket_by_code(coded);
    if constexpr (of_floats) {
      const code by_value = bucket_by_value(key_of_code(order, coded));
      bucket_index = kind == map_kind::values ? by_value : bucket_index;
    }
    return bucket_index;
  }

  /// The value of a float's or a double's bits. Rounding a double to a float never reverses the order of two keys.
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

  [[nodiscard]] WAVESORT_DEVICE code bucket_by_code(code coded) const {
    return (lesser(larger(coded, least), greatest) - least) >> shift;
  }

  [[nodiscard]] WAVESORT_DEVICE code bucket_by_value([[maybe_unused]] const key& bits) const {
    if constexpr (of_floats) {
      constexpr auto infinity = static_cast<code>(sizeof(code) == 4 ? infinity_bits<float> : infinity_bits<double>);
      const auto high = static_cast<u32>(bits >> (bits_in<code> - 32));
      const bool is_nan = (bits | top_bit<code>) > (infinity | top_bit<code>);
      const u32 value = is_nan ? (high & nan_keeps) | nan_sets : copy_bits<u32>(value_of(bits));
      // The explicit fmaf makes every kernel round alike. Adding 2^23 leaves an integer in the mantissa.
      const float unit = __saturatef(fmaf(copy_bits<float>(value), slope, intercept));
      const float bucket_index = fmaf(unit, static_cast<float>(static_cast<u32>(last_bucket)), 0x1p23F);
      return copy_bits<u32>(bucket_index) - copy_bits<u32>(0x1p23F);
    } else {
      return 0;
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
