// Binary searches of sorted keys: `lower_bound`, `upper_bound` and `key_offsets`, as operations for call/call.hpp. Each
// thread makes one search. A *needle* is a key that is searched for.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/call/key_checks.hpp>
#include <wavesort/core/key_order.hpp>
#include <wavesort/groups/each_position.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Counts the keys of a group before the first for which `is_past` holds. When the keys are in cache, arithmetic limits
/// the speed of a search, so it uses 32-bit indices where it can.
template <class Keys, class Span, class Predicate>
WAVESORT_DEVICE u64 keys_before(Keys& keys, const Span& group, Predicate is_past) {
  const auto holds = [&](u64 i) { return is_past(static_cast<element_of<Keys>>(keys[in_position(group, i)])); };
  if (group.length > ~u32{0}) return first_where<2>(u64{0}, group.length, holds);
  return first_where<2>(u32{0}, static_cast<u32>(group.length), holds);
}

template <class Order, class Keys, class Needles, class Positions>
struct find_needle {
  using key = element_of<Keys>;

  Order order;
  mutable Keys keys;
  mutable Needles needles;
  mutable Positions positions;
  u64 width;
  bool is_upper;

  WAVESORT_DEVICE void operator()(const auto& group, u64 index) const {
    using code = typename Order::code;
    const std::ptrdiff_t at = dense_position(group, width, index);
    const auto code_of = [&](const key& probed) { return order(copy_bits<bits_of<key>>(probed)); };
    const code needle = code_of(static_cast<key>(needles[at]));
    // The lower bound of a code is the upper bound of that code minus one.
    const auto last = static_cast<code>(is_upper ? needle : needle - 1);
    const u64 position = !is_upper && needle == 0
                             ? 0
                             : keys_before(keys, group, [&](const key& probed) { return code_of(probed) > last; });
    positions[at] = static_cast<element_of<Positions>>(position);
  }
};

/// `lower_bound` and `upper_bound`, with `width` needles per group. Serves as both the arrays and the operation.
template <class Keys, class Needles, class Positions>
struct bound_search {
  array_argument<Keys> keys;
  array_argument<Needles> needles;
  array_argument<Positions> positions;
  u64 width;
  radix_order order;
  bool is_upper;

  template <class... Arguments>
  static constexpr bool accepts() {
    constexpr bool alike = std::same_as<element_of<Keys>, element_of<Needles>>;
    static_assert(alike, "wavesort: the needles must have the type of the keys");
    return alike && types_are_sortable<in_out<Keys, element_of<Keys>*>, keys_only>();
  }

  [[nodiscard]] hipError_t check(const auto& groups, const auto& /*self*/) const {
    hipError_t error = check_counts({{"m", width}});
    if (error == hipSuccess) error = check_dense_output(groups, width);
    if (error == hipSuccess) error = check_order(order, key_bits<element_of<Keys>>);
    return error != hipSuccess ? error : groups.check_indices();
  }

  [[nodiscard]] bool is_empty(const auto& groups) const { return groups.max_groups() * width == 0; }

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    const footprint dense{groups.max_groups() * width};
    return {keys.use(groups.read()), needles.use(dense), positions.use(dense, access::write)};
  }

  [[nodiscard]] auto plan(scratch_layout& /*layout*/, const auto& groups, const auto& /*self*/) const {
    auto key_order = make_key_order<element_of<Keys>>(order);
    const find_needle<decltype(key_order), Keys, Needles, Positions> find{key_order,       keys.items, needles.items,
                                                                          positions.items, width,      is_upper};
    return [=](auto& gpu) { detail::for_each_position(gpu, "search", groups, {find.width, {}}, find); };
  }
};

template <config /*Config*/, class Groups, indexable Keys, indexable Needles, offset_range Positions>
[[nodiscard]] static hipError_t search_bounds(const call_context& how, radix_order order, bool is_upper, Keys sorted,
                                              const Groups& groups, Needles needles, Positions positions, any_count m) {
  const auto found = output_argument("positions", positions);
  const bound_search<input_range<Keys>, input_range<Needles>, decltype(found.items)> search{
      input_argument("sorted", sorted), input_argument("needles", needles), found, m.value, order, is_upper};
  return detail::call(how, search, indexed_by<element_of<Positions>>(groups, true), search);
}

/// A visitor that finds the position of the first key whose bit range is at least `number`.
template <class Keys, class Offsets>
struct find_key_offset {
  using key = element_of<Keys>;
  using bits = unsigned_of_size<sizeof(key)>;

  mutable Keys keys;
  mutable Offsets offsets;
  unsigned shift;
  bits mask;
  bits sign;  ///< the sign bit if the bit range includes it, or else zero. A negative key is below every number

  WAVESORT_DEVICE void operator()(const group_span& group, u64 number) const {
    const u64 position = keys_before(keys, group, [&](key probed) {
      const auto key_value = static_cast<bits>(probed);
      return (key_value & sign) == 0 && static_cast<bits>(key_value >> shift & mask) >= number;
    });
    offsets[static_cast<std::ptrdiff_t>(number)] = static_cast<element_of<Offsets>>(position);
  }
};

/// `key_offsets`, which searches for each integer from 0 to `numbers`. Serves as both the arrays and the operation.
template <class Keys, class Offsets>
struct offset_search {
  using key = element_of<Keys>;

  array_argument<Keys> keys;
  array_argument<Offsets> offsets;
  u64 numbers;
  radix_order order;

  template <class... Arguments>
  static constexpr bool accepts() {
    static_assert(integer_key<key>, "wavesort: key_offsets takes integer keys");
    return integer_key<key>;
  }

  [[nodiscard]] hipError_t check(const whole_array& array, const auto& /*self*/) const {
    if (order.descending) return fail(hipErrorInvalidValue, "descending is set, but key_offsets takes ascending keys");
    hipError_t error = check_counts({{"m", numbers}});
    if (error == hipSuccess) error = check_order(order, bits_in<key>);
    return error != hipSuccess ? error : array.check_indices();
  }

  static bool is_empty(const whole_array& /*array*/) { return false; }

  [[nodiscard]] memory_uses uses(const whole_array& array) const {
    return {keys.use(array.read()), offsets.use({numbers + 1}, access::write)};
  }

  [[nodiscard]] auto plan(scratch_layout& /*layout*/, const whole_array& array, const auto& /*self*/) const {
    using bits = unsigned_of_size<sizeof(key)>;
    const auto range = make_key_order<key>(order);
    const find_key_offset<Keys, Offsets> find{keys.items, offsets.items, range.begin_bit,
                                              low_bits<bits>(range.end_bit - range.begin_bit),
                                              static_cast<bits>(range.codec.flip & range.in_range)};
    return [=, width = numbers + 1](auto& gpu) { detail::for_each_position(gpu, "search", array, {width, {}}, find); };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
