// Runs one kernel to its end.
#pragma once

#include "code_object.hpp"

namespace wavesort::interpreter {

using extent = std::array<u32, 3>;

struct launch {
  /// `values` points to each argument that the source names.
  launch(const kernel& launched, extent blocks, extent threads, u64 dynamic_lds_bytes, void* const* values);

  /// Blocks start in order. A wave that is picked at random runs for a random number of instructions.
  void run() const;

  const kernel* code;
  extent grid;
  extent block;
  u64 lds_bytes;
  std::vector<u8> arguments;
};

/// WAVESORT_SEED, or 1. It sets the schedule, the junk in registers and LDS, and the order of the lanes in an atomic.
u64 seed();

/// Lines that name the running instruction, its kernel and the seed. They are empty between launches.
std::string current_position();

u64 most_lds_bytes();

/// How many blocks a compute unit holds at once, by their registers and their LDS.
unsigned blocks_a_unit(const kernel& code, unsigned threads, u64 dynamic_lds_bytes);

}  // namespace wavesort::interpreter
