// What the host can see is wrong with a call. Each check records its reason for `last_error_message`.
#pragma once

#include <cinttypes>
#include <initializer_list>
#include <wavesort/core/error.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::detail {

/// `count` is as `saturated` gives it.
[[nodiscard]] inline hipError_t check_count(const char* name, i64 count) {
  if (count >= 0 && static_cast<u64>(count) <= max_count) return hipSuccess;
  return fail(hipErrorInvalidValue, "%s is %" PRId64 "%s, but must be from 0 to %" PRIu64, name, count,
              count == INT64_MAX ? " or more" : "", max_count);
}

enum class access : u8 { read, write };

/// The memory behind one argument. The host cannot see behind an iterator, so one has no bytes here.
struct memory_use {
  const char* name = "";
  std::uintptr_t address = 0;
  u64 bytes = 0;
  std::size_t alignment = 1;
  access mode = access::read;
  /// An input and an output with the same number here, other than zero, may be one array.
  unsigned in_place_group = 0;
};

template <class Range>
memory_use use_of(const char* name, [[maybe_unused]] const Range& range, u64 count, access mode,
                  unsigned in_place_group = 0) {
  if constexpr (std::is_pointer_v<Range>) {
    using item = element_of<Range>;
    return {name, reinterpret_cast<std::uintptr_t>(range), count * sizeof(item), alignof(item), mode, in_place_group};
  } else if constexpr (std::same_as<Range, integer_array>) {
    return {name, reinterpret_cast<std::uintptr_t>(range.data()), count * range.element_bytes(), range.element_bytes()};
  } else {
    return {};
  }
}

inline memory_use use_of_scratch(void* scratch, std::size_t bytes) {
  return use_of("scratch", static_cast<std::byte*>(scratch), bytes, access::write);
}

/// Refuses a null or misaligned pointer, and memory that is written through one argument and seen through another.
[[nodiscard]] inline hipError_t check_memory(std::initializer_list<memory_use> uses) {
  for (const memory_use* a = uses.begin(); a != uses.end(); ++a) {
    if (a->bytes == 0) continue;
    if (a->address == 0) {
      return fail(hipErrorInvalidValue, "%s is null, but must hold %" PRIu64 " bytes", a->name, a->bytes);
    }
    if (a->address % a->alignment != 0) {
      return fail(hipErrorInvalidValue, "%s (0x%" PRIxPTR ") is not aligned to its elements' %zu bytes", a->name,
                  a->address, a->alignment);
    }
    for (const memory_use* b = uses.begin(); b != a; ++b) {
      const bool overlap = b->bytes != 0 && a->address < b->address + b->bytes && b->address < a->address + a->bytes;
      const bool in_place = a->in_place_group != 0 && a->in_place_group == b->in_place_group &&
                            a->address == b->address && a->bytes == b->bytes;
      if (overlap && !in_place && (a->mode == access::write || b->mode == access::write)) {
        return fail(hipErrorInvalidValue,
                    "%s (%" PRIu64 " bytes at 0x%" PRIxPTR ") overlaps %s (%" PRIu64 " bytes at 0x%" PRIxPTR ")",
                    b->name, b->bytes, b->address, a->name, a->bytes, a->address);
      }
    }
  }
  return hipSuccess;
}

}  // namespace wavesort::detail
