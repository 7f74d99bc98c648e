#include "vector_unit.hpp"

namespace wavesort::interpreter {
namespace {

bool has_source(const lane_exchange& exchange, unsigned lane, u64 active) {
  return exchange.sources[lane] >= 0 && has_bit(active, static_cast<u8>(exchange.sources[lane]));
}

/// Under DPP, a lane whose source is missing or inactive either reads zero or does not write.
u64 writers(const wave& self, const lane_exchange& exchange) {
  const u64 active = self.exec();
  if (exchange.sources.empty()) return active;
  u64 lanes = active & exchange.writers;
  for (unsigned lane = 0; lane < most_lanes && !exchange.zero_if_missing; ++lane) {
    if (!has_source(exchange, lane, active)) lanes &= ~(u64{1} << lane);
  }
  return lanes;
}

template <class Word>
void change_signs(const operand& from, Word sign, lane_array<Word>& words) {
  const Word kept = from.absolute ? ~sign : ~Word{0};
  const Word flipped = from.negated ? sign : 0;
  for (Word& word : words) word = (word & kept) ^ flipped;
}

}  // namespace

const u32* fetch(const wave& self, const instruction& inst, unsigned index, bool exchanged, u64 scalar, u32 sign,
                 lane_array<u32>& room) {
  const operand& from = inst.operands[index];
  const bool is_changed = !from.part.is_whole() || from.negated || from.absolute;
  if (from.kind != operand_kind::vector) {
    room.fill(static_cast<u32>(scalar));
  } else if (exchanged && !inst.exchange.sources.empty()) {
    const u64 active = self.exec();
    for (unsigned lane = 0; lane < most_lanes; ++lane) {
      room[lane] = has_source(inst.exchange, lane, active) ? self.v[from.index][inst.exchange.sources[lane]] : 0;
    }
  } else if (is_changed) {
    std::copy_n(self.v[from.index], most_lanes, room.data());
  } else {
    return self.v[from.index];
  }
  if (!is_changed) return room.data();
  const unsigned down = 32U - from.part.width;
  const unsigned up = down - from.part.offset;
  for (u32& word : room) word = from.sign_extended ? bits_of(static_cast<i32>(word << up) >> down) : word << up >> down;
  change_signs(from, sign, room);
  return room.data();
}

const u64* fetch(const wave& self, const instruction& inst, unsigned index, bool /*exchanged*/, u64 scalar, u64 sign,
                 lane_array<u64>& room) {
  const operand& from = inst.operands[index];
  if (!inst.exchange.sources.empty()) stop("DPP on 64 bits is not implemented");
  if (from.kind == operand_kind::vector) {
    for (unsigned lane = 0; lane < most_lanes; ++lane) room[lane] = self.pair(from.index, lane);
  } else {
    room.fill(scalar);
  }
  if (from.negated || from.absolute) change_signs(from, sign, room);
  return room.data();
}

void blend(u32* __restrict to, const u32* __restrict from, u64 lanes) {
  if (lanes == ~u64{0}) {
    std::copy_n(from, most_lanes, to);
    return;
  }
  for (const u32 first : {0U, 32U}) {
    const auto mask = static_cast<u32>(lanes >> first);
    for (u32 i = 0; i < 32; ++i) to[first + i] = (mask >> i & 1) != 0 ? from[first + i] : to[first + i];
  }
}

// A 16-bit result clears the upper half of its register on gfx9, and keeps it later.
void put(wave& self, const instruction& inst, lane_array<u32>& result, bool is_half) {
  const operand& to = inst.operands[0];
  if (to.kind != operand_kind::vector) stop("the result needs a vector register");
  u32* const words = self.v[to.index];
  const register_part part =
      to.part.is_whole() && is_half && target.generation >= 10 && !inst.sdwa ? low_half : to.part;
  if (!part.is_whole()) {
    const u32 written = ((1U << part.width) - 1) << part.offset;
    const u32 kept = inst.keeps_rest ? ~written : 0;
    for (unsigned lane = 0; lane < most_lanes; ++lane) {
      result[lane] = (result[lane] << part.offset & written) | (words[lane] & kept);
    }
  }
  blend(words, result.data(), writers(self, inst.exchange));
}

void put(wave& self, const instruction& inst, lane_array<u64>& result, bool /*is_half*/) {
  for (const unsigned word : {0U, 1U}) {
    lane_array<u32> words;
    for (unsigned lane = 0; lane < most_lanes; ++lane) words[lane] = static_cast<u32>(result[lane] >> 32 * word);
    blend(self.v[inst.operands[0].index + word], words.data(), self.exec());
  }
}

u64 mask_of(const lane_array<u32>& flags) {
  u32 low = 0;
  u32 high = 0;
  for (u32 i = 0; i < 32; ++i) {
    low |= flags[i] << i;
    high |= flags[32 + i] << i;
  }
  return low | u64{high} << 32;
}

lane_array<u32> flags_of(u64 mask) {
  lane_array<u32> flags;
  for (u32 i = 0; i < 32; ++i) {
    flags[i] = static_cast<u32>(mask) >> i & 1;
    flags[32 + i] = static_cast<u32>(mask >> 32) >> i & 1;
  }
  return flags;
}

}  // namespace wavesort::interpreter
