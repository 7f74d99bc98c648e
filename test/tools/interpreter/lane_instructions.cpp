// The vector unit's instructions that choose among lanes or move data between them.
#include "vector_unit.hpp"

namespace wavesort::interpreter {
namespace {

void choose_by_mask(wave& self, const instruction& inst) {
  const source<u32> if_clear(self, inst, 1, true);
  const source<u32> if_set(self, inst, 2);
  lane_array<u32> result;
  std::copy_n(if_clear.words(), most_lanes, result.data());
  blend(result.data(), if_set.words(), self.lane_mask(inst.operands[3]));
  put(self, inst, result);
}

/// Adds the bits of one half of a mask that belong to lower lanes.
template <unsigned Half>
void count_lower_lanes(wave& self, const instruction& inst) {
  const source<u32> mask(self, inst, 1, true);
  const source<u32> addend(self, inst, 2);
  put_each(self, inst, [&](unsigned lane) {
    const u64 lower = ((u64{1} << lane) - 1) >> 32 * Half;
    return static_cast<u32>(std::popcount(mask[lane] & lower)) + addend[lane];
  });
}

/// Each row of 16 lanes reads its own row or the one `Across` from it, as 16 nibbles say. Two flags say what an
/// inactive source gives: its value, or else zero, or else what the destination holds.
template <unsigned Across>
void permute_rows(wave& self, const instruction& inst) {
  const u64 nibbles = self.word(inst.operands[2]) | u64{self.word(inst.operands[3])} << 32;
  put_each(self, inst, [&](unsigned lane) {
    const auto from = static_cast<unsigned>((lane / 16 * 16 ^ Across) + (nibbles >> lane % 16 * 4 & 15));
    if (has_bit(self.exec(), from) || has_bit(inst.low_from_high, 0)) return self.v[inst.operands[1].index][from];
    return has_bit(inst.low_from_high, 1) ? 0 : self.v[inst.operands[0].index][lane];
  });
}

/// Takes a word from each of two pairs.
void move_two_words(wave& self, const instruction& inst) {
  const source<u64> first(self, inst, 1);
  const source<u64> second(self, inst, 2);
  const auto word_of = [&](u64 pair, unsigned index) -> u64 {
    const operand& from = inst.operands[index + 1];
    if (from.kind == operand_kind::constant) return from.word;
    return static_cast<u32>(has_bit(inst.low_from_high, index) ? pair >> 32 : pair);
  };
  put_each(self, inst, [&](unsigned lane) { return word_of(first[lane], 0) | word_of(second[lane], 1) << 32; });
}

void swap_registers(wave& self, const instruction& inst) {
  const operand& a = inst.operands[0];
  const operand& b = inst.operands[1];
  const auto bytes_of = [&](const operand& each, unsigned lane) {
    return reinterpret_cast<u8*>(&self.v[each.index][lane]) + each.part.offset / 8;
  };
  for_lanes(self.exec(), [&](unsigned lane) {
    std::swap_ranges(bytes_of(a, lane), bytes_of(a, lane) + a.part.width / 8, bytes_of(b, lane));
  });
}

}  // namespace

void add_lane_instructions(handler_table& table) {
  table["v_cndmask_b32"] = choose_by_mask;
  table["v_mbcnt_lo_u32_b32"] = count_lower_lanes<0>;
  table["v_mbcnt_hi_u32_b32"] = count_lower_lanes<1>;
  table["v_permlane16_b32"] = permute_rows<0>;
  table["v_permlanex16_b32"] = permute_rows<16>;
  table["v_pk_mov_b32"] = move_two_words;
  table["v_swap_b32"] = table["v_swap_b16"] = swap_registers;
  // These three work on a lane whether it is active or not.
  table["v_readfirstlane_b32"] = [](wave& self, const instruction& inst) {
    self.set(inst.operands[0], self.v[inst.operands[1].index][std::countr_zero(self.exec()) % 64]);
  };
  table["v_readlane_b32"] = [](wave& self, const instruction& inst) {
    self.set(inst.operands[0], self.v[inst.operands[1].index][self.word(inst.operands[2]) % target.lanes]);
  };
  table["v_writelane_b32"] = [](wave& self, const instruction& inst) {
    self.v[inst.operands[0].index][self.word(inst.operands[2]) % target.lanes] = self.word(inst.operands[1]);
  };
}

}  // namespace wavesort::interpreter
