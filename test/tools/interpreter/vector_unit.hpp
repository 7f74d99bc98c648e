// How a vector instruction reads its sources and writes its result. A handler computes all 64 lanes, which the host's
// compiler turns into its own vector code, and then writes those that are active.
#pragma once

#include <utility>

#include "arithmetic.hpp"

namespace wavesort::interpreter {

template <class Word>
struct alignas(64) lane_array : std::array<Word, most_lanes> {};

/// Operand `index` in every lane, after any exchange, choice of part and change of sign. `scalar` is its value if it is
/// no vector register, and `sign` its type's top bit. The result may lie in `room`.
const u32* fetch(const wave& self, const instruction& inst, unsigned index, bool exchanged, u64 scalar, u32 sign,
                 lane_array<u32>& room);
const u64* fetch(const wave& self, const instruction& inst, unsigned index, bool exchanged, u64 scalar, u64 sign,
                 lane_array<u64>& room);

/// Writes the active lanes of the destination, and may change `result`.
void put(wave& self, const instruction& inst, lane_array<u32>& result, bool is_half = false);
void put(wave& self, const instruction& inst, lane_array<u64>& result, bool is_half = false);

/// Copies the `lanes` of `from`.
void blend(u32* to, const u32* from, u64 lanes);

/// Between a bit a lane and words that are 0 or 1.
u64 mask_of(const lane_array<u32>& flags);
lane_array<u32> flags_of(u64 mask);

template <class T>
class source {
 public:
  /// Only an instruction's first source is `exchanged` between lanes.
  source(const wave& self, const instruction& inst, unsigned index, bool exchanged = false)
      : lanes_(fetch(self, inst, index, exchanged,
                     inst.operands[index].kind == operand_kind::vector ? 0 : self.bits<T>(inst.operands[index]),
                     bits_for<T>{1} << (8 * sizeof(T) - 1), room_)) {}
  source(const source&) = delete;
  source& operator=(const source&) = delete;

  T operator[](unsigned lane) const { return value_of<T>(lanes_[lane]); }
  [[nodiscard]] const bits_for<T>* words() const { return lanes_; }

 private:
  lane_array<bits_for<T>> room_;
  const bits_for<T>* lanes_;
};

/// `clamp` holds a float between zero and one, and makes a NaN zero.
template <floating T>
T saturated(T value) {
  return value > 0 ? std::min<T>(value, 1) : 0;
}

/// Writes `value_at(lane)` to the destination. A `bool` goes to a mask.
template <class ValueAt>
void put_each(wave& self, const instruction& inst, ValueAt value_at) {
  using result_type = decltype(value_at(0U));
  lane_array<bits_for<result_type>> result;
  for (unsigned lane = 0; lane < most_lanes; ++lane) result[lane] = bits_of(value_at(lane));
  if constexpr (floating<result_type>) {
    for (unsigned lane = 0; lane < most_lanes && inst.clamp; ++lane) {
      result[lane] = bits_of(saturated(value_of<result_type>(result[lane])));
    }
  }
  if constexpr (std::same_as<result_type, bool>) {
    self.set(inst.operands[0], mask_of(result) & self.exec());
  } else {
    put(self, inst, result, sizeof(result_type) == 2);
  }
}

template <class Function, class Result, class... Sources>
handler vector_handler(Result (Function::* /*call*/)(Sources...) const) {
  return [](wave& self, const instruction& inst) {
    [&]<unsigned... Index>(std::integer_sequence<unsigned, Index...>) {
      [&](const source<Sources>&... sources) {
        put_each(self, inst, [&](unsigned lane) { return Function{}(sources[lane]...); });
      }(source<Sources>(self, inst, Index + 1, Index == 0)...);
    }(std::make_integer_sequence<unsigned, sizeof...(Sources)>{});
  };
}

/// A handler from a function of one lane's sources.
template <class Function>
handler lanewise(Function /*function*/) {
  return vector_handler(&Function::operator());
}

/// One half of each lane of a packed source. An inline constant stands in the low half only.
template <class T>
lane_array<T> half_of_source(const wave& self, const instruction& inst, unsigned index, bool high) {
  const operand& from = inst.operands[index + 1];
  const bool from_high = has_bit(high ? inst.high_from_high : inst.low_from_high, index);
  const bool negated = has_bit(high ? inst.high_negated : inst.low_negated, index);
  const bool is_inline = from.kind == operand_kind::constant && (!from.literal || sizeof(T) != 2);
  if (is_inline && from_high && from.word != 0) stop("the high half of a packed constant is not implemented");
  const source<std::conditional_t<sizeof(T) == 2, u32, u64>> pairs(self, inst, index + 1);
  lane_array<T> halves;
  for (unsigned lane = 0; lane < most_lanes; ++lane) {
    const T value = value_of<T>(is_inline ? self.bits<T>(from) : pairs[lane] >> (from_high ? 8 * sizeof(T) : 0));
    halves[lane] = negated ? static_cast<T>(-value) : value;
  }
  return halves;
}

/// A handler for two `T`s to an operand, from a function of three `T`s.
template <class T, class Function>
handler packed(Function /*function*/) {
  return [](wave& self, const instruction& inst) {
    using pair_type = std::conditional_t<sizeof(T) == 2, u32, u64>;
    lane_array<pair_type> result{};
    for (const bool high : {false, true}) {
      lane_array<T> in[3]{};
      for (unsigned i = 0; i + 1 < inst.operand_count; ++i) in[i] = half_of_source<T>(self, inst, i, high);
      for (unsigned lane = 0; lane < most_lanes; ++lane) {
        auto value = static_cast<T>(Function{}(in[0][lane], in[1][lane], in[2][lane]));
        if constexpr (floating<T>) value = inst.clamp ? saturated(value) : value;
        result[lane] |= pair_type{bits_of(value)} << (high ? 8 * sizeof(T) : 0);
      }
    }
    put(self, inst, result);
  };
}

template <class T>
void add_vector_comparisons(handler_table& table) {
  for_comparisons<T>(
      [&](const std::string& name, auto compare) { table["v_cmp_" + name + suffix_of<T>()] = lanewise(compare); });
}

/// The least and the greatest of two or three sources, by functions that choose between two.
template <class T, class Least, class Greatest>
void add_vector_extremes(handler_table& table, Least /*least*/, Greatest /*greatest*/) {
  static constexpr Least min;
  static constexpr Greatest max;
  const std::string type = suffix_of<T>();
  table["v_min" + type] = lanewise([](T a, T b) { return min(a, b); });
  table["v_max" + type] = lanewise([](T a, T b) { return max(a, b); });
  table["v_min3" + type] = lanewise([](T a, T b, T c) { return min(min(a, b), c); });
  table["v_max3" + type] = lanewise([](T a, T b, T c) { return max(max(a, b), c); });
  table["v_minmax" + type] = lanewise([](T a, T b, T c) { return max(min(a, b), c); });
  table["v_maxmin" + type] = lanewise([](T a, T b, T c) { return min(max(a, b), c); });
  table["v_med3" + type] = lanewise([](T a, T b, T c) {
    return is_nan(a) || is_nan(b) || is_nan(c) ? min(min(a, b), c) : max(min(a, b), min(max(a, b), c));
  });
  if constexpr (sizeof(T) == 2) {
    table["v_pk_min" + type] = packed<T>([](T a, T b, T /*unused*/) { return min(a, b); });
    table["v_pk_max" + type] = packed<T>([](T a, T b, T /*unused*/) { return max(a, b); });
  }
}

}  // namespace wavesort::interpreter
