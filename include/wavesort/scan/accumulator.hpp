// The type in which a scan sums, and how numbers enter and leave it.
#pragma once

#include <wavesort/core/functional.hpp>
#include <wavesort/core/key_traits.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class T>
concept number = built_in_key<T> || std::floating_point<T>;

/// The built-in type that holds every `T`. Only it converts to and from the others on every platform.
template <class T>
using built_in = std::conditional_t<float_key<T> && sizeof(T) <= 2, float, T>;

/// `static_cast`, also between numbers for which a compiler has none.
template <class To, class From>
WAVESORT_HOST_DEVICE To converted(const From& from) {
  if constexpr (std::same_as<To, From> || !number<To> || !number<From>) {
    return static_cast<To>(from);
  } else if constexpr (integer_key<From> && sizeof(From) > sizeof(u64) && !integer_key<To>) {
    // Older hipcc cannot convert 128 bits. The lowest bit stands for all that were dropped, so this rounds only once.
    u128 magnitude = from > 0 ? static_cast<u128>(from) : 0 - static_cast<u128>(from);
    built_in<To> scale = from > 0 || from == 0 ? 1 : -1;
    for (; magnitude >> 64 != 0; scale *= 256) magnitude = magnitude >> 8 | (magnitude % 256 != 0 ? 1U : 0U);
    return static_cast<To>(scale * static_cast<built_in<To>>(static_cast<u64>(magnitude)));
  } else {
    return static_cast<To>(static_cast<built_in<To>>(static_cast<built_in<From>>(from)));
  }
}

/// A write-only output names no type, but braces show which numbers it takes without narrowing them.
template <class Output, class T>
concept takes_whole = !number<element_of<Output>> && requires(Output out, T sum) { out[0] = {sum}; };

/// A float with more digits than the integer `T`, as far as there is one.
template <class T>
using float_for = std::conditional_t<integer_key<T>, std::conditional_t<sizeof(T) <= 2, float, double>, built_in<T>>;

/// The type of `init`, widened where it would narrow the items, as a plain 0 would.
template <class Init, class Item>
constexpr auto operand_type() {
  if constexpr (!number<Init> || !number<Item> || std::same_as<Init, Item>) {
    return std::type_identity<Init>{};
  } else if constexpr (integer_key<Init> && float_key<Item>) {
    return std::type_identity<Item>{};
  } else {
    return std::common_type<built_in<Init>, built_in<Item>>{};
  }
}

/// Where adding numbers loses nothing that the output could show.
template <class Operand, class Init, class Item, class Output>
constexpr auto sum_type() {
  using out = element_of<Output>;
  if constexpr (!integer_key<Operand>) {
    using for_output =
        std::conditional_t<number<out>, float_for<out>, std::conditional_t<takes_whole<Output, double>, double, float>>;
    return std::common_type<built_in<Operand>, float_for<Item>, for_output>{};
  } else if constexpr (std::same_as<Operand, bool> && std::same_as<out, bool>) {
    return std::type_identity<bool>{};
  } else if constexpr (integer_key<out> && !std::same_as<out, bool>) {
    // Sums modulo the output's range are right whenever they fit it, whatever the signs, and cannot overflow.
    return std::type_identity<unsigned_of_size<sizeof(out)>>{};
  } else if constexpr (number<out>) {
    return std::conditional<(sizeof(Operand) < 8), i64, std::conditional_t<sizeof(Operand) == 8, i128, Operand>>{};
  } else if constexpr (takes_whole<Output, i64> || takes_whole<Output, u64> || takes_whole<Output, double>) {
    return std::common_type<Operand, std::conditional_t<std::is_signed_v<Init> || std::is_signed_v<Item>, i64, u64>>{};
  } else {
    return std::common_type<Operand, int>{};
  }
}

/// The operator's `Result`, unless that is only a narrower number than its operands or cannot be made from one.
template <class Operand, class Result>
using wider_of = std::conditional_t<number<Operand> && number<Result>
                                        ? std::same_as<Result, bool> || (sizeof(Result) < sizeof(Operand) &&
                                                                         (integer_key<Result> || !integer_key<Operand>))
                                        : !std::is_convertible_v<Operand, Result> || !plain_data<Result>,
                                    Operand, Result>;

template <class Init, class Item, class Output, class Op>
constexpr auto accumulator_type() {
  using operand = typename decltype(operand_type<Init, Item>())::type;
  if constexpr (std::same_as<Op, plus<>> && number<Init> && number<Item>) {
    return sum_type<operand, Init, Item, Output>();
  } else if constexpr (hides_result_type<Op>) {
    using out = element_of<Output>;
    constexpr bool alike = number<out> && number<operand> && integer_key<out> == integer_key<operand>;
    using result = std::conditional_t<alike, out, operand>;
    return std::conditional<(sizeof(result) > sizeof(operand)), result, operand>{};
  } else {
    using result = decltype(std::declval<Op&>()(std::declval<const operand&>(), std::declval<const operand&>()));
    return std::type_identity<wider_of<operand, std::remove_cvref_t<result>>>{};
  }
}

/// An inclusive scan has no `Init`. Where the host cannot ask an operator for its result, a wider output stands for it.
template <class Input, class Output, class Op, class Init = element_of<Input>>
using accumulator = typename decltype(accumulator_type<Init, element_of<Input>, Output, Op>())::type;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
