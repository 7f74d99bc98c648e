// The scalar unit, with its branches and barriers.
#include <utility>

#include "arithmetic.hpp"
#include "code_object.hpp"

namespace wavesort::interpreter {
namespace {

/// A comparison has no destination, and always sets the condition code.
template <bool SetsCode, class Function, class Result, class... Sources>
handler scalar_handler(Result (Function::* /*call*/)(Sources...) const) {
  return [](wave& self, const instruction& inst) {
    constexpr bool compares = std::same_as<Result, bool>;
    const Result result = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Function{}(value_of<Sources>(self.bits<Sources>(inst.operands[Index + (compares ? 0 : 1)]))...);
    }(std::index_sequence_for<Sources...>{});
    if (!compares) self.set(inst.operands[0], bits_of(result));
    if (compares || SetsCode) self.scc = bits_of(result) != 0;
  };
}

/// A handler from a function of the sources.
template <class Function>
handler plain(Function /*function*/) {
  return scalar_handler<false>(&Function::operator());
}

/// The same, and the condition code says whether the result is not zero.
template <class Function>
handler logical(Function /*function*/) {
  return scalar_handler<true>(&Function::operator());
}

/// The function reads and sets the condition code.
template <class T, class Function>
handler with_code(Function /*function*/) {
  return [](wave& self, const instruction& inst) {
    const auto source = [&](unsigned index) { return static_cast<T>(self.word(inst.operands[index])); };
    self.set(inst.operands[0], static_cast<u32>(Function{}(self.scc, source(1), source(2))));
  };
}

template <class T, class Function>
void add_bitwise(handler_table& table, const std::string& name, Function /*function*/) {
  const std::string type = sizeof(T) == 8 ? "_b64" : "_b32";
  table[name + type] = logical([](T a, T b) { return Function{}(a, b); });
  table[name + "_saveexec" + type] = [](wave& self, const instruction& inst) {
    const auto before = static_cast<T>(self.exec());
    const T after = Function{}(static_cast<T>(self.bits<T>(inst.operands[1])), before);
    self.set(inst.operands[0], before);
    self.set_exec(after);
    self.scc = after != 0;
  };
}

template <class T>
void add_bit_instructions(handler_table& table) {
  using signed_type = std::make_signed_t<T>;
  constexpr u32 last = 8 * sizeof(T) - 1;
  const std::string width = std::to_string(last + 1);
  add_bitwise<T>(table, "s_and", [](T a, T b) { return a & b; });
  add_bitwise<T>(table, "s_or", [](T a, T b) { return a | b; });
  add_bitwise<T>(table, "s_xor", [](T a, T b) { return a ^ b; });
  add_bitwise<T>(table, "s_andn2", [](T a, T b) { return a & ~b; });
  add_bitwise<T>(table, "s_orn2", [](T a, T b) { return a | ~b; });
  add_bitwise<T>(table, "s_nor", [](T a, T b) { return ~(a | b); });
  add_bitwise<T>(table, "s_nand", [](T a, T b) { return ~(a & b); });
  add_bitwise<T>(table, "s_xnor", [](T a, T b) { return ~(a ^ b); });
  table["s_mov_b" + width] = plain([](T a) { return a; });
  table["s_not_b" + width] = logical([](T a) { return ~a; });
  table["s_lshl_b" + width] = logical([](T a, u32 b) { return a << (b & last); });
  table["s_lshr_b" + width] = logical([](T a, u32 b) { return a >> (b & last); });
  table["s_ashr_i" + width] = logical([](signed_type a, u32 b) { return a >> (b & last); });
  table["s_bfe_u" + width] = logical([](T a, u32 b) { return field_of(a, b & last, b >> 16 & 127); });
  table["s_bfe_i" + width] = logical([](signed_type a, u32 b) { return field_of(a, b & last, b >> 16 & 127); });
  table["s_bfm_b" + width] = plain([](u32 a, u32 b) { return ((T{1} << (a & last)) - 1) << (b & last); });
  table["s_bcnt1_i32_b" + width] = logical([](T a) { return std::popcount(a); });
  table["s_ff1_i32_b" + width] = plain([](T a) { return trailing_zeros(a); });
  table["s_flbit_i32_b" + width] = plain([](T a) { return leading_zeros(a); });
  table["s_bitcmp0_b" + width] = plain([](T a, u32 b) { return !has_bit(a, b & last); });
  table["s_bitcmp1_b" + width] = plain([](T a, u32 b) { return has_bit(a, b & last); });
  table["s_bitset0_b" + width] = [](wave& self, const instruction& inst) {
    self.set(inst.operands[0], self.bits<T>(inst.operands[0]) & ~(T{1} << (self.word(inst.operands[1]) & last)));
  };
  table["s_bitset1_b" + width] = [](wave& self, const instruction& inst) {
    self.set(inst.operands[0], self.bits<T>(inst.operands[0]) | T{1} << (self.word(inst.operands[1]) & last));
  };
  table["s_cselect_b" + width] = [](wave& self, const instruction& inst) {
    self.set(inst.operands[0], self.bits<T>(inst.operands[self.scc ? 1 : 2]));
  };
}

template <class T>
void add_scalar_comparisons(handler_table& table) {
  for_comparisons<T>(
      [&](const std::string& name, auto compare) { table["s_cmp_" + name + suffix_of<T>()] = plain(compare); });
}

template <class T>
void add_extremes(handler_table& table) {
  table["s_min" + suffix_of<T>()] = with_code<T>([](bool& code, T a, T b) {
    code = a < b;
    return code ? a : b;
  });
  table["s_max" + suffix_of<T>()] = with_code<T>([](bool& code, T a, T b) {
    code = a > b;
    return code ? a : b;
  });
}

u64 carrying(bool& code, u64 sum) {
  code = sum >> 32 != 0;
  return sum;
}

i64 overflowing(bool& code, i64 sum) {
  code = !std::in_range<i32>(sum);
  return sum;
}

void add_integer_arithmetic(handler_table& table) {
  add_extremes<u32>(table);
  add_extremes<i32>(table);
  table["s_add_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a + b); });
  table["s_sub_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a - b); });
  table["s_addc_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a + b + bits_of(code)); });
  table["s_subb_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a - b - bits_of(code)); });
  table["s_add_i32"] = with_code<i32>([](bool& code, i64 a, i64 b) { return overflowing(code, a + b); });
  table["s_sub_i32"] = with_code<i32>([](bool& code, i64 a, i64 b) { return overflowing(code, a - b); });
  table["s_lshl1_add_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a * 2 + b); });
  table["s_lshl2_add_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a * 4 + b); });
  table["s_lshl3_add_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a * 8 + b); });
  table["s_lshl4_add_u32"] = with_code<u32>([](bool& code, u64 a, u64 b) { return carrying(code, a * 16 + b); });
  table["s_add_u64"] = plain([](u64 a, u64 b) { return a + b; });
  table["s_sub_u64"] = plain([](u64 a, u64 b) { return a - b; });
  table["s_mul_u64"] = plain([](u64 a, u64 b) { return a * b; });
  table["s_mul_i32"] = plain([](u32 a, u32 b) { return a * b; });
  table["s_mul_hi_u32"] = plain([](u32 a, u32 b) { return u64{a} * b >> 32; });
  table["s_mul_hi_i32"] = plain([](i32 a, i32 b) { return i64{a} * b >> 32; });
  table["s_abs_i32"] = logical([](i32 a) { return std::abs(i64{a}); });
  table["s_brev_b32"] = plain([](u32 a) { return __builtin_bitreverse32(a); });
  table["s_flbit_i32"] = plain([](i32 a) { return leading_sign_bits(a); });
  table["s_sext_i32_i16"] = plain([](i32 a) { return field_of(a, 0, 16); });
  table["s_sext_i32_i8"] = plain([](i32 a) { return field_of(a, 0, 8); });
  table["s_pack_ll_b32_b16"] = plain([](u32 a, u32 b) { return (a & 0xffff) | b << 16; });
  table["s_pack_lh_b32_b16"] = plain([](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff'0000); });
  table["s_pack_hl_b32_b16"] = plain([](u32 a, u32 b) { return a >> 16 | b << 16; });
  table["s_pack_hh_b32_b16"] = plain([](u32 a, u32 b) { return a >> 16 | (b & 0xffff'0000); });
}

/// Only gfx12 has these.
void add_float_arithmetic(handler_table& table) {
  table["s_add_f32"] = plain([](float a, float b) { return a + b; });
  table["s_sub_f32"] = plain([](float a, float b) { return a - b; });
  table["s_mul_f32"] = plain([](float a, float b) { return a * b; });
  table["s_min_f32"] = plain([](float a, float b) { return std::fmin(a, b); });
  table["s_max_f32"] = plain([](float a, float b) { return std::fmax(a, b); });
  table["s_fma_f32"] = plain([](float a, float b, float c) { return std::fma(a, b, c); });
  table["s_trunc_f32"] = plain([](float a) { return std::trunc(a); });
  table["s_rndne_f32"] = plain([](float a) { return std::nearbyint(a); });
  table["s_cvt_f32_u32"] = plain([](u32 a) { return static_cast<float>(a); });
  table["s_cvt_f32_i32"] = plain([](i32 a) { return static_cast<float>(a); });
  table["s_cvt_f32_f16"] = plain([](f16 a) { return static_cast<float>(a); });
  table["s_cvt_f16_f32"] = plain([](float a) { return static_cast<f16>(a); });
  table["s_cvt_u32_f32"] = plain([](float a) { return to_integer<u32>(a); });
  table["s_cvt_i32_f32"] = plain([](float a) { return to_integer<i32>(a); });
  table["v_s_rcp_f32"] = plain([](float a) { return 1 / a; });
  table["v_s_sqrt_f32"] = plain([](float a) { return std::sqrt(a); });
  table["v_s_exp_f32"] = plain([](float a) { return std::exp2(a); });
}

template <class Condition>
handler branch_if(Condition /*condition*/) {
  return [](wave& self, const instruction& inst) {
    if (Condition{}(self)) self.next = inst.jump;
  };
}

void signal_barrier(wave& self, const instruction& /*inst*/) {
  if (self.writing_back) stop("a barrier came before the wait for a write-back of L2");
  self.signalled_barrier = self.owner->barriers + 1;
  ++self.owner->arrived;
  self.owner->open_barrier_if_all_came();
}

void await_barrier(wave& self, const instruction& /*inst*/) {
  self.awaited_barrier = self.signalled_barrier;
  self.ends_turn = true;
}

void add_control_flow(handler_table& table) {
  table["s_branch"] = branch_if([](const wave& /*self*/) { return true; });
  table["s_cbranch_scc0"] = branch_if([](const wave& self) { return !self.scc; });
  table["s_cbranch_scc1"] = branch_if([](const wave& self) { return self.scc; });
  table["s_cbranch_vccz"] = branch_if([](const wave& self) { return self.mask(reg::vcc) == 0; });
  table["s_cbranch_vccnz"] = branch_if([](const wave& self) { return self.mask(reg::vcc) != 0; });
  table["s_cbranch_execz"] = branch_if([](const wave& self) { return self.exec() == 0; });
  table["s_cbranch_execnz"] = branch_if([](const wave& self) { return self.exec() != 0; });
  table["s_getpc_b64"] = [](wave& self, const instruction& inst) { self.set(inst.operands[0], inst.address + 4); };
  table["s_setpc_b64"] = [](wave& self, const instruction& inst) {
    self.next = instruction_at(self.bits<u64>(inst.operands[0]));
  };
  table["s_swappc_b64"] = [](wave& self, const instruction& inst) {
    self.next = instruction_at(self.bits<u64>(inst.operands[1]));
    self.set(inst.operands[0], inst.address + 4);
  };
  table["s_sleep"] = [](wave& self, const instruction& /*inst*/) { self.ends_turn = true; };
  table["s_trap"] = [](wave& /*self*/, const instruction& /*inst*/) { stop("the kernel trapped"); };
  table["s_barrier_signal"] = signal_barrier;
  table["s_barrier_wait"] = await_barrier;
  table["s_barrier"] = [](wave& self, const instruction& inst) {
    signal_barrier(self, inst);
    await_barrier(self, inst);
  };
  // A barrier does not wait for waves that have ended.
  table["s_endpgm"] = [](wave& self, const instruction& /*inst*/) {
    self.done = self.ends_turn = true;
    --self.owner->waves;
    self.owner->open_barrier_if_all_came();
  };
}

}  // namespace

void add_scalar_instructions(handler_table& table) {
  add_bit_instructions<u32>(table);
  add_bit_instructions<u64>(table);
  add_scalar_comparisons<u32>(table);
  add_scalar_comparisons<i32>(table);
  add_scalar_comparisons<u64>(table);
  add_scalar_comparisons<float>(table);
  add_scalar_comparisons<f16>(table);
  add_integer_arithmetic(table);
  add_float_arithmetic(table);
  add_control_flow(table);
}

}  // namespace wavesort::interpreter
