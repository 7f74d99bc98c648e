#include "races.hpp"

#include <algorithm>
#include <bit>

#include "addressing.hpp"

namespace wavesort::interpreter {

void race_finder::run(wave& self, const instruction& inst) {
  if (u64& passed = waves_[self.index].barriers; passed != self.awaited_barrier) {
    passed = self.awaited_barrier;
    acquire(self, barriers_[passed % 2]);
  }
  if (inst.access.space == memory_space::lds || inst.access.space == memory_space::flat) note_accesses(self, inst);
  const u64 signalled = self.signalled_barrier;
  inst.run(self, inst);
  if (self.signalled_barrier != signalled) release(self, barriers_[self.signalled_barrier % 2]);
}

void race_finder::note_accesses(wave& self, const instruction& inst) {
  const memory_access& how = inst.access;
  const bool polls = how.coherent && how.combine == nullptr && !how.stores;
  const use kind = how.combine != nullptr || polls ? use::atomic : how.stores ? use::write : use::read;
  for_lanes(self.exec(), [&](unsigned lane) {
    if (how.stride != 0) {
      const u32 base = self.v[address_operand(inst).index][lane];
      for (const unsigned item : {0U, 1U}) note(self, inst, kind, base + offset_of_item(how, item));
      return;
    }
    const u64 address = address_of(locate(self, inst, lane).bytes) - address_of(self.owner->lds.data());
    if (address >= accesses_.size()) return;
    if (polls) acquire(self, words_[address]);
    note(self, inst, kind, address);
    if (how.combine != nullptr && std::has_single_bit(self.exec())) release(self, words_[address]);
  });
}

void race_finder::note(const wave& self, const instruction& inst, use kind, u64 address) {
  const clock& seen = waves_[self.index].seen;
  for (u64 byte = address; byte < std::min<u64>(address + inst.access.bytes, accesses_.size()); ++byte) {
    std::erase_if(accesses_[byte], [&](const access& earlier) {
      const bool is_ordered = earlier.wave == self.index || earlier.releases < seen[earlier.wave];
      if (!is_ordered && (kind != earlier.kind || kind == use::write)) {
        stop("wave " + std::to_string(self.index) + " races for byte " + std::to_string(byte) + " of LDS with wave " +
             std::to_string(earlier.wave) + ", at " + earlier.inst->text);
      }
      return is_ordered && (kind == earlier.kind || kind == use::write);
    });
    accesses_[byte].push_back({&inst, seen[self.index], self.index, kind});
  }
}

void race_finder::release(const wave& self, clock& into) {
  clock& seen = waves_[self.index].seen;
  ++seen[self.index];
  for (unsigned i = 0; i < most_waves; ++i) into[i] = std::max(into[i], seen[i]);
}

void race_finder::acquire(const wave& self, const clock& from) {
  clock& seen = waves_[self.index].seen;
  for (unsigned i = 0; i < most_waves; ++i) seen[i] = std::max(seen[i], from[i]);
}

}  // namespace wavesort::interpreter
