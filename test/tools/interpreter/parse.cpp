// Reads the operands and modifiers of one line of llvm-objdump.
#include <cctype>
#include <cstdlib>
#include <optional>

#include "instruction.hpp"

namespace wavesort::interpreter {
namespace {

/// Splits at spaces and commas outside brackets.
std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (const char each : text) {
    if (each == '[' || each == '(') ++depth;
    if (each == ']' || each == ')') --depth;
    if (depth != 0 || (each != ' ' && each != ',')) {
      words.back() += each;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

int number_in(const std::string& text) { return static_cast<int>(std::strtol(text.c_str(), nullptr, 0)); }

void read_constant(const std::string& text, operand& into) {
  into.kind = operand_kind::constant;
  if (contains(text, ".")) {  // an inline float takes the width of its operand
    const double value = std::stod(text);
    into.half = std::bit_cast<u16>(static_cast<f16>(value));
    into.word = std::bit_cast<u32>(static_cast<float>(value));
    into.wide = std::bit_cast<u64>(value);
  } else {
    into.literal = text.starts_with("0x");
    into.wide = std::stoull(text, nullptr, 0);  // a negative number wraps round
    into.word = static_cast<u32>(into.wide);
    into.half = static_cast<u16>(into.wide);
  }
}

bool read_register(std::string text, operand& into) {
  static const std::map<std::string, std::pair<u16, u8>> named{{"vcc", {reg::vcc, 2}},
                                                               {"vcc_lo", {reg::vcc, 1}},
                                                               {"vcc_hi", {reg::vcc + 1, 1}},
                                                               {"exec", {reg::exec, 2}},
                                                               {"exec_lo", {reg::exec, 1}},
                                                               {"exec_hi", {reg::exec + 1, 1}},
                                                               {"m0", {reg::m0, 1}},
                                                               {"null", {reg::null, 1}},
                                                               {"flat_scratch_lo", {reg::flat_scratch, 1}},
                                                               {"flat_scratch_hi", {reg::flat_scratch + 1, 1}}};
  into.kind = text[0] == 'a' || (text[0] == 'v' && !named.contains(text)) ? operand_kind::vector : operand_kind::scalar;
  if (const auto found = named.find(text); found != named.end()) {
    std::tie(into.index, into.words) = found->second;
    return true;
  }
  if (take_front(text, "ttmp")) {
    into.index = reg::ttmp;
  } else if (take_front(text, "a")) {
    into.index = reg::first_accumulator;
  } else if (!take_front(text, "s") && !take_front(text, "v")) {
    return false;
  }
  if (take_back(text, ".l")) into.part = low_half;
  if (take_back(text, ".h")) into.part = high_half;
  if (take_front(text, "[")) {
    into.words = static_cast<u8>(number_in(text.substr(text.find(':') + 1)) - number_in(text) + 1);
  } else if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos) {
    return false;
  }
  into.index += static_cast<u16>(number_in(text));
  return true;
}

std::optional<operand> operand_of(std::string text) {
  operand result;
  if (text == "off") return result;
  if (take_front(text, "lit(")) take_back(text, ")");
  if (take_front(text, "sext(")) result.sign_extended = take_back(text, ")");
  if (take_front(text, "neg(")) result.negated = take_back(text, ")");
  if (text[0] == '-' && std::isdigit(text[1]) == 0) result.negated = take_front(text, "-");
  if (take_front(text, "|")) result.absolute = take_back(text, "|");

  if (text == "src_shared_base" || text == "src_private_base") {
    result.kind = operand_kind::constant;
    result.wide = u64{text == "src_shared_base" ? lds_aperture : private_aperture} << 32;
  } else if (std::isdigit(text[0]) != 0 || text[0] == '-') {
    read_constant(text, result);
  } else if (!read_register(text, result)) {
    return std::nullopt;
  }
  return result;
}

/// The lane that `lane` reads under a DPP control, or -1 if it has none. A row is 16 lanes.
std::optional<int> source_lane(const std::string& control, const std::string& value, int lane) {
  const int amount = number_in(value);
  const int row = lane & ~15;
  const int column = lane & 15;
  if (control == "quad_perm") return (lane & ~3) + value[static_cast<std::size_t>(lane & 3) * 2 + 1] - '0';
  if (control == "row_shr") return column >= amount ? lane - amount : -1;
  if (control == "row_shl") return column + amount < 16 ? lane + amount : -1;
  if (control == "row_ror") return row + ((column - amount) & 15);
  if (control == "row_xmask") return lane ^ amount;
  if (control == "row_share") return row + amount;
  if (control == "wave_shr") return lane - 1;
  if (control == "wave_rol") return (lane + 1) % 64;
  if (control == "row_bcast") return lane <= amount ? -1 : amount == 15 ? row - 1 : 31;
  return std::nullopt;
}

bool read_exchange(const std::string& key, const std::string& value, lane_exchange& into) {
  if (key == "bound_ctrl") {
    into.zero_if_missing = true;
    return true;
  }
  for (unsigned lane = 0; lane < most_lanes; ++lane) {
    if (key == "row_mask" || key == "bank_mask") {
      const unsigned index = key == "row_mask" ? lane / 16 : lane / 4 % 4;
      if (!has_bit(static_cast<u64>(number_in(value)), index)) into.writers &= ~(u64{1} << lane);
    } else if (const std::optional<int> source = source_lane(key, value, static_cast<int>(lane))) {
      into.sources.push_back(static_cast<i8>(*source));
    } else {
      return false;
    }
  }
  return true;
}

/// Each generation spells scope and "return the old value" differently.
bool read_cache_policy(const std::string& key, const std::string& value, memory_access& into) {
  if (key == "glc") {
    into.returns = true;
    into.coherent = target.generation != 10;  // which needs `dlc` as well
  } else if (key == "dlc") {
    into.coherent = into.coherent || into.returns;
  } else if (key == "sc0") {
    into.returns = true;
  } else if (key == "sc1") {
    into.coherent = true;
  } else if (key == "scope") {
    into.coherent = value == "SCOPE_DEV" || value == "SCOPE_SYS";
  } else if (key == "th") {
    into.returns = value.ends_with("RETURN");
  } else {
    return key == "slc" || key == "nt" || key == "offen";
  }
  return true;
}

/// From "DWORD", "WORD_1" or "BYTE_2".
register_part part_named(const std::string& name) {
  if (name == "DWORD") return {};
  const int width = name[0] == 'W' ? 16 : 8;
  return {static_cast<u8>((name.back() - '0') * width), static_cast<u8>(width)};
}

/// From "[1,0,1]".
u8 flags_in(const std::string& list) {
  unsigned flags = 0;
  for (std::size_t at = 1; at < list.size(); at += 2) flags |= (list[at] == '1' ? 1U : 0U) << at / 2;
  return static_cast<u8>(flags);
}

bool read_modifier(const std::string& word, u32 first_word, instruction& into) {
  static const std::map<std::string, u8 instruction::*> flag_lists{{"op_sel", &instruction::low_from_high},
                                                                   {"op_sel_hi", &instruction::high_from_high},
                                                                   {"neg_lo", &instruction::low_negated},
                                                                   {"neg_hi", &instruction::high_negated}};
  const std::size_t colon = word.find(':');
  const std::string key = word.substr(0, colon);
  const std::string value = colon == std::string::npos ? "" : word.substr(colon + 1);
  if (const auto found = flag_lists.find(key); found != flag_lists.end()) {
    into.*found->second = flags_in(value);
  } else if (key == "offset" || key == "bitop3") {
    into.immediate = value.starts_with("swizzle") ? static_cast<u16>(first_word) : number_in(value);
  } else if (key == "offset0" || key == "offset1") {
    into.access.offsets[key == "offset0" ? 0 : 1] = number_in(value);
  } else if (key == "clamp") {
    into.clamp = true;
  } else if (key == "dst_sel") {
    into.operands[0].part = part_named(value);
  } else if (key == "dst_unused") {
    into.keeps_rest = value == "UNUSED_PRESERVE";
    return value != "UNUSED_SEXT";
  } else if (key == "src0_sel" || key == "src1_sel") {
    const std::size_t first_source = contains(into.text, "_co_") ? 2 : 1;
    into.operands[first_source + (key == "src0_sel" ? 0 : 1)].part = part_named(value);
  } else {
    return read_cache_policy(key, value, into.access) || read_exchange(key, value, into.exchange);
  }
  return true;
}

}  // namespace

std::string parse(instruction& inst, u32 first_word) {
  const std::vector<std::string> words = words_of(inst.text);
  std::string name = words[0];
  inst.sdwa = take_back(name, "_sdwa");
  for (const char* encoding : {"_dpp", "_e32", "_e64"}) take_back(name, encoding);
  if (name.starts_with("v_pk_")) inst.high_from_high = 0b111;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (const std::optional<operand> found = operand_of(words[i])) {
      inst.operands.at(inst.operand_count++) = *found;
    } else if (!read_modifier(words[i], first_word, inst)) {
      return {};
    }
  }
  return name;
}

}  // namespace wavesort::interpreter
