// The vector unit's instructions on bits and integers.
#include "vector_unit.hpp"

namespace wavesort::interpreter {
namespace {

u32 unsigned_24(u32 bits) { return bits & 0xff'ffff; }
i64 signed_24(i32 bits) { return field_of(bits, 0, 24); }
u32 low_word(auto value) { return static_cast<u32>(value); }
u16 low_16(auto value) { return static_cast<u16>(value); }

/// The operands are the result, the carry out, two sources and perhaps a carry in.
template <bool Subtracts, bool Reversed>
void with_carry(wave& self, const instruction& inst) {
  const source<u32> first(self, inst, 2, true);
  const source<u32> second(self, inst, 3);
  lane_array<u32> carries = flags_of(inst.operand_count == 5 ? self.lane_mask(inst.operands[4]) : 0);
  put_each(self, inst, [&](unsigned lane) {
    const u64 a = Reversed ? second[lane] : first[lane];
    const u64 b = Reversed ? first[lane] : second[lane];
    const u64 sum = Subtracts ? a - b - carries[lane] : a + b + carries[lane];
    carries[lane] = sum >> 32 & 1;
    return low_word(sum);
  });
  self.set(inst.operands[1], mask_of(carries) & self.exec());
}

template <class Narrow, class Wide>
void wide_multiply_add(wave& self, const instruction& inst) {
  const source<Narrow> a(self, inst, 2, true);
  const source<Narrow> b(self, inst, 3);
  const source<Wide> c(self, inst, 4);
  lane_array<u32> carries;
  put_each(self, inst, [&](unsigned lane) {
    const u64 sum = bits_of(Wide{a[lane]} * b[lane]) + bits_of(c[lane]);
    carries[lane] = bits_of(sum < bits_of(c[lane]));
    return sum;
  });
  self.set(inst.operands[1], mask_of(carries) & self.exec());
}

template <class T>
void by_truth_table(wave& self, const instruction& inst) {
  const source<T> a(self, inst, 1, true);
  const source<T> b(self, inst, 2);
  const source<T> c(self, inst, 3);
  lane_array<u32> result{};
  for_lanes(static_cast<u8>(inst.immediate), [&](unsigned row) {
    const auto matches = [&](u32 bits, unsigned column) { return has_bit(row, column) ? bits : ~bits; };
    for (unsigned lane = 0; lane < most_lanes; ++lane) {
      result[lane] |= matches(a[lane], 2) & matches(b[lane], 1) & matches(c[lane], 0);
    }
  });
  put_each(self, inst, [&](unsigned lane) { return static_cast<T>(result[lane]); });
}

/// Each byte of `picks` takes one of eight bytes, the sign of one of four halves, zeros or ones.
u32 permute_bytes(u32 high, u32 low, u32 picks) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 pick = picks >> shift & 0xff;
    const bool is_ones = pick < 12 ? has_bit(bytes, pick % 4 * 16 + 15) : pick > 12;
    result |= (pick < 8 ? low_word(bytes >> 8 * pick) & 0xff : is_ones ? 0xffU : 0U) << shift;
  }
  return result;
}

void add_logic(handler_table& table) {
  table["v_mov_b32"] = lanewise([](u32 a) { return a; });
  table["v_mov_b64"] = lanewise([](u64 a) { return a; });
  table["v_not_b32"] = lanewise([](u32 a) { return ~a; });
  table["v_and_b32"] = lanewise([](u32 a, u32 b) { return a & b; });
  table["v_or_b32"] = lanewise([](u32 a, u32 b) { return a | b; });
  table["v_xor_b32"] = lanewise([](u32 a, u32 b) { return a ^ b; });
  table["v_xnor_b32"] = lanewise([](u32 a, u32 b) { return ~(a ^ b); });
  table["v_or3_b32"] = lanewise([](u32 a, u32 b, u32 c) { return a | b | c; });
  table["v_xor3_b32"] = lanewise([](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  table["v_and_or_b32"] = lanewise([](u32 a, u32 b, u32 c) { return (a & b) | c; });
  table["v_bfi_b32"] = lanewise([](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); });
  table["v_bitop3_b32"] = by_truth_table<u32>;
  table["v_bitop3_b16"] = by_truth_table<u16>;
  table["v_perm_b32"] = lanewise([](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); });
  table["v_bfrev_b32"] = lanewise([](u32 a) { return __builtin_bitreverse32(a); });
  table["v_bcnt_u32_b32"] = lanewise([](u32 a, u32 b) { return low_word(std::popcount(a)) + b; });
  table["v_ffbh_u32"] = lanewise([](u32 a) { return leading_zeros(a); });
  table["v_ffbh_i32"] = lanewise([](i32 a) { return leading_sign_bits(a); });
  table["v_ffbl_b32"] = lanewise([](u32 a) { return trailing_zeros(a); });
}

void add_shifts(handler_table& table) {
  table["v_bfm_b32"] = lanewise([](u32 a, u32 b) { return ((1U << a % 32) - 1) << b % 32; });
  table["v_bfe_u32"] = lanewise([](u32 a, u32 b, u32 c) { return a >> b % 32 & ((1U << c % 32) - 1); });
  table["v_bfe_i32"] = lanewise([](i32 a, u32 b, u32 c) { return field_of(a, b % 32, c % 32); });
  table["v_alignbit_b32"] = lanewise([](u32 a, u32 b, u32 c) { return low_word((u64{a} << 32 | b) >> c % 32); });
  table["v_alignbyte_b32"] = lanewise([](u32 a, u32 b, u32 c) { return low_word((u64{a} << 32 | b) >> c % 4 * 8); });
  table["v_lshlrev_b32"] = lanewise([](u32 a, u32 b) { return b << a % 32; });
  table["v_lshrrev_b32"] = lanewise([](u32 a, u32 b) { return b >> a % 32; });
  table["v_ashrrev_i32"] = lanewise([](u32 a, i32 b) { return b >> a % 32; });
  table["v_lshlrev_b64"] = lanewise([](u32 a, u64 b) { return b << a % 64; });
  table["v_lshrrev_b64"] = lanewise([](u32 a, u64 b) { return b >> a % 64; });
  table["v_ashrrev_i64"] = lanewise([](u32 a, i64 b) { return b >> a % 64; });
  table["v_lshl_or_b32"] = lanewise([](u32 a, u32 b, u32 c) { return a << b % 32 | c; });
  table["v_add_lshl_u32"] = lanewise([](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });
  table["v_lshl_add_u32"] = lanewise([](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });
  table["v_lshl_add_u64"] = lanewise([](u64 a, u32 b, u64 c) { return (a << b % 8) + c; });
}

void add_sums_and_products(handler_table& table) {
  table["v_add_u32"] = lanewise([](u32 a, u32 b) { return a + b; });
  table["v_sub_u32"] = lanewise([](u32 a, u32 b) { return a - b; });
  table["v_subrev_u32"] = lanewise([](u32 a, u32 b) { return b - a; });
  table["v_add_u32 clamp"] = lanewise([](u32 a, u32 b) { return a + std::min(b, ~a); });
  table["v_sub_u32 clamp"] = lanewise([](u32 a, u32 b) { return a - std::min(a, b); });
  table["v_subrev_u32 clamp"] = lanewise([](u32 a, u32 b) { return b - std::min(a, b); });
  table["v_add3_u32"] = lanewise([](u32 a, u32 b, u32 c) { return a + b + c; });
  table["v_xad_u32"] = lanewise([](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  table["v_sad_u32"] = lanewise([](u32 a, u32 b, u32 c) { return std::max(a, b) - std::min(a, b) + c; });
  table["v_add_co_u32"] = table["v_addc_co_u32"] = with_carry<false, false>;
  table["v_sub_co_u32"] = table["v_subb_co_u32"] = with_carry<true, false>;
  table["v_subrev_co_u32"] = table["v_subbrev_co_u32"] = with_carry<true, true>;
  table["v_mul_lo_u32"] = lanewise([](u32 a, u32 b) { return a * b; });
  table["v_mul_hi_u32"] = lanewise([](u32 a, u32 b) { return low_word(u64{a} * b >> 32); });
  table["v_mul_hi_i32"] = lanewise([](i32 a, i32 b) { return low_word(i64{a} * b >> 32); });
  table["v_mul_u32_u24"] = lanewise([](u32 a, u32 b) { return unsigned_24(a) * unsigned_24(b); });
  table["v_mul_i32_i24"] = lanewise([](i32 a, i32 b) { return low_word(signed_24(a) * signed_24(b)); });
  table["v_mul_hi_u32_u24"] =
      lanewise([](u32 a, u32 b) { return low_word(u64{unsigned_24(a)} * unsigned_24(b) >> 32); });
  table["v_mul_hi_i32_i24"] = lanewise([](i32 a, i32 b) { return low_word(signed_24(a) * signed_24(b) >> 32); });
  table["v_mad_u32_u24"] = lanewise([](u32 a, u32 b, u32 c) { return unsigned_24(a) * unsigned_24(b) + c; });
  table["v_mad_i32_i24"] = lanewise([](i32 a, i32 b, u32 c) { return low_word(signed_24(a) * signed_24(b)) + c; });
  table["v_mad_u64_u32"] = wide_multiply_add<u32, u64>;
  table["v_mad_i64_i32"] = wide_multiply_add<i32, i64>;
}

void add_16_bit_instructions(handler_table& table) {
  table["v_mov_b16"] = lanewise([](u16 a) { return a; });
  table["v_not_b16"] = lanewise([](u16 a) { return low_16(~a); });
  table["v_and_b16"] = lanewise([](u16 a, u16 b) { return low_16(a & b); });
  table["v_or_b16"] = lanewise([](u16 a, u16 b) { return low_16(a | b); });
  table["v_xor_b16"] = lanewise([](u16 a, u16 b) { return low_16(a ^ b); });
  table["v_add_u16"] = lanewise([](u16 a, u16 b) { return low_16(a + b); });
  table["v_sub_u16"] = lanewise([](u16 a, u16 b) { return low_16(a - b); });
  table["v_subrev_u16"] = lanewise([](u16 a, u16 b) { return low_16(b - a); });
  table["v_sub_u16 clamp"] = lanewise([](u16 a, u16 b) { return low_16(a - std::min(a, b)); });
  table["v_mul_lo_u16"] = lanewise([](u16 a, u16 b) { return low_16(u32{a} * b); });
  table["v_mad_u16"] = lanewise([](u16 a, u16 b, u16 c) { return low_16(u32{a} * b + c); });
  table["v_mad_u32_u16"] = lanewise([](u16 a, u16 b, u32 c) { return u32{a} * b + c; });
  table["v_lshlrev_b16"] = lanewise([](u16 a, u16 b) { return low_16(b << a % 16); });
  table["v_lshrrev_b16"] = lanewise([](u16 a, u16 b) { return low_16(b >> a % 16); });
  table["v_ashrrev_i16"] = lanewise([](u16 a, i16 b) { return low_16(b >> a % 16); });
  table["v_pk_add_u16"] = packed<u16>([](u16 a, u16 b, u16 /*unused*/) { return a + b; });
  table["v_pk_sub_u16"] = table["v_pk_sub_i16"] = packed<u16>([](u16 a, u16 b, u16 /*unused*/) { return a - b; });
  table["v_pk_mul_lo_u16"] = packed<u16>([](u16 a, u16 b, u16 /*unused*/) { return u32{a} * b; });
  table["v_pk_lshlrev_b16"] = packed<u16>([](u16 a, u16 b, u16 /*unused*/) { return b << a % 16; });
  table["v_pk_lshrrev_b16"] = packed<u16>([](u16 a, u16 b, u16 /*unused*/) { return b >> a % 16; });
  table["v_pk_ashrrev_i16"] = packed<i16>([](i16 a, i16 b, i16 /*unused*/) { return b >> (a & 15); });
}

template <class... Ts>
void add_orders(handler_table& table) {
  (add_vector_comparisons<Ts>(table), ...);
  (add_vector_extremes<Ts>(
       table, [](Ts a, Ts b) { return std::min(a, b); }, [](Ts a, Ts b) { return std::max(a, b); }),
   ...);
}

}  // namespace

void add_integer_instructions(handler_table& table) {
  add_logic(table);
  add_shifts(table);
  add_sums_and_products(table);
  add_16_bit_instructions(table);
  add_orders<u16, i16, u32, i32>(table);
  add_vector_comparisons<u64>(table);
  add_vector_comparisons<i64>(table);
}

}  // namespace wavesort::interpreter
