// The vector unit's instructions on floats. Denormals are kept, and reciprocals and roots are exact, though hardware
// may be one unit in the last place away.
#include "vector_unit.hpp"

namespace wavesort::interpreter {
namespace {

/// The type in which the host computes with a `T`.
template <class T>
using computed = std::conditional_t<sizeof(T) == 8, double, float>;

/// The bits of a class mask are the two NaNs, and then infinite, normal, denormal and zero from negative to positive.
template <class T>
bool is_in_classes(T value, u32 classes) {
  constexpr unsigned fraction_bits = sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;
  constexpr u64 sign = u64{1} << (8 * sizeof(T) - 1);
  const u64 magnitude = bits_of(value) & (sign - 1);
  if (is_nan(value)) return has_bit(classes, has_bit(magnitude, fraction_bits - 1) ? 1 : 0);
  const u64 exponent = magnitude >> fraction_bits;
  const unsigned from_zero = magnitude == 0 ? 0 : exponent == 0 ? 1 : exponent < (sign - 1) >> fraction_bits ? 2 : 3;
  return has_bit(classes, bits_of(value) >= sign ? 5 - from_zero : 6 + from_zero);
}

/// The compiler's division ends in `v_div_fixup`, which here gives the rounded quotient whatever came before.
template <class T>
void add_division(handler_table& table) {
  const std::string type = suffix_of<T>();
  table["v_div_scale" + type] = [](wave& self, const instruction& inst) {
    const source<T> unscaled(self, inst, 2, true);
    put_each(self, inst, [&](unsigned lane) { return unscaled[lane]; });
    self.set(inst.operands[1], 0);
  };
  table["v_div_fmas" + type] = table["v_fma" + type];
  table["v_div_fixup" + type] = lanewise([](T /*estimate*/, T divisor, T dividend) -> T { return dividend / divisor; });
}

/// A handler from a function that the host has only for `float` and `double`.
template <class T, class Function>
handler unary(Function /*function*/) {
  return lanewise([](T a) { return static_cast<T>(Function{}(static_cast<computed<T>>(a))); });
}

template <class T>
void add_format(handler_table& table) {
  using wide = computed<T>;
  const std::string type = suffix_of<T>();
  add_vector_comparisons<T>(table);
  // A NaN loses to a number, and -0 is less than +0.
  add_vector_extremes<T>(
      table, [](T a, T b) { return is_nan(b) || a < b || (a == b && bits_of(a) > bits_of(b)) ? a : b; },
      [](T a, T b) { return is_nan(b) || a > b || (a == b && bits_of(a) < bits_of(b)) ? a : b; });
  table["v_cmp_class" + type] = lanewise([](T a, u32 classes) { return is_in_classes(a, classes); });
  table["v_add" + type] = lanewise([](T a, T b) -> T { return a + b; });
  table["v_sub" + type] = lanewise([](T a, T b) -> T { return a - b; });
  table["v_subrev" + type] = lanewise([](T a, T b) -> T { return b - a; });
  table["v_mul" + type] = lanewise([](T a, T b) -> T { return a * b; });
  table["v_mad" + type] = lanewise([](T a, T b, T c) -> T { return a * b + c; });
  table["v_fma" + type] = lanewise([](T a, T b, T c) { return static_cast<T>(std::fma(wide{a}, wide{b}, wide{c})); });
  table["v_ldexp" + type] = lanewise([](T a, i32 b) { return static_cast<T>(std::ldexp(wide{a}, b)); });
  table["v_rcp" + type] = unary<T>([](wide a) { return 1 / a; });
  table["v_sqrt" + type] = unary<T>([](wide a) { return std::sqrt(a); });
  table["v_rsq" + type] = unary<T>([](wide a) { return 1 / std::sqrt(a); });
  table["v_exp" + type] = unary<T>([](wide a) { return std::exp2(a); });
  table["v_log" + type] = unary<T>([](wide a) { return std::log2(a); });
  table["v_trunc" + type] = unary<T>([](wide a) { return std::trunc(a); });
  table["v_floor" + type] = unary<T>([](wide a) { return std::floor(a); });
  table["v_ceil" + type] = unary<T>([](wide a) { return std::ceil(a); });
  table["v_rndne" + type] = unary<T>([](wide a) { return std::nearbyint(a); });
  add_division<T>(table);
  if constexpr (sizeof(T) < 8) {
    table["v_pk_add" + type] = packed<T>([](T a, T b, T /*unused*/) { return a + b; });
    table["v_pk_mul" + type] = packed<T>([](T a, T b, T /*unused*/) { return a * b; });
    table["v_pk_fma" + type] = packed<T>([](T a, T b, T c) { return std::fma(wide{a}, wide{b}, wide{c}); });
  }
}

template <class To, class... Froms>
void add_conversions(handler_table& table) {
  const auto add = [&]<class From>(From /*type*/) {
    table["v_cvt" + suffix_of<To>() + suffix_of<From>()] = lanewise([](From value) {
      if constexpr (floating<To>) {
        return static_cast<To>(value);
      } else {
        return to_integer<To>(static_cast<double>(value));
      }
    });
  };
  (add(Froms{}), ...);
}

template <unsigned Index>
handler byte_to_float() {
  return lanewise([](u32 bytes) { return static_cast<float>(bytes >> 8 * Index & 0xff); });
}

}  // namespace

void add_float_instructions(handler_table& table) {
  add_format<f16>(table);
  add_format<float>(table);
  add_format<double>(table);
  add_conversions<f16, float, u16, i16>(table);
  add_conversions<float, f16, double, u32, i32>(table);
  add_conversions<double, float, u32, i32>(table);
  add_conversions<u32, float, double>(table);
  add_conversions<i32, float, double>(table);
  add_conversions<u16, f16>(table);
  add_conversions<i16, f16>(table);
  table["v_cvt_f32_ubyte0"] = byte_to_float<0>();
  table["v_cvt_f32_ubyte1"] = byte_to_float<1>();
  table["v_cvt_f32_ubyte2"] = byte_to_float<2>();
  table["v_cvt_f32_ubyte3"] = byte_to_float<3>();
  table["v_pack_b32_f16"] = lanewise([](f16 low, f16 high) { return bits_of(low) | bits_of(high) << 16; });
}

}  // namespace wavesort::interpreter
