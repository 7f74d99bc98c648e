// Finds races in LDS between the waves of a block, whether or not this schedule lets them do harm.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "wave.hpp"

namespace wavesort::interpreter {

/// Keeps a vector clock for each wave of one block. Barriers order waves. So does a word of LDS that one lane of a wave
/// changes by an atomic, and that another wave then polls by a volatile load.
///
/// Two accesses to a byte race if nothing orders them, unless both are reads or both are atomic.
class race_finder {
 public:
  explicit race_finder(u64 lds_bytes) : accesses_(lds_bytes) {}

  /// Runs `inst`, and stops the program if it races with an earlier instruction.
  void run(wave& self, const instruction& inst);

 private:
  static constexpr unsigned most_waves = 32;
  /// For each wave, how many of its releases have been seen.
  using clock = std::array<u32, most_waves>;

  enum class use : u8 { read, write, atomic };
  struct access {
    const instruction* inst;
    u32 releases;  ///< by its wave before it
    u8 wave;
    use kind;
  };

  struct wave_state {
    clock seen{};
    u64 barriers = 0;  ///< that it has passed
  };

  void note_accesses(wave& self, const instruction& inst);
  void note(const wave& self, const instruction& inst, use kind, u64 address);
  void release(const wave& self, clock& into);
  void acquire(const wave& self, const clock& from);

  std::array<wave_state, most_waves> waves_{};
  std::array<clock, 2> barriers_{};  ///< used in turn, since a wave may signal one before another has left the last
  std::map<u64, clock> words_;
  std::vector<std::vector<access>> accesses_;  ///< to each byte, but for those that a later one stands for
};

}  // namespace wavesort::interpreter
