// What every part of the interpreter uses.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavesort::interpreter {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
__extension__ using f16 = _Float16;

/// The GPU that the program was compiled for.
struct gpu {
  std::string name;
  int generation = 0;  ///< 9 to 12
  unsigned lanes = 0;
  bool has_dies = false;  ///< gfx94x and gfx950, whose dies each have an L2
};
inline gpu target;

/// A register has room for the widest wave, whatever the target's is.
inline constexpr unsigned most_lanes = 64;

/// Prints the reason and the instruction that is running, and ends the process.
[[noreturn]] void stop(std::string_view reason);

/// The lines that a shell command prints. It must succeed.
std::vector<std::string> output_of(const std::string& command);

/// Each removes `part` from `text` and says whether it was there.
bool take_front(std::string& text, std::string_view part);
bool take_back(std::string& text, std::string_view part);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool has_bit(u64 mask, unsigned index) { return (mask >> index & 1) != 0; }

template <class Body>
void for_lanes(u64 mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(static_cast<unsigned>(std::countr_zero(mask)));
}

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }
inline u8* pointer_to(u64 address) { return reinterpret_cast<u8*>(address); }

}  // namespace wavesort::interpreter
