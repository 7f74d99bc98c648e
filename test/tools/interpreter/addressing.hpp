// Where one lane's access goes.
#pragma once

#include "device_memory.hpp"
#include "wave.hpp"

namespace wavesort::interpreter {

struct place {
  u8* bytes;
  bool in_device_memory = false;
};

/// Outside LDS, hardware reads zero and drops a write. A compiler may rely on the first, so only a write stops the run.
inline u8* in_lds(const wave& self, u32 address, u64 bytes, bool writes) {
  static u8 zeros[16];
  std::vector<u8>& lds = self.owner->lds;
  if (address + bytes <= lds.size()) return &lds[address];
  if (writes) stop("a write went outside the block's LDS");
  return zeros;
}

inline u8* in_scratch(wave& self, unsigned lane, u32 address, u64 bytes) {
  const u64 each = self.scratch.size() / most_lanes;
  if (address + bytes > each) stop("an access went outside the lane's private memory");
  return &self.scratch[lane * each + address];
}

inline place in_global_memory(u64 address, u64 bytes) {
  if (is_allocated(address, bytes)) return {pointer_to(address), true};
  if (!is_mapped(address, bytes)) stop("an access went outside every allocation");
  return {pointer_to(address)};
}

/// A buffer instruction names its data first, and any other only if it gives a result.
inline const operand& address_operand(const instruction& inst) {
  const memory_access& access = inst.access;
  const bool gives_result = access.combine != nullptr ? access.returns : !access.stores;
  return inst.operands[gives_result || access.space == memory_space::buffer ? 1 : 0];
}

/// An instruction that has a scalar base names it last.
inline place locate(wave& self, const instruction& inst, unsigned lane) {
  const memory_access& access = inst.access;
  const operand& address = address_operand(inst);
  const operand& base = inst.operands[inst.operand_count - 1U];
  const bool writes = access.stores || access.combine != nullptr;
  const u32 own = address.kind == operand_kind::off ? 0 : self.v[address.index][lane];
  const u32 near = own + static_cast<u32>(inst.immediate);
  if (access.space == memory_space::lds) return {in_lds(self, near, access.bytes, writes)};
  if (access.space == memory_space::scratch) {
    return {in_scratch(self, lane, near + (base.kind == operand_kind::off ? 0 : self.word(base)), access.bytes)};
  }
  // Compiled HIP uses buffers only for private memory, and its base counts the bytes of all the lanes.
  if (access.space == memory_space::buffer)
    return {in_scratch(self, lane, near + self.word(base) / target.lanes, access.bytes)};

  const u64 far = static_cast<u64>(inst.immediate) +
                  (address.words == 2 ? self.pair(address.index, lane) : own + self.bits<u64>(base));
  const u64 aperture = access.space == memory_space::flat ? far >> 32 : 0;
  if (aperture == lds_aperture) return {in_lds(self, static_cast<u32>(far), access.bytes, writes)};
  if (aperture == private_aperture) return {in_scratch(self, lane, static_cast<u32>(far), access.bytes)};
  return in_global_memory(far, access.bytes);
}

/// Of item 0 or 1 of an LDS access to two.
inline u32 offset_of_item(const memory_access& access, unsigned item) {
  return static_cast<u32>(access.offsets[item]) * access.stride * access.bytes;
}

}  // namespace wavesort::interpreter
