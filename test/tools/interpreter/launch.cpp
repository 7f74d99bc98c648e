#include "launch.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <utility>

#include "caches.hpp"
#include "counts.hpp"
#include "device_memory.hpp"
#include "races.hpp"

namespace wavesort::interpreter {
namespace {

constexpr u64 longest_turn = 400;
constexpr u32 dynamic_stack_bytes = 16384;

const kernel* running_kernel = nullptr;
const wave* running_wave = nullptr;

std::mt19937_64& dice() {
  static std::mt19937_64 generator(seed());
  return generator;
}

unsigned waves_in(unsigned threads) { return (threads + target.lanes - 1) / target.lanes; }

u64 volume(extent sizes) { return u64{sizes[0]} * sizes[1] * sizes[2]; }

extent position_in(extent sizes, u64 index) {
  return {static_cast<u32>(index % sizes[0]), static_cast<u32>(index / sizes[0] % sizes[1]),
          static_cast<u32>(index / sizes[0] / sizes[1])};
}

using device_copy = std::unique_ptr<u8, decltype(&release)>;

device_copy copy_to_device(const void* from, u64 bytes) {
  device_copy copy(allocate(bytes), &release);
  std::memcpy(copy.get(), from, bytes);
  return copy;
}

/// The HSA packet from which a kernel may read its launch's sizes.
device_copy dispatch_packet(const launch& work) {
  const extent& threads = work.block;
  const u32 words[16] = {3 << 16,
                         threads[0] | threads[1] << 16,
                         threads[2],
                         work.grid[0] * threads[0],
                         work.grid[1] * threads[1],
                         work.grid[2] * threads[2],
                         work.code->descriptor->private_bytes,
                         static_cast<u32>(work.lds_bytes)};
  return copy_to_device(words, sizeof words);
}

class scheduler {
 public:
  explicit scheduler(const launch& work)
      : work_(work),
        descriptor_(*work.code->descriptor),
        arguments_(copy_to_device(work.arguments.data(), work.arguments.size())),
        packet_(dispatch_packet(work)) {
    if (descriptor_.preloaded_arguments != 0) stop("preloaded arguments are not implemented");
    if (!current_settings().counting) return;
    counts_ = &new_counts();
    *counts_ = {static_cast<unsigned>(volume(work.block)), work.code->vector_registers, work.lds_bytes};
    counts_->waves_a_unit = blocks_a_unit(*work.code, counts_->threads, work.lds_bytes - descriptor_.lds_bytes) *
                            waves_in(counts_->threads);
  }

  void run() {
    const u64 blocks = volume(work_.grid);
    for (u64 started = 0; started < blocks || !blocks_.empty();) {
      while (started < blocks && blocks_.size() < current_settings().resident_blocks) start_block(started++);
      take_turn();
    }
  }

 private:
  void take_turn() {
    const u64 roll = dice()();
    std::unique_ptr<wave>& chosen = waves_[static_cast<u32>(roll) % waves_.size()];
    wave& self = *chosen;
    if (self.awaited_barrier > self.owner->barriers) return;
    running_wave = &self;
    self.ends_turn = false;
    race_finder* const races = races_.empty() ? nullptr : &races_.at(self.owner);
    for (u64 left = (roll >> 32) % longest_turn + 1; left != 0 && !self.ends_turn; --left) {
      const instruction& inst = *self.next++;
      if (counts_ != nullptr) count(*counts_, self, inst);
      if (races == nullptr) {
        inst.run(self, inst);
      } else {
        races->run(self, inst);
      }
    }
    running_wave = nullptr;
    if (!self.done) return;
    if (self.owner->waves == 0) {
      races_.erase(self.owner);
      std::erase_if(blocks_, [&](const auto& each) { return each.get() == self.owner; });
    }
    spare_waves.push_back(std::exchange(chosen, std::move(waves_.back())));
    waves_.pop_back();
  }

  void start_block(u64 index) {
    block& owner = *blocks_.emplace_back(std::make_unique<block>());
    owner.compute_unit = static_cast<unsigned>(index % current_settings().compute_units);
    owner.lds.resize(work_.lds_bytes);
    if (current_settings().finds_races) races_.emplace(&owner, work_.lds_bytes);
    auto junk = static_cast<u32>(dice()());
    for (u8& byte : owner.lds) byte = static_cast<u8>((junk += 0x9e37'79b9) >> 24);
    for (u64 thread = 0; thread < volume(work_.block); thread += target.lanes) {
      wave& self = new_wave();
      self.owner = &owner;
      self.index = static_cast<u8>(owner.waves++);
      set_scalar_registers(self, position_in(work_.grid, index));
      set_thread_ids(self, thread);
    }
  }

  /// Its registers and its private memory hold junk.
  wave& new_wave() {
    if (spare_waves.empty()) spare_waves.push_back(std::make_unique<wave>());
    wave& self = *waves_.emplace_back(std::move(spare_waves.back()));
    spare_waves.pop_back();
    const u32 junk = static_cast<u32>(dice()()) | 1;
    for (u32 index = 0; index < work_.code->vector_registers; ++index) {
      for (u32 lane = 0; lane < most_lanes; ++lane) self.v[index][lane] = junk * (index * most_lanes + lane + 1);
    }
    for (u32 index = 0; index < std::size(self.s); ++index) self.s[index] = junk * (index + 77);
    self.scc = has_bit(junk, 31);
    self.done = self.writing_back = false;
    self.signalled_barrier = self.awaited_barrier = 0;
    self.next = instruction_at(address_of(&descriptor_) + static_cast<u64>(descriptor_.entry));
    const u64 private_bytes = descriptor_.private_bytes + (work_.code->has_dynamic_stack ? dynamic_stack_bytes : 0);
    self.scratch.assign(most_lanes * private_bytes, static_cast<u8>(junk));
    return self;
  }

  /// The descriptor has a bit for each value that the kernel wants, and they fill the registers in a fixed order.
  void set_scalar_registers(wave& self, extent block_id) const {
    u8 next = 0;
    const auto give = [&](bool wanted, u64 value, u8 words) {
      if (!wanted) return;
      self.set({operand_kind::scalar, words, next}, value);
      next += words;
    };
    const u16 wants = descriptor_.properties;
    give(has_bit(wants, 0), 0, 4);  // the buffer of private memory
    give(has_bit(wants, 1), address_of(packet_.get()), 2);
    give(has_bit(wants, 2), 0, 2);  // the queue
    give(has_bit(wants, 3), address_of(arguments_.get()), 2);
    give(has_bit(wants, 4), 0, 2);  // the dispatch's number
    give(has_bit(wants, 5), 0, 2);  // flat scratch
    give(has_bit(wants, 6), descriptor_.private_bytes, 1);

    const u32 resources = descriptor_.resources_2;
    if (has_bit(resources, 10)) stop("a register of facts about the block is not implemented");
    next = resources >> 1 & 31;
    if (target.generation >= 12) {
      self.s[reg::ttmp + 9] = block_id[0];
      self.s[reg::ttmp + 7] = block_id[1] | block_id[2] << 16;
    } else {
      for (unsigned axis = 0; axis < 3; ++axis) give(has_bit(resources, 7 + axis), block_id[axis], 1);
    }
    give(has_bit(resources, 0) && target.generation < 11 && !target.has_dies, 0, 1);  // the wave's offset in scratch
  }

  void set_thread_ids(wave& self, u64 first_thread) const {
    const bool in_one_register = target.generation >= 11 || target.has_dies || target.name == "gfx90a";
    const unsigned axes = (descriptor_.resources_2 >> 11 & 3) + 1;
    const u64 lanes = std::min<u64>(target.lanes, volume(work_.block) - first_thread);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const extent id = position_in(work_.block, first_thread + lane);
      self.v[0][lane] = id[0];
      for (unsigned axis = 1; axis < axes; ++axis) {
        if (in_one_register) self.v[0][lane] |= id[axis] << 10 * axis;
        if (!in_one_register) self.v[axis][lane] = id[axis];
      }
    }
    self.set_exec(~u64{0} >> (most_lanes - lanes));
  }

  /// A wave is 128 KiB, so it is used again.
  static inline std::vector<std::unique_ptr<wave>> spare_waves;

  const launch& work_;
  const kernel_descriptor& descriptor_;
  device_copy arguments_;
  device_copy packet_;
  launch_counts* counts_ = nullptr;
  std::vector<std::unique_ptr<block>> blocks_;
  std::vector<std::unique_ptr<wave>> waves_;
  std::map<const block*, race_finder> races_;  ///< of every block, or of none
};

}  // namespace

launch::launch(const kernel& launched, extent blocks, extent threads, u64 dynamic_lds_bytes, void* const* values)
    : code(&launched),
      grid(blocks),
      block(threads),
      lds_bytes(launched.descriptor->lds_bytes + dynamic_lds_bytes),
      arguments(launched.descriptor->argument_bytes + 64) {  // a wide scalar load may pass their end
  for (const kernel_argument& each : launched.arguments) {
    if (!each.kind.starts_with("hidden_")) {
      std::memcpy(&arguments[each.offset], *values++, each.bytes);
      continue;
    }
    const auto axis = static_cast<std::size_t>(each.kind.back() - 'x');
    u64 value = 0;
    if (each.kind.starts_with("hidden_block_count")) value = grid[axis];
    if (each.kind.starts_with("hidden_group_size")) value = block[axis];
    if (each.kind == "hidden_grid_dims") value = 3;
    if (each.kind == "hidden_dynamic_lds_size") value = dynamic_lds_bytes;
    std::memcpy(&arguments[each.offset], &value, std::min(each.bytes, sizeof value));
  }
}

void launch::run() const {
  running_kernel = code;
  scheduler(*this).run();
  flush_all_caches();
}

settings& current_settings() {
  static settings current;
  return current;
}

u64 seed() {
  static const char* const given = std::getenv("WAVESORT_SEED");
  static const u64 value = given != nullptr ? std::stoull(given) : 1;
  return value;
}

std::string current_position() {
  if (running_wave == nullptr) return {};
  return "  at " + running_wave->next[-1].text + "\n  in " + running_kernel->name + "\n  on " + target.name +
         ", with WAVESORT_SEED=" + std::to_string(seed()) + '\n';
}

u64 most_lds_bytes() { return u64{target.name == "gfx950" ? 160U : 64U} * 1024; }

unsigned blocks_a_unit(const kernel& code, unsigned threads, u64 dynamic_lds_bytes) {
  constexpr unsigned simds = 4;
  const unsigned registers = target.lanes == 64 ? 512 : 1024;
  const unsigned waves_a_simd =
      std::min(registers / (std::max(code.vector_registers + 7, 8U) / 8 * 8), 512 / target.lanes);
  const u64 by_lds = most_lds_bytes() / std::max<u64>(code.descriptor->lds_bytes + dynamic_lds_bytes, 1);
  return static_cast<unsigned>(std::min<u64>(simds * waves_a_simd / waves_in(threads), by_lds));
}

}  // namespace wavesort::interpreter
