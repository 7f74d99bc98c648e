// Loads, stores, atomics and cache controls.
#include <cstring>
#include <optional>

#include "addressing.hpp"
#include "arithmetic.hpp"
#include "caches.hpp"
#include "control.hpp"
#include "launch.hpp"

namespace wavesort::interpreter {
namespace {

/// The usual sizes become single moves.
void copy_item(void* to, const void* from, u64 bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

/// Whether an access must go through the caches. If it goes round them, they are first made to agree with memory.
bool is_cached(const wave& self, place at, u64 bytes, bool coherent) {
  if (!at.in_device_memory || !current_settings().stale_caches) return false;
  if (coherent) bypass_caches(self, address_of(at.bytes), bytes);
  return !coherent;
}

u32 extended(const memory_access& access, u32 bits) {
  return access.is_signed ? bits_of(field_of(static_cast<i32>(bits), 0, 8U * access.bytes)) : bits;
}

void load(wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  const operand& to = inst.operands[0];
  for_lanes(self.exec(), [&](unsigned lane) {
    const place at = locate(self, inst, lane);
    u32 data[4]{};
    if (is_cached(self, at, access.bytes, access.coherent)) {
      read_through_caches(self, first_level::vector, address_of(at.bytes), access.bytes, data);
    } else {
      copy_item(data, at.bytes, access.bytes);
    }
    data[0] = extended(access, data[0]);
    if (!access.part.is_whole()) {
      data[0] = (data[0] & 0xffff) << access.part.offset | (self.v[to.index][lane] & 0xffff'0000 >> access.part.offset);
    }
    for (unsigned word = 0; word < to.words; ++word) self.v[to.index + word][lane] = data[word];
  });
}

void store(wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  const operand& from = inst.operands[access.space == memory_space::buffer ? 0 : 1];
  for_lanes(self.exec(), [&](unsigned lane) {
    const place at = locate(self, inst, lane);
    u32 data[4]{};
    for (unsigned word = 0; word < from.words; ++word)
      data[word] = self.v[from.index + word][lane] >> access.part.offset;
    if (is_cached(self, at, access.bytes, access.coherent)) {
      write_through_caches(self, address_of(at.bytes), access.bytes, data);
    } else {
      copy_item(at.bytes, data, access.bytes);
    }
  });
}

/// Nothing promises the order of the lanes, so an odd seed takes them from the top.
void atomic(wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  const operand& from = inst.operands[access.returns ? 2 : 1];
  const unsigned words = access.bytes / 4U;
  // A comparing atomic has a second item: in the same operand, or in LDS in the next.
  std::optional<unsigned> second;
  if (from.words > words) second = from.index + words;
  if (access.has_second_operand) second = inst.operands[access.returns ? 3 : 2].index;
  const bool backwards = seed() % 2 == 1;
  for_lanes(backwards ? __builtin_bitreverse64(self.exec()) : self.exec(), [&](unsigned turn) {
    const unsigned lane = backwards ? most_lanes - 1 - turn : turn;
    const auto item = [&](unsigned index) { return words == 2 ? self.pair(index, lane) : self.v[index][lane]; };
    const place at = locate(self, inst, lane);
    if (address_of(at.bytes) % access.bytes != 0) stop("an atomic is misaligned");
    if (is_mapped(address_of(at.bytes), access.bytes)) stop("an atomic went to host memory, which needs PCIe atomics");
    if (at.in_device_memory && self.writing_back) stop("an atomic came before the wait for a write-back of L2");
    is_cached(self, at, access.bytes, true);
    u64 old = 0;
    copy_item(&old, at.bytes, access.bytes);
    const u64 now = access.combine(old, item(from.index), second ? item(*second) : 0);
    copy_item(at.bytes, &now, access.bytes);
    for (unsigned word = 0; word < words && access.returns; ++word) {
      self.v[inst.operands[0].index + word][lane] = static_cast<u32>(old >> 32 * word);
    }
  });
}

void two_lds_items(wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  const unsigned words = access.bytes / 4U;
  for_lanes(self.exec(), [&](unsigned lane) {
    const u32 base = self.v[address_operand(inst).index][lane];
    for (const unsigned item : {0U, 1U}) {
      u8* const bytes = in_lds(self, base + offset_of_item(access, item), access.bytes, access.stores);
      for (unsigned word = 0; word < words; ++word) {
        if (access.stores) {
          std::memcpy(bytes + 4 * word, &self.v[inst.operands[1 + item].index + word][lane], 4);
        } else {
          std::memcpy(&self.v[inst.operands[0].index + item * words + word][lane], bytes + 4 * word, 4);
        }
      }
    }
  });
}

/// Each lane reads `from` in the lane `source_of(lane)`, or zero if that is inactive.
template <class SourceOf>
void permute_lanes(wave& self, const instruction& inst, const operand& from, SourceOf source_of) {
  u32 data[most_lanes];
  std::copy_n(self.v[from.index], most_lanes, data);
  const u64 active = self.exec();
  for_lanes(active, [&](unsigned lane) {
    const unsigned source = source_of(lane);
    self.v[inst.operands[0].index][lane] = has_bit(active, source) ? data[source] : 0;
  });
}

void permute_by_address(wave& self, const instruction& inst) {
  permute_lanes(self, inst, inst.operands[2], [&](unsigned lane) {
    return (self.v[inst.operands[1].index][lane] + static_cast<u32>(inst.immediate)) / 4 % target.lanes;
  });
}

/// The pattern is either four choices within a quad, or five bits each to AND, OR and XOR with the lane's number.
void swizzle(wave& self, const instruction& inst) {
  const auto pattern = static_cast<u32>(inst.immediate);
  if (pattern >= 0xc000) stop("this kind of swizzle is not implemented");
  permute_lanes(self, inst, inst.operands[1], [&](unsigned lane) {
    if (pattern >= 0x8000) return lane / 4 * 4 + (pattern >> lane % 4 * 2 & 3);
    return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
  });
}

void scalar_load(wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  const operand& more = inst.operands[2];
  const i64 offset = more.kind == operand_kind::scalar ? i64{self.word(more)} : i64{static_cast<i32>(more.word)};
  const u64 alignment = std::min<u64>(access.bytes, 4);
  const u64 address = (self.bits<u64>(inst.operands[1]) + bits_of(offset + inst.immediate)) / alignment * alignment;
  const place at = in_global_memory(address, access.bytes == 4 ? 1 : access.bytes);  // a word may be read for one byte
  u32 data[16]{};
  if (is_cached(self, at, access.bytes, false)) {
    read_through_caches(self, first_level::scalar, address, access.bytes, data);
  } else {
    std::memcpy(data, at.bytes, access.bytes);
  }
  data[0] = extended(access, data[0]);
  std::copy_n(data, inst.operands[0].words, &self.s[inst.operands[0].index]);
}

/// From the end of a mnemonic, such as "dwordx2", "sbyte", "u16_d16_hi" or "d16_b16".
bool read_width(memory_access& access, std::string type) {
  if (take_back(type, "_d16_hi") || take_front(type, "d16_hi_")) access.part = high_half;
  if (take_back(type, "_d16") || take_front(type, "d16_")) access.part = low_half;
  access.is_signed = type == "sbyte" || type == "sshort" || type[0] == 'i';
  if (type.ends_with("byte") || type.ends_with("short")) {
    access.bytes = type.ends_with("byte") ? 1 : 2;
  } else if (take_front(type, "dword")) {
    access.bytes = static_cast<u8>(type.empty() ? 4 : 4 * std::stoi(type.substr(1)));
  } else if (type.size() > 1 && type.find_first_not_of("0123456789", 1) == std::string::npos) {
    access.bytes = static_cast<u8>(std::stoi(type.substr(1)) / 8);
  }
  return access.bytes != 0;
}

handler bind_atomic(memory_access& access, const std::string& name) {
  using combiner = decltype(access.combine);
  constexpr combiner least = [](u64 old, u64 data, u64 /*expected*/) { return std::min(old, data); };
  constexpr combiner greatest = [](u64 old, u64 data, u64 /*expected*/) { return std::max(old, data); };
  constexpr combiner exchange = [](u64 /*old*/, u64 data, u64 /*expected*/) { return data; };
  constexpr combiner swap_if_equal = [](u64 old, u64 data, u64 expected) { return old == expected ? data : old; };
  static const std::map<std::string, combiner> combiners{
      {"add", [](u64 old, u64 data, u64 /*expected*/) { return old + data; }},
      {"sub", [](u64 old, u64 data, u64 /*expected*/) { return old - data; }},
      {"or", [](u64 old, u64 data, u64 /*expected*/) { return old | data; }},
      {"and", [](u64 old, u64 data, u64 /*expected*/) { return old & data; }},
      {"xor", [](u64 old, u64 data, u64 /*expected*/) { return old ^ data; }},
      {"cmpswap", swap_if_equal},
      {"cmpstore", swap_if_equal},
      {"cmpst", [](u64 old, u64 expected, u64 data) { return old == expected ? data : old; }},  // before gfx11
      {"min", least},
      {"umin", least},
      {"max", greatest},
      {"umax", greatest},
      {"swap", exchange},
      {"wrxchg", exchange},
      {"storexchg", exchange}};
  const auto found = combiners.find(name.substr(0, name.find('_')));
  const bool is_signed_or_float = contains(name, "_i") || contains(name, "_f");
  if (found == combiners.end() || is_signed_or_float) return nullptr;
  access.combine = found->second;
  access.has_second_operand = name.starts_with("cmpst");
  access.bytes = name.ends_with("64") || name.ends_with("x2") ? 8 : 4;
  if (access.space == memory_space::lds) access.returns = contains(name, "_rtn");
  return atomic;
}

handler bind_cache_control(instruction& inst, const std::string& name) {
  if (name == "buffer_wbl2") {
    inst.counts_as = work::write_back;
    return [](wave& self, const instruction& each) { self.writing_back = self.writing_back || each.access.coherent; };
  }
  if (name.starts_with("buffer_wbinvl1") || name == "buffer_gl1_inv" || name == "buffer_invl2") {
    inst.access.coherent = true;
  } else if (name != "buffer_inv" && name != "global_inv") {
    return nullptr;
  }
  return [](wave& self, const instruction& each) {
    if (each.access.coherent) invalidate_caches(self);
  };
}

memory_space take_space(std::string& name) {
  if (take_front(name, "ds_")) return memory_space::lds;
  if (take_front(name, "global_")) return memory_space::global;
  if (take_front(name, "flat_")) return memory_space::flat;
  if (take_front(name, "scratch_")) return memory_space::scratch;
  return take_front(name, "buffer_") ? memory_space::buffer : memory_space::none;
}

}  // namespace

handler bind_memory_instruction(instruction& inst, std::string name) {
  memory_access& access = inst.access;
  if (const handler control = bind_cache_control(inst, name)) return control;
  if (take_front(name, "s_load_")) return read_width(access, name) ? scalar_load : nullptr;
  if (name == "ds_bpermute_b32" || name == "ds_swizzle_b32") {
    inst.counts_as = work::lds_permute;
    return name == "ds_swizzle_b32" ? swizzle : permute_by_address;
  }

  access.space = take_space(name);
  if (access.space == memory_space::none) return nullptr;
  take_front(name, "atomic_");
  access.stores = !name.starts_with("storexchg") && (take_front(name, "store") || take_front(name, "write"));
  if (!access.stores && !take_front(name, "load") && !take_front(name, "read")) return bind_atomic(access, name);
  take_front(name, "_");
  if (take_front(name, "2st64_") || take_front(name, "2addr_stride64_")) access.stride = 64;
  if (take_front(name, "2_") || take_front(name, "2addr_")) access.stride = 1;
  if (!read_width(access, name)) return nullptr;
  return access.stride != 0 ? two_lds_items : access.stores ? store : load;
}

}  // namespace wavesort::interpreter
