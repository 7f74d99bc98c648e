// Runs the blocks of one launch on the calling thread, and explains why a launch cannot finish.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <hip/emulator/block.hpp>
#include <vector>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

struct launch_config {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  hipStream_t stream = nullptr;
};

struct kernel_call {
  launch_config config;
  void (*invoke)(const void* closure) = nullptr;
  const void* code = nullptr;  ///< an address in the kernel's module
};

/// Saturates at 2^32, which is past every limit.
inline u64 volume(dim3 size) {
  constexpr u64 limit = u64{1} << 32;
  const u64 plane = u64{size.x} * size.y;
  const u64 all = std::min(plane, limit) * size.z;
  return std::min(all, limit);
}

inline dim3 position(unsigned linear, dim3 size) {
  return {linear % size.x, linear / size.x % size.y, linear / size.x / size.y};
}

/// The limits on blocks and threads are AMD's, which are the narrowest.
inline hipError_t check_limits(const launch_config& config) {
  const u64 blocks = volume(config.grid);
  const u64 threads = volume(config.block);
  const char* broken = nullptr;
  if (blocks == 0 || threads == 0) {
    broken = "it is empty";
  } else if (threads > max_block_threads) {
    broken = "a block has at most 1024 threads";
  } else if (blocks * threads >= u64{1} << 32) {
    broken = "blocks times threads must stay under 2^32";
  } else if (config.shared_bytes > machine.shared_bytes) {
    broken = shared_memory_rule;
  } else {
    return hipSuccess;
  }
  report_fault("refused a launch of (%u,%u,%u) blocks of (%u,%u,%u) threads with %zu shared bytes: %s", config.grid.x,
               config.grid.y, config.grid.z, config.block.x, config.block.y, config.block.z, config.shared_bytes,
               broken);
  return hipErrorInvalidConfiguration;
}

class grid_runner {
 public:
  hipError_t run(const kernel_call& call, const void* closure) {
    begin(call, closure);
    hipError_t error = hipSuccess;
    for (std::size_t slot = 0; error == hipSuccess && finished_ < blocks_;) {
      slot = pick_slot(slot);
      block_state& block = *slots_[slot];
      if (!block.resident) start(block);
      resume(block);
      error = review(block);
    }
    if (error != hipSuccess) abandon();
    std::array<char, 96> writer{};
    std::snprintf(writer.data(), writer.size(), "launch %llu, of %u blocks of %u threads",
                  static_cast<unsigned long long>(machine.launches), blocks_, now.threads);
    if (!the<device_heap>().check_guards(writer.data()) && error == hipSuccess) error = hipErrorIllegalAddress;
    return error;
  }

 private:
  // A stack takes two memory mappings, and Linux allows a process 65,530 by default.
  static constexpr unsigned max_resident_threads = 16384;
  // A loop may back off a bounded number of times, or wait for a plain store, so one idle round proves nothing.
  static constexpr unsigned deadlock_rounds = 1024;
  static constexpr u8 shared_guard = 0xf3;

  void begin(const kernel_call& call, const void* closure) {
    ++machine.launches;
    blocks_ = static_cast<unsigned>(volume(call.config.grid));
    started_ = finished_ = 0;
    now.grid_size = call.config.grid;
    now.block_size = call.config.block;
    now.threads = static_cast<unsigned>(volume(call.config.block));
    now.waves = (now.threads + lanes_per_wave - 1) / lanes_per_wave;
    now.shared_bytes = call.config.shared_bytes;
    now.invoke = call.invoke;
    now.closure = closure;
    now.fibers = &fibers_;
    note_progress();

    // SplitMix64's finaliser, so that neighbouring seeds give unrelated schedules.
    u64 mixed = seed_while_locked() * 0x9e3779b97f4a7c15U + (u64{blocks_} << 11 | now.threads);
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    now.random = mixed ^ mixed >> 31;
    next_block_ = random_below(blocks_);
    do stride_ = 1 + random_below(blocks_);
    while (!coprime(stride_, blocks_));

    // Where `__shared__` variables cannot be found, they are private to a block only if it is alone.
    slot_count_ = variables_.prepare(call.code) ? machine.resident_blocks : 1;
    slot_count_ = std::min({slot_count_, blocks_, max_resident_threads / now.threads});
    while (slots_.size() < slot_count_) slots_.push_back(new block_state);
  }

  static bool coprime(unsigned a, unsigned b) { return b == 0 ? a == 1 : coprime(b, a % b); }

  /// Any slot that has work, and another than `last` if there is one.
  [[nodiscard]] std::size_t pick_slot(std::size_t last) const {
    std::size_t slot = last + 1 + random_below(slot_count_ - 1);
    while (started_ == blocks_ && !slots_[slot % slot_count_]->resident) ++slot;
    return slot % slot_count_;
  }

  void start(block_state& block) {
    // A stride that is coprime to the count visits every block once.
    block.index = position(next_block_, now.grid_size);
    next_block_ = static_cast<unsigned>((u64{next_block_} + stride_) % blocks_);
    ++started_;
    block.resident = true;
    block.returned = block.at_barrier = block.votes = block.idle_rounds = 0;
    block.global_accesses = 0;
    block.variables.indices.clear();

    allow_access(block.shared.data(), block.shared.size());
    std::memset(block.shared.data(), poison_byte, now.shared_bytes);
    std::memset(block.shared.data() + now.shared_bytes, shared_guard, guard_bytes);
    forbid_access(block.shared.data() + now.shared_bytes, block.shared.size() - now.shared_bytes);

    lane_state* lane = block.lanes.data();
    for (dim3 i(0, 0, 0); i.z < now.block_size.z; ++i.z) {
      for (i.y = 0; i.y < now.block_size.y; ++i.y) {
        for (i.x = 0; i.x < now.block_size.x; ++i.x, ++lane) {
          lane->index = i;
          lane->waits_in = operation::none;
        }
      }
    }
    for (unsigned first = 0; first < now.threads; first += lanes_per_wave) {
      const unsigned lanes = std::min(now.threads - first, lanes_per_wave);
      const u64 present = ~u64{0} >> (64 - lanes);
      block.waves[first / lanes_per_wave] = {.present = present, .ready = present, .lanes = &block.lanes[first]};
    }
  }

  void resume(block_state& block) {
    for (unsigned i = 0; i < now.waves; ++i) {
      block.waves[i].ready |= block.waves[i].sleeping;
      block.waves[i].sleeping = 0;
    }
    now.block = &block;
    now.block_index = block.index;
    now.wave = &block.waves[random_below(now.waves)];
    now.stopped = stop_reason::no_ready_lane;
    variables_.restore(block.variables);
    switch_fiber(now.host, next_fiber());
    variables_.save(block.variables);
  }

  /// Decides what it means that `block` has stopped.
  hipError_t review(block_state& block) {
    switch (now.stopped) {
      case stop_reason::preempted:
        return hipSuccess;
      case stop_reason::mismatch:
        return divergence(*now.lane, *now.other);
      case stop_reason::spinning:
        return fault("deadlock: millions of atomic accesses have changed nothing");
      case stop_reason::shared_overrun:
        return fault("the type given to block_memory is larger than the launch's shared memory");
      case stop_reason::misuse:
        return fault(now.misuse.data());
      case stop_reason::no_stack:
        return fault("no stack could be mapped for a thread", hipErrorOutOfMemory);
      case stop_reason::no_ready_lane:
        break;
    }
    if (block.returned == now.threads) return finish(block);
    for (unsigned i = 0; i < now.waves; ++i) {
      const wave_state& wave = block.waves[i];
      if (wave.sleeping != 0) return note_idle(block, wave.lanes[lowest_lane(wave.sleeping)]);
    }
    return explain_stall(block);
  }

  hipError_t finish(block_state& block) {
    block.resident = false;
    ++finished_;
    if (!is_filled(block.shared.data() + now.shared_bytes, guard_bytes, shared_guard)) {
      return fault("out-of-bounds write past the end of shared memory", hipErrorIllegalAddress);
    }
    if (now.shared_bytes + block.variables.bytes.size() > machine.shared_bytes) {
      return fault(shared_memory_rule, hipErrorInvalidConfiguration);
    }
    return hipSuccess;
  }

  hipError_t note_idle(block_state& block, const lane_state& sleeper) {
    if (block.progress_seen != now.progress) block.idle_rounds = 0;
    block.progress_seen = now.progress;
    ++block.idle_rounds;
    for (std::size_t slot = 0; slot < slot_count_; ++slot) {
      const block_state& each = *slots_[slot];
      const bool stuck = each.progress_seen == now.progress && each.idle_rounds >= deadlock_rounds;
      if (each.resident ? !stuck : started_ < blocks_) return hipSuccess;
    }
    text cause{};
    std::snprintf(cause.data(), cause.size(), "deadlock: every resident block spins, with %u not started; %.200s",
                  blocks_ - started_, describe(sleeper).data());
    return fault(cause.data());
  }

  /// No thread can run and none sleeps, so some wait for a thread that has returned or waits elsewhere.
  [[nodiscard]] hipError_t explain_stall(const block_state& block) const {
    const lane_state* lanes = block.lanes.data();
    for (unsigned i = 0; i < now.threads; ++i) {
      if (lanes[i].waits_in == operation::returned) continue;
      const unsigned width = lanes[i].width != 0 ? lanes[i].width : max_block_threads;
      const unsigned first = i & ~(width - 1);
      for (unsigned j = first; j < first + width && j < now.threads; ++j) {
        if (!same_call(lanes[i], lanes[j]) || lanes[i].width != lanes[j].width) return divergence(lanes[i], lanes[j]);
      }
    }
    return fault("no thread can run");
  }

  using text = std::array<char, 512>;

  static text describe(const lane_state& lane) {
    constexpr std::array names{"nothing",  "a shuffle",     "a ballot", "wave_barrier", "wave_inclusive_sum",
                               "wave_max", "__syncthreads", "back_off"};
    text out{};
    const auto [x, y, z] = lane.index;
    if (lane.waits_in == operation::returned) {
      std::snprintf(out.data(), out.size(), "thread (%u,%u,%u) has returned", x, y, z);
    } else {
      std::snprintf(out.data(), out.size(), "thread (%u,%u,%u) waits in %s at %s:%u", x, y, z,
                    names[static_cast<std::size_t>(lane.waits_in)], lane.at.file, lane.at.line);
    }
    return out;
  }

  [[nodiscard]] hipError_t divergence(const lane_state& waiter, const lane_state& other) const {
    text cause{};
    std::snprintf(cause.data(), cause.size(), "divergent %s: %.230s, but %.230s",
                  waiter.waits_in == operation::block_barrier ? "barrier" : "wave operation", describe(waiter).data(),
                  describe(other).data());
    return fault(cause.data());
  }

  [[nodiscard]] hipError_t fault(const char* cause, hipError_t error = hipErrorLaunchFailure) const {
    report_fault("%s; in block (%u,%u,%u) of launch %llu, of %u blocks of %u threads", cause, now.block_index.x,
                 now.block_index.y, now.block_index.z, static_cast<unsigned long long>(machine.launches), blocks_,
                 now.threads);
    return error;
  }

  void abandon() {
    for (block_state* block : slots_) {
      block->resident = false;
      for (lane_state& lane : block->lanes) {
        if (lane.home != nullptr) fibers_.abandon(lane.home, &run_threads);
        lane.home = nullptr;
      }
    }
  }

  fiber_pool fibers_;
  shared_variables variables_;
  std::vector<block_state*> slots_;
  unsigned slot_count_ = 0;
  unsigned blocks_ = 0;
  unsigned started_ = 0;
  unsigned finished_ = 0;
  unsigned next_block_ = 0;
  unsigned stride_ = 0;
};

}  // namespace wavesort::emulator
#pragma GCC visibility pop
