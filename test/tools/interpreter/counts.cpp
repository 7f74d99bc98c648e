#include "counts.hpp"

#include <algorithm>
#include <utility>

#include "addressing.hpp"
#include "caches.hpp"

namespace wavesort::interpreter {
namespace {

std::vector<launch_counts> all_counts;

/// LDS serves 128 bytes of lanes a cycle, from 32 banks. Lanes share a word that they read or write, but not that of
/// an atomic.
u64 lds_cycles(const wave& self, const instruction& inst, u32 offset) {
  constexpr unsigned banks = 32;
  const u32* const addresses = self.v[address_operand(inst).index];
  const unsigned together = banks / std::bit_ceil((inst.access.bytes + 3U) / 4);
  u64 cycles = 0;
  for (unsigned first = 0; first < target.lanes; first += together) {
    u32 queues[banks][banks];
    u8 lengths[banks]{};
    for_lanes(self.exec() & ((u64{1} << together) - 1) << first, [&](unsigned lane) {
      const u32 word = (addresses[lane] + offset) / 4;
      u32* const queue = queues[word % banks];
      u8& length = lengths[word % banks];
      if (inst.access.combine != nullptr || std::count(queue, queue + length, word) == 0) queue[length++] = word;
    });
    cycles += std::max<u8>(std::ranges::max(lengths), 1);
  }
  return cycles;
}

u64 lines_touched(wave& self, const instruction& inst) {
  u64 lines[most_lanes];
  u64 length = 0;
  for_lanes(self.exec(), [&](unsigned lane) {
    const place at = locate(self, inst, lane);
    const u64 line = address_of(at.bytes) / line_bytes;
    if (at.in_device_memory && std::count(lines, lines + length, line) == 0) lines[length++] = line;
  });
  return length;
}

}  // namespace

launch_counts& new_counts() { return all_counts.emplace_back(); }

std::vector<launch_counts> take_counts() { return std::exchange(all_counts, {}); }

void count(launch_counts& counts, wave& self, const instruction& inst) {
  const memory_access& access = inst.access;
  if (inst.counts_as == work::vector) {
    ++counts.vector_instructions;
  } else if (inst.counts_as == work::write_back) {
    ++counts.write_backs;
  } else if (inst.counts_as == work::lds_permute) {
    counts.lds_cycles += target.lanes / 32;
  } else if (access.stride != 0) {
    for (const unsigned item : {0U, 1U}) counts.lds_cycles += lds_cycles(self, inst, offset_of_item(access, item));
  } else if (access.space == memory_space::lds) {
    counts.lds_cycles += lds_cycles(self, inst, static_cast<u32>(inst.immediate));
  } else if (access.space != memory_space::none) {
    counts.lines += lines_touched(self, inst);
  }
}

}  // namespace wavesort::interpreter
