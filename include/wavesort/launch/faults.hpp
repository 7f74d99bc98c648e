// A *fault* is bad input that only the device can see, such as an offset or an index out of range. This is how a kernel
// reports one. launch/fault_record.hpp is the host's side.
#pragma once

#include <cinttypes>
#include <wavesort/core/error.hpp>
#include <wavesort/launch/kernel.hpp>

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
    string_without_bytes,
    ends_before_begin
  };

  kind what;
  u64 index;  ///< of the segment, the buffer, the index or the string
  i64 value;
  u64 limit;

  [[nodiscard]] hipError_t as_error() const {
    constexpr std::array formats{
        "segment %" PRIu64 " begins at %" PRId64 ", before 0",
        "segment %" PRIu64 " ends at %" PRId64 ", past n = %" PRIu64,
        "segment %" PRIu64 " has %" PRId64 " items, but the index type is too narrow for more than %" PRIu64,
        "segments overlap: with those from segment %" PRIu64 " on, they hold at least %" PRId64
        " items, and n = %" PRIu64,
        "buffer %" PRIu64 " has the length %" PRId64 ", which is negative or above %" PRIu64,
        "buffer %" PRIu64 " has a null pointer, and a length of %" PRId64,
        "indices[%" PRIu64 "] is %" PRId64 ", outside its group of %" PRIu64 " items",
        "the offsets run backwards at string %" PRIu64 ", to %" PRId64 ", in column %" PRIu64,
        "string %" PRIu64 " has %" PRId64 " bytes, but those of column %" PRIu64 " are null",
        "the offsets decrease: segment %" PRIu64 " ends at %" PRId64 ", but begins at %" PRIu64};
    return fail(hipErrorInvalidValue, formats[what], index, value, limit);
  }
};

/// Work lists are sized for segments of `n` items in total, which only overlapping segments can exceed. Returns
/// `*admitted + items`, and adds `items` to `*admitted` only if that total is at most `n`.
WAVESORT_DEVICE u64 admit_items(u64* admitted, u64 items, u64 n) {
  const u64 total = fetch_add(admitted, items) + items;
  if (total > n) fetch_add(admitted, 0 - items);  // so that the sum never wraps round
  return total;
}

/// How many streams can have a fault between two reads of the log by the host. Every call reads it.
inline constexpr unsigned fault_log_length = 4096;

/// Lies in pinned host memory, so that the host can read it without waiting. The device uses only loads and stores on
/// it, because atomics across PCIe do nothing on many machines.
struct fault_log {
  struct entry {
    u64 owner;  ///< the device writes it last, and the host zeroes it to free the entry
    fault found;
  };

  u32 has_new_faults;
  u32 has_overflowed;
  entry entries[fault_log_length];
};

/// Lies in device memory. A thread must claim its stream here before it writes the log, so only one thread writes
/// across PCIe, however much of the input is bad.
struct fault_claims {
  /// A hash set of the owners that have reported. The host may zero it at any time, which at worst repeats a report.
  u64 owners[fault_log_length];
  u32 next_entry;
};

/// The kernel argument through which faults are reported.
struct fault_reporter {
  fault_claims* claims = nullptr;
  fault_log* log = nullptr;
  u64 owner = 0;  ///< the stream or the capture that the fault belongs to; never zero

  /// Does nothing if the owner has a fault already.
  WAVESORT_DEVICE void report(const fault& found) const {
    if (!is_first_active_lane()) return;
    const u32 hash = static_cast<u32>(owner) * 0x9e37'79b9U >> 16;
    u64 holder = 0;
    WAVESORT_NO_UNROLL
    for (unsigned probe = 0; probe < fault_log_length; ++probe) {
      u64* const slot = claims->owners + (hash + probe) % fault_log_length;
      holder = load_relaxed(slot);
      if (holder == 0) holder = atomicCAS(reinterpret_cast<unsigned long long*>(slot), 0, owner);
      if (holder == owner) return;
      if (holder == 0) break;
    }
    fault_log::entry& entry = log->entries[atomicAdd(&claims->next_entry, 1U) % fault_log_length];
    volatile u64& entry_owner = entry.owner;
    if (holder == 0 && entry_owner == 0) {
      entry.found = found;
      __threadfence_system();
      entry_owner = owner;
    } else {
      *static_cast<volatile u32*>(&log->has_overflowed) = 1;
    }
    __threadfence_system();
    *static_cast<volatile u32*>(&log->has_new_faults) = 1;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
