// One decoded instruction.
#pragma once

#include <array>
#include <map>

#include "basics.hpp"

namespace wavesort::interpreter {

/// Special registers, numbered as in the encoding.
namespace reg {
inline constexpr u16 flat_scratch = 102;
inline constexpr u16 vcc = 106;
inline constexpr u16 ttmp = 108;
inline constexpr u16 m0 = 124;
inline constexpr u16 null = 125;
inline constexpr u16 exec = 126;
inline constexpr u16 first_accumulator = 256;  ///< among the vector registers
}  // namespace reg

/// The upper halves of the flat addresses of LDS and of private memory.
inline constexpr u32 lds_aperture = 0x0001'0000;
inline constexpr u32 private_aperture = 0x0002'0000;

/// The bits of a register that an operand names.
struct register_part {
  u8 offset = 0;
  u8 width = 32;

  [[nodiscard]] bool is_whole() const { return width == 32; }
};
inline constexpr register_part low_half{0, 16};
inline constexpr register_part high_half{16, 16};

enum class operand_kind : u8 { off, scalar, vector, constant };

struct operand {
  operand_kind kind = operand_kind::off;
  u8 words = 1;
  u16 index = 0;
  register_part part{};
  bool negated = false;
  bool absolute = false;
  bool sign_extended = false;
  bool literal = false;  ///< a constant that follows the instruction, and has only 32 bits
  // A constant, as operands of 16, 32 and 64 bits read it.
  u16 half = 0;
  u32 word = 0;
  u64 wide = 0;
};

enum class memory_space : u8 { none, lds, global, flat, scratch, buffer };

/// What an instruction adds to the counts, besides its accesses.
enum class work : u8 { other, vector, lds_permute, write_back };

/// How a memory instruction moves the data of one lane.
struct memory_access {
  memory_space space = memory_space::none;
  u8 bytes = 0;
  u8 stride = 0;  ///< of an LDS access to two items, in items for each step of its offsets
  register_part part{};
  bool is_signed = false;
  bool stores = false;
  bool returns = false;             ///< an atomic gives the old value
  bool has_second_operand = false;  ///< a compare and swap in LDS
  bool coherent = false;            ///< at device scope or wider
  std::array<i32, 2> offsets{};
  /// Of an atomic. Only a compare and swap has an `expected`.
  u64 (*combine)(u64 old, u64 data, u64 expected) = nullptr;
};

/// Data-parallel primitives: the first source comes from another lane.
struct lane_exchange {
  std::vector<i8> sources;  ///< empty without DPP; -1 for a lane that has none
  u64 writers = ~u64{0};
  bool zero_if_missing = false;
};

struct wave;
struct instruction;
using handler = void (*)(wave&, const instruction&);

struct instruction {
  handler run = nullptr;
  std::array<operand, 5> operands{};
  u8 operand_count = 0;
  work counts_as = work::other;
  bool clamp = false;
  bool sdwa = false;
  bool keeps_rest = false;  ///< of a register whose part is written
  // A bit for each source of a packed instruction: which half gives the low and the high result, and which are negated.
  u8 low_from_high = 0;
  u8 high_from_high = 0;
  u8 low_negated = 0;
  u8 high_negated = 0;
  i32 immediate = 0;  ///< an offset, a swizzle's pattern or a truth table
  memory_access access;
  lane_exchange exchange;
  const instruction* jump = nullptr;
  std::vector<instruction> pair;  ///< the two halves of a dual issue
  u64 address = 0;
  std::string text;
};

/// Handlers by the mnemonics of gfx9.
using handler_table = std::map<std::string, handler>;
void add_scalar_instructions(handler_table& table);
void add_integer_instructions(handler_table& table);
void add_float_instructions(handler_table& table);
void add_lane_instructions(handler_table& table);

/// Fills in `access`, and gives null unless `name` is a memory instruction that is implemented.
handler bind_memory_instruction(instruction& inst, std::string name);

/// Reads the operands and modifiers of `inst.text` into it. Gives its mnemonic, or nothing if a word is not understood.
std::string parse(instruction& inst, u32 first_word);

/// The instructions from `begin` to `end` of the code object at `path`, which is loaded at `base`. One that is not
/// implemented stops the run only if it is reached.
std::vector<instruction> decode(const std::string& path, u64 base, u64 begin, u64 end);

}  // namespace wavesort::interpreter
