// Chooses the accumulator type of a scan or a reduction, and converts numbers to and from it.
#pragma once

#include <wavesort/core/functional.hpp>
#include <wavesort/core/key_traits.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class T>
concept number = built_in_key<T> || std::floating_point<T>;

/// A built-in type that can hold every `T`. Half-precision and 8-bit floats convert to and from other types through
/// `float`, since only that works on every platform.
template <class T>
using built_in = std::conditional_t<float_key<T> && sizeof(T) <= 2, float, T>;

/// A `static_cast` that also works between number types for which a compiler has no conversion.
template <class To, class From>
WAVESORT_HOST_DEVICE To converted(const From& from) {
  if constexpr (std::same_as<To, From> || !number<To> || !number<From>) {
    return static_cast<To>(from);
  } else if constexpr (integer_key<From> && sizeof(From) > sizeof(u64) && !integer_key<To>) {
    // Older hipcc cannot convert a 128-bit integer to a float. The lowest bit is a sticky bit for all the bits that are
    // dropped, so the result is rounded only once.
    u128 magnitude = from > 0 ? static_cast<u128>(from) : 0 - static_cast<u128>(from);
    built_in<To> scale = from > 0 || from == 0 ? 1 : -1;
    for (; magnitude >> 64 != 0; scale *= 256) magnitude = magnitude >> 8 | (magnitude % 256 != 0 ? 1U : 0U);
    return static_cast<To>(scale * static_cast<built_in<To>>(static_cast<u64>(magnitude)));
  } else {
    return static_cast<To>(static_cast<built_in<To>>(static_cast<built_in<From>>(from)));
  }
}

/// A write-only output has no value type. Assigning from braces shows whether it accepts a `T` without narrowing.
template <class Output, class T>
concept accepts_unnarrowed = !number<element_of<Output>> && requires(Output out, T sum) { out[0] = {sum}; };

/// For an integer `T`, a float with more digits than `T` has, or failing that a `double`. Otherwise `built_in<T>`.
template <class T>
using float_for = std::conditional_t<integer_key<T>, std::conditional_t<sizeof(T) <= 2, float, double>, built_in<T>>;

/// The type of `init`, widened if converting the items to it would narrow them, as it could for a plain 0.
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

/// The accumulator for adding numbers. It is wide enough to lose nothing that the output could represent.
template <class Operand, class Init, class Item, class Output>
constexpr auto sum_type() {
  using out = element_of<Output>;
  if constexpr (!integer_key<Operand>) {
    using for_output = std::conditional_t<number<out>, float_for<out>,
                                          std::conditional_t<accepts_unnarrowed<Output, double>, double, float>>;
    return std::common_type<built_in<Operand>, float_for<Item>, for_output>{};
  } else if constexpr (std::same_as<Operand, bool> && std::same_as<out, bool>) {
    return std::type_identity<bool>{};
  } else if constexpr (integer_key<out> && !std::same_as<out, bool>) {
    // Unsigned sums wrap without undefined behaviour. They are correct whenever the result fits the output, whatever
    // the signs of the items.
    return std::type_identity<unsigned_of_size<sizeof(out)>>{};
  } else if constexpr (number<out>) {
    return std::conditional<(sizeof(Operand) < 8), i64, std::conditional_t<sizeof(Operand) == 8, i128, Operand>>{};
  } else if constexpr (accepts_unnarrowed<Output, i64> || accepts_unnarrowed<Output, u64> ||
                       accepts_unnarrowed<Output, double>) {
    return std::common_type<Operand, std::conditional_t<std::is_signed_v<Init> || std::is_signed_v<Item>, i64, u64>>{};
  } else {
    return std::common_type<Operand, int>{};
  }
}

/// The operator's `Result`. It is `Operand` instead if `Result` is a narrower number, or cannot be made from an
/// `Operand` and moved as bits.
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

/// An inclusive scan has no `Init`, so that defaults to the item type. If the host cannot deduce the operator's result
/// type, the output's type is used in its place where that is wider than the operands.
template <class Input, class Output, class Op, class Init = element_of<Input>>
using accumulator = typename decltype(accumulator_type<Init, element_of<Input>, Output, Op>())::type;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
