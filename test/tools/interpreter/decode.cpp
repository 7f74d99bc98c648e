// Disassembles a function, and binds each of its instructions to a handler.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "caches.hpp"
#include "wave.hpp"

namespace wavesort::interpreter {
namespace {

void unknown(wave& /*self*/, const instruction& /*inst*/) { stop("this instruction is not implemented"); }
void nothing(wave& /*self*/, const instruction& /*inst*/) {}

void replace(std::string& text, std::string_view from, std::string_view to) {
  if (const std::size_t at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
}

/// The mnemonic of gfx9 for one of a later generation, or for one that differs only in its encoding.
std::string canonical(std::string name) {
  static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      // clang-format off
      {"v_dual_", "v_"}, {"_nc_", "_"}, {"_num_f", "_f"}, {"_and_not1", "_andn2"}, {"_or_not1", "_orn2"},
      {"v_add_co_ci", "v_addc_co"}, {"v_sub_co_ci", "v_subb_co"}, {"v_subrev_co_ci", "v_subbrev_co"},
      {"s_add_co_ci", "s_addc"}, {"s_sub_co_ci", "s_subb"}, {"s_add_co_", "s_add_"}, {"s_sub_co_", "s_sub_"},
      {"s_addk_co_", "s_addk_"}, {"v_mad_co_", "v_mad_"}, {"_legacy_u16", "_u16"},
      {"v_clz_i32", "v_ffbh"}, {"v_ctz_i32", "v_ffbl"}, {"v_cls_", "v_ffbh_"},
      {"s_clz_i32_u", "s_flbit_i32_b"}, {"s_ctz_", "s_ff1_"}, {"s_cls_", "s_flbit_"},
      {"_fmaak_", "_fma_"}, {"_fmamk_", "_fma_"}, {"_madak_", "_mad_"}, {"_madmk_", "_mad_"}, {"v_rcp_iflag", "v_rcp"},
      {"v_accvgpr_read", "v_mov"}, {"v_accvgpr_write", "v_mov"}, {"v_accvgpr_mov", "v_mov"},
      {"v_cndmask_b16", "v_cndmask_b32"},
      // clang-format on
  };
  for (const auto& [from, to] : spellings) replace(name, from, to);
  return name;
}

/// Adds the operands that the text leaves out, so that one handler serves a whole family.
void spell_out(instruction& inst, std::string& name) {
  auto& operands = inst.operands;
  if (contains(name, "mac_f")) {
    operands[inst.operand_count++] = operands[0];
    replace(name, "fmac", "fma");
    replace(name, "mac", "mad");
  }
  if (name == "v_cndmask_b32" && inst.operand_count == 3) operands[3] = {operand_kind::scalar, 1, reg::vcc};
  if (name.starts_with("v_cmpx_") && target.generation >= 10) {
    replace(name, "cmpx", "cmp");
    operands = {operand{operand_kind::scalar, 1, reg::exec}, operands[0], operands[1]};
  }
  if (name.starts_with("s_cmpk_") || name == "s_movk_i32" || name == "s_addk_i32" || name == "s_mulk_i32") {
    operands[1].word = name.ends_with("i32") ? static_cast<u32>(static_cast<i16>(operands[1].half)) : operands[1].half;
    operands[2] = operands[0];
    replace(name, "movk_i", "mov_b");
    replace(name, "k_", "_");
  }
}

/// Outside packed instructions, `op_sel` or a suffix names the half of a register that a 16-bit operand is in.
void choose_halves(instruction& inst, const std::string& name) {
  if (inst.sdwa || name.starts_with("v_pk_") || name.starts_with("v_permlane") || contains(name, "_mix")) return;
  for_lanes(inst.low_from_high, [&](unsigned index) {
    const unsigned source = index + 1;
    inst.operands.at(source < inst.operand_count ? source : 0).part = high_half;
  });
  inst.keeps_rest = true;
}

/// Memory answers at once, so of all the waits only that for a write-back does anything.
handler bind_hint(instruction& inst) {
  static constexpr std::string_view hints[] = {"s_nop",     "s_delay_alu", "s_clause",        "s_sendmsg",
                                               "s_setprio", "s_code_end",  "s_inst_prefetch", "s_set_inst_prefetch",
                                               "s_wait",    "global_wb",   "buffer_gl0_inv"};
  if (inst.text.starts_with("s_waitcnt") && contains(inst.text, " vmcnt(0)")) {
    return [](wave& self, const instruction& /*inst*/) { finish_write_back(self); };
  }
  return std::ranges::any_of(hints, [&](std::string_view hint) { return inst.text.starts_with(hint); }) ? nothing
                                                                                                        : nullptr;
}

/// Both halves of a dual issue read their sources before either writes.
void run_pair(wave& self, const instruction& inst) {
  u32* const first_result = self.v[inst.pair[0].operands[0].index];
  u32 other[most_lanes];
  std::copy_n(first_result, most_lanes, other);
  inst.pair[0].run(self, inst.pair[0]);
  std::swap_ranges(other, other + most_lanes, first_result);
  inst.pair[1].run(self, inst.pair[1]);
  std::copy_n(other, most_lanes, first_result);
}

handler bind(instruction& inst, u32 first_word) {
  static const handler_table table = [] {
    handler_table all;
    add_scalar_instructions(all);
    add_integer_instructions(all);
    add_float_instructions(all);
    add_lane_instructions(all);
    return all;
  }();
  if (const handler hint = bind_hint(inst)) return hint;
  if (inst.text.starts_with("v_")) inst.counts_as = work::vector;
  if (const std::size_t at = inst.text.find(" :: "); at != std::string::npos) {
    inst.pair.resize(2);
    inst.pair[0].text = inst.text.substr(0, at);
    inst.pair[1].text = inst.text.substr(at + 4);
    for (instruction& half : inst.pair) half.run = bind(half, 0);
    return run_pair;
  }

  std::string name = canonical(parse(inst, first_word));
  if (const handler memory = bind_memory_instruction(inst, name)) return memory;
  spell_out(inst, name);
  choose_halves(inst, name);
  // An integer instruction that saturates has a handler of its own.
  if (inst.clamp && !contains(name, "_f")) name += " clamp";
  const auto found = table.find(name);
  return found == table.end() ? unknown : found->second;
}

}  // namespace

std::vector<instruction> decode(const std::string& path, u64 base, u64 begin, u64 end) {
  const std::string range = " --start-address=" + std::to_string(begin) + " --stop-address=" + std::to_string(end);
  const std::vector<std::string> lines = output_of(WAVESORT_OBJDUMP " -d -z " + path + range);
  std::vector<instruction> code;
  code.reserve(lines.size());
  // A line is "<tab>text // address: first word ...".
  for (const std::string& line : lines) {
    const std::size_t comment = line.find("//");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    instruction& inst = code.emplace_back();
    inst.text = line.substr(1, line.find_last_not_of(' ', comment - 1));
    char* rest = nullptr;
    inst.address = base + std::strtoull(&line[comment + 2], &rest, 16);
    inst.run = bind(inst, static_cast<u32>(std::strtoul(rest + 1, nullptr, 16)));
  }

  for (instruction& inst : code) {
    if (!inst.text.starts_with("s_branch") && !inst.text.starts_with("s_cbranch")) continue;
    const u64 to = inst.address + static_cast<u64>(4 + 4 * static_cast<i16>(inst.operands[0].half));
    const auto found = std::ranges::lower_bound(code, to, {}, &instruction::address);
    if (found != code.end() && found->address == to) {
      inst.jump = &*found;
    } else {
      inst.run = unknown;
    }
  }
  return code;
}

}  // namespace wavesort::interpreter
