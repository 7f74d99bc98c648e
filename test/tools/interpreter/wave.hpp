// The registers of a wave, and what the waves of a block share.
#pragma once

#include <type_traits>

#include "instruction.hpp"

namespace wavesort::interpreter {

struct block {
  std::vector<u8> lds;
  unsigned compute_unit = 0;
  unsigned waves = 0;    ///< that have not ended
  unsigned arrived = 0;  ///< at the barrier
  u64 barriers = 0;      ///< that are complete

  void open_barrier_if_all_came() {
    if (arrived != waves) return;
    arrived = 0;
    ++barriers;
  }
};

struct wave {
  alignas(64) u32 v[512][most_lanes];
  u32 s[128];
  u8 index = 0;  ///< in its block
  bool scc = false;
  bool ends_turn = false;
  bool done = false;
  bool writing_back = false;  ///< it has asked for a write-back of its L2, and not yet waited
  u64 signalled_barrier = 0;
  u64 awaited_barrier = 0;
  const instruction* next = nullptr;
  block* owner = nullptr;
  std::vector<u8> scratch;  ///< lane after lane

  [[nodiscard]] u64 pair(unsigned index) const { return s[index] | u64{s[index + 1]} << 32; }
  [[nodiscard]] u64 pair(unsigned index, unsigned lane) const { return v[index][lane] | u64{v[index + 1][lane]} << 32; }
  [[nodiscard]] u64 mask(unsigned index) const { return target.lanes == 64 ? pair(index) : s[index]; }
  [[nodiscard]] u64 exec() const { return mask(reg::exec); }

  void set(const operand& to, u64 value) {
    if (to.kind != operand_kind::scalar) stop("the result needs a scalar register");
    if (to.index == reg::null) return;
    s[to.index] = static_cast<u32>(value);
    if (to.words == 2) s[to.index + 1] = static_cast<u32>(value >> 32);
  }

  void set_exec(u64 lanes) { set({operand_kind::scalar, static_cast<u8>(target.lanes / 32), reg::exec}, lanes); }

  /// The bits of a scalar source that is read as a `T`. A literal is the upper half of a double, and the lower half of
  /// an integer.
  template <class T>
  [[nodiscard]] u64 bits(const operand& from) const {
    if (from.kind == operand_kind::scalar) {
      return from.index == reg::null ? 0 : sizeof(T) == 8 ? pair(from.index) : s[from.index];
    }
    if (from.kind != operand_kind::constant) stop("a scalar source was expected");
    if (sizeof(T) < 8) return sizeof(T) == 2 ? from.half : from.word;
    if (!from.literal || from.wide != from.word || std::is_unsigned_v<T>) return from.wide;
    return std::is_integral_v<T> ? static_cast<u64>(static_cast<i32>(from.word)) : from.wide << 32;
  }

  [[nodiscard]] u32 word(const operand& from) const { return static_cast<u32>(bits<u32>(from)); }
  [[nodiscard]] u64 lane_mask(const operand& from) const { return target.lanes == 64 ? bits<u64>(from) : word(from); }
};

}  // namespace wavesort::interpreter
