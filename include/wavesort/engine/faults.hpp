// Bad input that only the device can see. A kernel writes it to host memory, where a later call finds it without
// waiting.
#pragma once

#include <cinttypes>
#include <wavesort/core/error.hpp>
#include <wavesort/engine/kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct fault {
  enum kind : u64 {
    begins_below_zero,
    ends_past_n,
    too_long_to_index,
    overlap,
    bad_length,
    null_buffer,
    bad_index,
    string_backwards,
    string_without_bytes
  };

  kind what;
  u64 index;  ///< of the segment, the buffer, the index or the string
  i64 value;
  u64 limit;

  [[nodiscard]] hipError_t as_error() const {
    constexpr std::array formats{"segment %" PRIu64 " begins at %" PRId64 ", before 0",
                                 "segment %" PRIu64 " ends at %" PRId64 ", past n = %" PRIu64,
                                 "segment %" PRIu64 " has %" PRId64
                                 " items, but the index type is too narrow for more than %" PRIu64,
                                 "segments overlap: with those from segment %" PRIu64 " on, they hold at least %" PRId64
                                 " items, and n = %" PRIu64,
                                 "buffer %" PRIu64 " has the length %" PRId64 ", which is negative or above %" PRIu64,
                                 "buffer %" PRIu64 " has a null pointer, and a length of %" PRId64,
                                 "indices[%" PRIu64 "] is %" PRId64 ", outside its group of %" PRIu64 " items",
                                 "the offsets run backwards at string %" PRIu64 ", to %" PRId64 ", in column %" PRIu64,
                                 "string %" PRIu64 " has %" PRId64 " bytes, but those of column %" PRIu64 " are null"};
    return fail(hipErrorInvalidValue, formats[what], index, value, limit);
  }
};

/// Lists have room for `n` items, and only segments that overlap add up to more. Returns the total with `items` more,
/// which are `admitted` only if that is within `n`.
WAVESORT_DEVICE u64 admit_items(u64* admitted, u64 items, u64 n) {
  const u64 total = fetch_add(admitted, items) + items;
  if (total > n) fetch_add(admitted, 0 - items);  // so that the sum never wraps round
  return total;
}

/// One device's faults, a slot for each stream that has one. No page of any size holds two tables.
struct alignas(65536) fault_table {
  static constexpr unsigned slot_count = 256;

  /// A claim is an owner above a byte that counts the slot's uses. The device writes it to `claimed`, and to `filled`
  /// once the fault is there. The host frees the slot by writing it to `taken`. No word has two writers, because across
  /// PCIe an atomic may be atomic only among the device's threads.
  static constexpr unsigned owner_shift = 8;
  u64 claimed[slot_count];
  u64 filled[slot_count];
  u64 taken[slot_count];
  fault faults[slot_count];
  u32 overflowed;
  u32 has_been_used;  ///< spares a program with valid input the look at every slot
};

/// A slot's owner is never zero. A stream's number cannot be asked for under capture, so its handle stands in there.
inline u64 owner_by_stream(u64 identity) { return identity << 2 | 1; }
inline u64 owner_by_graph(hipStream_t captured_on) { return reinterpret_cast<u64>(captured_on) << 2 | 2; }

/// What a kernel reports through.
struct fault_reporter {
  fault_table* table = nullptr;
  u64 owner = 0;

  /// Does nothing if the stream has a fault already.
  WAVESORT_DEVICE void report(const fault& found) const {
    const volatile u64* const claimed = table->claimed;  // a read is far cheaper than an atomic across the bus
    const volatile u64* const taken = table->taken;
    WAVESORT_NO_UNROLL
    for (unsigned slot = 0; slot < fault_table::slot_count; ++slot) {
      const u64 claim = claimed[slot];
      if (claim >> fault_table::owner_shift == owner && claim != taken[slot]) return;
    }
    WAVESORT_NO_UNROLL
    for (unsigned slot = 0; slot < fault_table::slot_count; ++slot) {
      const u64 last = claimed[slot];
      u64 holder = last;
      if (last == taken[slot]) {
        const u64 claim = owner << fault_table::owner_shift | static_cast<u8>(last + 1);
        holder = atomicCAS(reinterpret_cast<unsigned long long*>(table->claimed + slot), last, claim);
        if (holder == last) {
          table->faults[slot] = found;
          table->has_been_used = 1;
          __threadfence_system();
          *static_cast<volatile u64*>(table->filled + slot) = claim;
          return;
        }
      }
      if (holder >> fault_table::owner_shift == owner) return;
    }
    *static_cast<volatile u32*>(&table->overflowed) = 1;
  }
};

/// The process's tables, locked for as long as this lives. They are the host's own memory and are never freed, so they
/// can be read after a device is reset, and a kernel can write to them after a library is unloaded.
class fault_tables {
 public:
  fault_tables() {
    while (atomic_swap(state().locked, 1) != 0) continue;
  }
  ~fault_tables() { atomic_swap(state().locked, 0); }
  fault_tables(const fault_tables&) = delete;
  fault_tables& operator=(const fault_tables&) = delete;

  /// Until some call has needed them, there is nothing to lock or to look at.
  [[nodiscard]] static bool exist() { return load_acquire(state().made) != 0; }

  /// Maps the device's table on first use, which is allowed even while a stream is capturing.
  [[nodiscard]] hipError_t map(int device, fault_table*& on_device) {
    if (!exist()) {
      int devices = 0;
      if (const hipError_t error = hipGetDeviceCount(&devices); error != hipSuccess) return error;
      tables_ = new fault_table[static_cast<unsigned>(devices)]();
      atomic_swap(state().made, 1);
    }
    on_device = static_cast<fault_table*>(mapped_address(tables_ + device));
    if (on_device != nullptr) return hipSuccess;
    const hipError_t error =
        despite_captures([&] { return hipHostRegister(tables_ + device, sizeof(fault_table), hipHostRegisterMapped); });
    on_device = static_cast<fault_table*>(mapped_address(tables_ + device));
    return error == hipSuccess && on_device == nullptr ? hipErrorNotSupported : error;
  }

  /// Returns and forgets a fault of `stream`. After a wait for the stream, a fault of any graph will do as well.
  [[nodiscard]] hipError_t take(int device, hipStream_t stream, bool has_waited) {
    fault_table& table = tables_[device];
    if (load_acquire(table.has_been_used) == 0) return hipSuccess;
    u64 own = 0;
    for (unsigned slot = 0; slot < fault_table::slot_count; ++slot) {
      const u64 claim = load_acquire(table.filled[slot]);
      if (claim == table.taken[slot]) continue;
      if (own == 0) {
        if (const hipError_t error = owner_of(stream, own); error != hipSuccess) return error;
        if (is_graph(own)) return hipSuccess;
      }
      const u64 owner = claim >> fault_table::owner_shift;
      if (owner != own && owner != owner_by_graph(stream) && !(has_waited && is_graph(owner))) continue;
      const fault found = table.faults[slot];
      atomic_swap(table.taken[slot], claim);
      return found.as_error();
    }
    if (!has_waited || atomic_swap(table.overflowed, 0) == 0) return hipSuccess;
    return fail(hipErrorInvalidValue,
                "a call on this device had bad input, and %u other streams have faults that nobody has asked for",
                fault_table::slot_count);
  }

  [[nodiscard]] static hipError_t owner_of(hipStream_t stream, u64& owner) {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    hipError_t error = hipStreamIsCapturing(stream, &status);
    u64 identity = 0;
    if (error == hipSuccess && status == hipStreamCaptureStatusNone) error = identify_stream(stream, identity);
    owner = status == hipStreamCaptureStatusNone ? owner_by_stream(identity) : owner_by_graph(stream);
    return check_runtime("the stream query", error);
  }

 private:
  struct shared_state {
    u32 locked;
    u32 made;
    fault_table* tables;
  };

  // Default visibility keeps one state in a program whose shared libraries hide their symbols.
  __attribute__((visibility("default"))) static shared_state& state() {
    static shared_state shared{};
    return shared;
  }

  static bool is_graph(u64 owner) { return (owner & 2) != 0; }

  fault_table*& tables_ = state().tables;
};

[[nodiscard]] inline hipError_t take_fault(int device, hipStream_t stream, bool has_waited) {
  return fault_tables::exist() ? fault_tables().take(device, stream, has_waited) : hipSuccess;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
