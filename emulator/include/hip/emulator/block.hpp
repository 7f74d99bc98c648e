// Runs the threads of one block.
//
// A lane runs until it must wait, then hands the CPU straight to a ready lane of its wave, chosen by the seed. Another
// wave takes over when this one has none, and now and then before. So lanes and waves drift as far apart as the
// kernel's barriers let them. When the whole block has no ready lane, control goes back to grid.hpp.
#pragma once

#include <array>
#include <bit>
#include <hip/emulator/shared_variables.hpp>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

/// As a default argument, where the function was called from.
struct site {
  const char* file = "";
  unsigned line = 0;

  static constexpr site here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {file, line};
  }
};

enum class operation : u8 { none, shuffle, ballot, wave_barrier, inclusive_sum, max, block_barrier, sleep, returned };

struct lane_state {
  fiber* home = nullptr;  ///< null before the thread starts and after it returns
  u64 value = 0;          ///< its operand
  u64 result = 0;         ///< written for it by the last lane to arrive
  site at;                ///< where it last waited
  dim3 index;
  operation waits_in = operation::none;
  u8 source = 0;  ///< the lane that its shuffle reads
  u8 width = 0;   ///< of the group that it waits for
};

struct wave_state {
  u64 present = 0;
  u64 ready = 0;                 ///< never includes the running lane
  u64 sleeping = 0;              ///< in `back_off`
  u64 converging = 0;            ///< in one of HIP's wave functions, which take whichever lanes come
  std::array<u64, 7> arrived{};  ///< in a group operation, by the logarithm of the width
  lane_state* lanes = nullptr;
};

struct block_state {
  alignas(allocation_alignment) std::array<u8, max_shared_bytes + guard_bytes> shared;
  std::array<lane_state, max_block_threads> lanes;
  std::array<wave_state, max_block_threads / lanes_per_wave> waves;
  shared_variables::saved variables;
  dim3 index;
  bool resident = false;
  unsigned returned = 0;
  unsigned at_barrier = 0;
  const lane_state* first_at_barrier = nullptr;
  unsigned votes = 0;
  unsigned barrier_result = 0;  ///< stays valid, since no barrier completes until every thread has left the last
  u64 global_accesses = 0;
  u64 progress_seen = 0;
  unsigned idle_rounds = 0;  ///< times that all its threads waited or slept, since `progress` was `progress_seen`
};

enum class stop_reason : u8 { no_ready_lane, preempted, mismatch, spinning, shared_overrun, no_stack, misuse };

/// The launch that is running. `machine_lock` makes it one, so this need not be thread-local.
struct running_state {
  lane_state* lane = nullptr;
  wave_state* wave = nullptr;
  block_state* block = nullptr;
  unsigned lane_id = 0;
  dim3 thread_index, block_index, block_size, grid_size;
  u64 random = 0;
  u64 progress = 0;      ///< counts what a spinning thread may be waiting for: returns, and atomics that change memory
  u64 idle_atomics = 0;  ///< since the last progress
  unsigned threads = 0;
  unsigned waves = 0;
  std::size_t shared_bytes = 0;
  void (*invoke)(const void*) = nullptr;
  const void* closure = nullptr;
  fiber_pool* fibers = nullptr;
  fiber host;
  stop_reason stopped{};
  const lane_state* other = nullptr;  ///< in a mismatch, the lane that `lane` disagrees with
  std::array<char, 256> misuse{};     ///< what `fail_launch` was told
};

inline constinit running_state now;

/// Seeded, and in [0, bound). The multiplier and increment are Knuth's; only the high bits are used.
[[gnu::always_inline]] inline unsigned random_below(u64 bound) {
  now.random = now.random * 6364136223846793005U + 1442695040888963407U;
  return static_cast<unsigned>((now.random >> 32) * bound >> 32);
}

[[gnu::always_inline]] inline u64 lane_bit(unsigned lane) { return u64{1} << lane; }
[[gnu::always_inline]] inline unsigned lowest_lane(u64 lanes) { return static_cast<unsigned>(__builtin_ctzll(lanes)); }
[[gnu::always_inline]] inline u64 group_of(unsigned lane, unsigned width) {
  return ~u64{0} >> (64 - width) << (lane & ~(width - 1));
}

inline void note_progress() {
  ++now.progress;
  now.idle_atomics = 0;
}

/// Gives each of `members` its result and makes it ready. A ballot's bits count from lane `first`.
inline void complete(wave_state& wave, u64 members, unsigned first) {
  const operation kind = wave.lanes[lowest_lane(members)].waits_in;
  wave.ready |= members;
  if (kind == operation::wave_barrier) return;
  u64 total = 0;
  for (u64 rest = members; rest != 0; rest &= rest - 1) {
    lane_state& lane = wave.lanes[lowest_lane(rest)];
    if (kind == operation::shuffle) {
      lane.result = (members & lane_bit(lane.source)) != 0 ? wave.lanes[lane.source].value : poison_word;
    } else if (kind == operation::inclusive_sum) {
      lane.result = total += lane.value;
    } else if (kind == operation::ballot) {
      total |= lane.value << (lowest_lane(rest) - first);
    } else if (lane.value > total) {
      total = lane.value;
    }
  }
  if (kind == operation::shuffle || kind == operation::inclusive_sum) return;
  if (kind == operation::max && members != group_of(0, lanes_per_wave)) total = poison_word;
  for (u64 rest = members; rest != 0; rest &= rest - 1) wave.lanes[lowest_lane(rest)].result = total;
}

[[gnu::always_inline]] inline bool same_call(const lane_state& a, const lane_state& b) {
  return a.at.line == b.at.line && a.waits_in == b.waits_in;
}

// Once no more lanes can come, those at the earliest line go on, since the others may be waiting past a branch's end.
inline void converge(wave_state& wave) {
  const lane_state* earliest = &wave.lanes[lowest_lane(wave.converging)];
  u64 members = 0;
  for (u64 rest = wave.converging; rest != 0; rest &= rest - 1) {
    const lane_state& lane = wave.lanes[lowest_lane(rest)];
    if (lane.at.line < earliest->at.line) {
      earliest = &lane;
      members = 0;
    }
    if (same_call(lane, *earliest)) members |= lane_bit(lowest_lane(rest));
  }
  wave.converging &= ~members;
  complete(wave, members, 0);
}

/// Moves to a wave that has a ready lane, if the block has one.
[[gnu::noinline]] inline bool pick_wave() {
  unsigned next = random_below(now.waves);
  for (unsigned tried = 0; tried < now.waves; ++tried) {
    wave_state& wave = now.block->waves[next];
    if (wave.converging != 0 && (wave.ready | wave.sleeping) == 0) converge(wave);
    if (wave.ready != 0) {
      now.wave = &wave;
      return true;
    }
    if (++next == now.waves) next = 0;
  }
  return false;
}

/// Makes a ready lane the running one, if the block has one.
[[gnu::always_inline]] inline bool pick_lane() {
  if (now.wave->ready == 0 && !pick_wave()) return false;
  wave_state& wave = *now.wave;
  const unsigned from = random_below(lanes_per_wave);
  const u64 ready = wave.ready;
  const unsigned lane = (from + lowest_lane(ready >> from | ready << ((64 - from) & 63))) & 63;
  wave.ready = ready & ~lane_bit(lane);
  now.lane_id = lane;
  now.lane = wave.lanes + lane;
  now.thread_index = now.lane->index;
  return true;
}

// A fiber whose thread returns goes on with the next thread itself, if that one has not started. A kernel that never
// waits therefore runs a whole block on one stack with no switch.
[[noreturn]] inline void run_threads(transfer_t from) noexcept {
  fiber& self = *now.lane->home;
  arrive(from, self);
  for (;;) {
    now.invoke(now.closure);
    now.lane->home = nullptr;
    now.lane->waits_in = operation::returned;
    ++now.block->returned;
    note_progress();
    fiber* next = pick_lane() ? now.lane->home : &now.host;
    if (next == nullptr) {
      now.lane->home = &self;
    } else {
      now.fibers->release(&self);
      switch_fiber(self, *next);
    }
  }
}

[[gnu::noinline]] inline fiber& start_lane() {
  now.lane->home = now.fibers->acquire(&run_threads);
  if (now.lane->home != nullptr) return *now.lane->home;
  now.stopped = stop_reason::no_stack;
  return now.host;
}

/// The fiber of a ready lane, which becomes the running one, or else the host's.
[[nodiscard, gnu::always_inline]] inline fiber& next_fiber() {
  if (!pick_lane()) return now.host;
  return now.lane->home != nullptr ? *now.lane->home : start_lane();
}

[[nodiscard]] inline fiber& stop(stop_reason reason, const lane_state* other = nullptr) {
  now.stopped = reason;
  now.other = other;
  return now.host;
}

/// Lets other blocks run; the caller stays ready.
[[nodiscard]] inline fiber& preempt() {
  now.wave->ready |= lane_bit(now.lane_id);
  return stop(stop_reason::preempted);
}

[[gnu::always_inline]] inline lane_state& wait_in(operation kind, site at, unsigned width) {
  lane_state& lane = *now.lane;
  lane.waits_in = kind;
  lane.at = at;
  lane.width = static_cast<u8>(width);
  return lane;
}

[[nodiscard, gnu::noinline]] inline fiber& meet_group(operation kind, site at, unsigned width) {
  const lane_state& lane = wait_in(kind, at, width);
  wave_state& wave = *now.wave;
  const u64 members = group_of(now.lane_id, width) & wave.present;
  u64& arrived = wave.arrived[lowest_lane(width)];
  if (const u64 earlier = arrived & members; earlier != 0 && !same_call(lane, wave.lanes[lowest_lane(earlier)])) {
    return stop(stop_reason::mismatch, &wave.lanes[lowest_lane(earlier)]);
  }
  arrived |= lane_bit(now.lane_id);
  if ((arrived & members) == members) {
    arrived &= ~members;
    complete(wave, members, now.lane_id & ~(width - 1));
    // Rarely, because a wave's stacks fit the cache and a block's do not.
    if (random_below(32 * lanes_per_wave) < width) pick_wave();
  }
  return next_fiber();
}

/// An operation that all the lanes of the caller's group must make, from the same line.
template <unsigned Width>
[[gnu::always_inline]] inline u64 with_group(operation kind, site at, u64 value = 0, unsigned source = 0) {
  static_assert(std::has_single_bit(Width) && Width <= lanes_per_wave, "a group is a power of two, up to a wave");
  lane_state& lane = *now.lane;
  lane.value = value;
  lane.source = static_cast<u8>(source);
  switch_fiber(*lane.home, meet_group(kind, at, Width));
  return lane.result;
}

/// An operation among the lanes that reach it, as HIP's own are.
[[gnu::noinline]] inline u64 with_active_lanes(operation kind, site at, u64 value, unsigned source = 0) {
  lane_state& lane = wait_in(kind, at, 0);
  wave_state& wave = *now.wave;
  lane.value = value;
  lane.source = static_cast<u8>(source);
  wave.converging |= lane_bit(now.lane_id);
  if ((wave.ready | wave.sleeping) == 0) converge(wave);
  switch_fiber(*lane.home, next_fiber());
  return lane.result;
}

// The lane that a shuffle reads. A relative shuffle that would leave the group reads the caller.
inline unsigned lane_at(unsigned lane, unsigned width) { return (now.lane_id & ~(width - 1)) | (lane & (width - 1)); }
inline unsigned lane_across(unsigned mask, unsigned width) { return now.lane_id ^ (mask < width ? mask : 0); }
inline unsigned lane_below(unsigned delta, unsigned width) {
  return now.lane_id - (delta <= (now.lane_id & (width - 1)) ? delta : 0);
}
inline unsigned lane_above(unsigned delta, unsigned width) {
  return now.lane_id + (delta < width - (now.lane_id & (width - 1)) ? delta : 0);
}

[[nodiscard, gnu::noinline]] inline fiber& meet_block(site at, bool vote) {
  const lane_state& lane = wait_in(operation::block_barrier, at, 0);
  block_state& block = *now.block;
  if (block.at_barrier++ == 0) {
    block.first_at_barrier = &lane;
  } else if (!same_call(lane, *block.first_at_barrier)) {
    return stop(stop_reason::mismatch, block.first_at_barrier);
  }
  block.votes += vote ? 1 : 0;
  if (block.at_barrier == now.threads) {
    block.barrier_result = block.votes;
    block.at_barrier = block.votes = 0;
    for (unsigned i = 0; i < now.waves; ++i) block.waves[i].ready = block.waves[i].present;
    if (random_below(8) == 0) return preempt();
    pick_wave();
  }
  return next_fiber();
}

/// Returns how many threads voted.
[[gnu::always_inline]] inline unsigned block_barrier(site at, bool vote) {
  fiber& self = *now.lane->home;
  switch_fiber(self, meet_block(at, vote));
  return now.block->barrier_result;
}

/// The caller sleeps until its block is next resumed.
[[gnu::noinline]] inline void sleep(site at) {
  const lane_state& lane = wait_in(operation::sleep, at, 0);
  now.wave->sleeping |= lane_bit(now.lane_id);
  switch_fiber(*lane.home, next_fiber());
}

/// May let other threads run first. `address` is null for a fence.
[[gnu::noinline]] inline void before_atomic(const void* address) {
  constexpr u64 spin_limit = u64{1} << 24;
  block_state& block = *now.block;
  fiber& self = *now.lane->home;
  if (++now.idle_atomics > spin_limit) switch_fiber(self, stop(stop_reason::spinning));
  if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(&block.shared) >= max_shared_bytes) {
    // The odds fall as the block goes on, so that one with three accesses is likely to be stopped between them, and one
    // with thousands is stopped a few dozen times.
    if (block.global_accesses < 8192) ++block.global_accesses;
    if (random_below(6 + block.global_accesses) < 3) {
      switch_fiber(self, preempt());
      return;
    }
  }
  if (random_below(32) != 0) return;
  now.wave->ready |= lane_bit(now.lane_id);
  if (random_below(32) == 0) pick_wave();
  switch_fiber(self, next_fiber());
}

/// Ends the running launch with a fault, whose message is made as by `printf`. It does not return.
template <class... Arguments>
[[gnu::cold]] void fail_launch(const char* format, Arguments... arguments) {
  std::snprintf(now.misuse.data(), now.misuse.size(), format, arguments...);
  switch_fiber(*now.lane->home, stop(stop_reason::misuse));
}

inline void* dynamic_shared(std::size_t bytes) {
  if (bytes > now.shared_bytes) switch_fiber(*now.lane->home, stop(stop_reason::shared_overrun));
  return now.block->shared.data();
}

}  // namespace wavesort::emulator
#pragma GCC visibility pop
