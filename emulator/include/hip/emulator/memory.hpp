// Device allocations: poisoned when made, and fenced by guard bytes or by AddressSanitizer's red zones.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <hip/emulator/control.hpp>
#include <hip/emulator/fiber.hpp>
#include <vector>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

inline constexpr std::size_t guard_bytes = under_asan ? 0 : 4 * allocation_alignment;

inline bool is_filled(const u8* memory, std::size_t bytes, u8 value) {
  return bytes == 0 || (memory[0] == value && std::memcmp(memory, memory + 1, bytes - 1) == 0);
}

/// How far `address` is past `start`. It is huge for an address before it.
inline std::uintptr_t offset_from(const void* start, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
}

struct allocation {
  u8* data = nullptr;
  std::size_t bytes = 0;
  u8 guard = 0;           ///< differs between allocations, so that a copy which overruns two of them shows
  bool live = false;      ///< a graph's allocation keeps its address while it is not
  bool in_graph = false;  ///< a graph that still exists allocates it
  hipMemoryType type = hipMemoryTypeDevice;
  int device = current_device;

  void fill_guards() const {
    std::memset(data - guard_bytes, guard, guard_bytes);
    std::memset(data + bytes, guard, guard_bytes);
  }

  /// Repairs the guards, so that one overrun is one fault.
  [[nodiscard]] bool check_guards(const char* writer) const {
    const bool before = !is_filled(data - guard_bytes, guard_bytes, guard);
    if (!before && is_filled(data + bytes, guard_bytes, guard)) return true;
    const u8* damage = before ? data - guard_bytes : data + bytes;
    while (*damage == guard) ++damage;
    report_fault("out-of-bounds write by %s, at offset %td of an allocation of %zu bytes", writer, damage - data,
                 bytes);
    fill_guards();
    return false;
  }
};

class device_heap {
 public:
  /// An address that is not live yet, or null. Pointers to allocations last until the next `reserve` or `trim`.
  allocation* reserve(std::size_t bytes) {
    void* memory = nullptr;
    if (bytes > free_bytes() || posix_memalign(&memory, allocation_alignment, bytes + 2 * guard_bytes) != 0) {
      return nullptr;
    }
    reserved_bytes_ += bytes;
    // From 0xb0 to 0xee: neither the poison nor a byte of a small integer.
    const auto guard = static_cast<u8>(0xb0 + made_++ % 63);
    all_.push_back({static_cast<u8*>(memory) + guard_bytes, bytes, guard});
    all_.back().fill_guards();
    return &all_.back();
  }

  static void set_live(allocation& target, bool live) {
    target.live = live;
    if (live) {
      ++machine.live_allocations;
      allow_access(target.data, target.bytes);
    } else {
      --machine.live_allocations;
    }
    std::memset(target.data, poison_byte, target.bytes);
    if (!live) forbid_access(target.data, target.bytes);
  }

  /// Returns the memory once neither the program nor a graph holds it.
  void trim(allocation& target) {
    if (target.live || target.in_graph) return;
    reserved_bytes_ -= target.bytes;
    std::free(target.data - guard_bytes);
    target = all_.back();
    all_.pop_back();
  }

  allocation* find(const void* start) {
    for (std::size_t i = all_.size(); i-- > 0;) {
      if (all_[i].data == start) return &all_[i];
    }
    return nullptr;
  }

  [[nodiscard]] hipMemoryType type_at(const void* address) const {
    for (const allocation& each : all_) {
      if (each.live && offset_from(each.data, address) < each.bytes) return each.type;
    }
    return hipMemoryTypeUnregistered;
  }

  /// Ends every live allocation of the current device.
  void clear() {
    for (std::size_t i = all_.size(); i-- > 0;) {
      if (all_[i].live && all_[i].device == current_device) set_live(all_[i], false);
      trim(all_[i]);
    }
  }

  /// Whether a range starts in an allocation, or in the guard after it, and ends outside it.
  [[nodiscard]] bool overruns(const void* start, std::size_t bytes) const {
    for (const allocation& each : all_) {
      const std::uintptr_t offset = offset_from(each.data, start);
      if (offset < each.bytes + guard_bytes) return offset > each.bytes || bytes > each.bytes - offset;
    }
    return false;
  }

  [[nodiscard]] bool check_guards(const char* writer) const {
    bool intact = true;
    for (const allocation& each : all_) intact &= each.check_guards(writer);
    return intact;
  }

  [[nodiscard]] std::size_t free_bytes() const {
    return machine.memory_bytes > reserved_bytes_ ? machine.memory_bytes - reserved_bytes_ : 0;
  }

 private:
  std::vector<allocation> all_;
  std::size_t reserved_bytes_ = 0;
  std::size_t made_ = 0;
};

/// The program's own memory that it has made visible to the device.
class host_registry {
 public:
  [[nodiscard]] bool overlaps(const void* start, std::size_t bytes) const {
    for (const range& each : all_) {
      if (offset_from(each.start, start) < each.bytes || offset_from(start, each.start) < bytes) return true;
    }
    return false;
  }

  void add(const void* start, std::size_t bytes) { all_.push_back({start, bytes}); }
  bool remove(const void* start) {
    return std::erase_if(all_, [start](const range& each) { return each.start == start; }) != 0;
  }
  void clear() { all_.clear(); }

 private:
  struct range {
    const void* start;
    std::size_t bytes;
  };
  std::vector<range> all_;
};

/// The process's one T. It is never destroyed, so that the destructor of a static object may still call the runtime.
template <class T>
T& the() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace wavesort::emulator
#pragma GCC visibility pop
