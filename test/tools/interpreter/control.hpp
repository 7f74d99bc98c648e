// What a program can ask of the interpreter beyond the HIP runtime.
#pragma once

#include <cstdint>
#include <vector>

namespace wavesort::interpreter {

struct settings {
  /// Each cache keeps a line for as long as the code allows, so that a missing fence shows as stale data.
  bool stale_caches = true;
  unsigned compute_units = 104;
  /// The blocks that run at once. With one, no block spins, so the counts are those of the work alone.
  unsigned resident_blocks = 24;
  bool counting = false;
  /// Stops at two accesses to LDS that nothing orders, by different waves. It takes several times as long.
  bool finds_races = false;
};

/// They may be changed between launches.
settings& current_settings();

/// The work of one launch, with the banks and the cache lines of gfx9. Instructions are those of whole waves.
struct launch_counts {
  unsigned threads = 0;
  unsigned vector_registers = 0;
  std::uint64_t lds_bytes = 0;
  unsigned waves_a_unit = 0;  ///< that a compute unit holds at once
  std::uint64_t vector_instructions = 0;
  std::uint64_t lds_cycles = 0;
  std::uint64_t lines = 0;        ///< of 128 bytes, summed over the accesses to device memory
  std::uint64_t write_backs = 0;  ///< of an L2
};

/// Returns and forgets the counts of the launches that ran while `counting` was set.
std::vector<launch_counts> take_counts();

}  // namespace wavesort::interpreter
