// The host's checks of a call's counts and arrays. A check that fails records its reason for `last_error_message`.
#pragma once

#include <cinttypes>
#include <initializer_list>
#include <span>
#include <wavesort/core/error.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct named_count {
  const char* name;
  u64 value;
};

[[nodiscard]] inline hipError_t check_counts(std::initializer_list<named_count> counts) {
  for (const auto& [name, value] : counts) {
    if (value <= max_count) continue;
    return fail(hipErrorInvalidValue, "%s is %" PRId64 "%s, but must be from 0 to %" PRIu64, name,
                static_cast<i64>(value), value == INT64_MAX ? " or more" : "", max_count);
  }
  return hipSuccess;
}

[[nodiscard]] inline hipError_t check_allocation(std::size_t bytes, hipError_t error) {
  if (check_runtime("allocating", error) == hipSuccess) return hipSuccess;
  return fail(error, "allocating %zu bytes of scratch failed: %s", bytes, hipGetErrorString(error));
}

/// The part of an array that a call touches: `rows` rows of `length` items, which begin `stride` apart. There is at
/// least one row.
struct footprint {
  u64 length = 0;
  u64 rows = 1;
  u64 stride = 0;

  [[nodiscard]] u64 extent() const { return (rows - 1) * stride + length; }
  [[nodiscard]] footprint in_bytes(u64 item) const { return {length * item, rows, rows > 1 ? stride * item : 0}; }
};

enum class access : u8 { read, write };

/// The memory behind one argument. It is empty for an iterator, whose memory the host cannot know.
struct memory_use {
  const char* name = "";
  std::uintptr_t address = 0;
  footprint bytes;
  u64 capacity = ~u64{0};  ///< in bytes; unlimited unless the argument knows its size
  std::size_t alignment = 1;
  access mode = access::read;
  const void* pair = nullptr;  ///< the same for an input and an output that may be used in place

  [[nodiscard]] bool overlaps(const memory_use& other) const {
    const memory_use& low = address <= other.address ? *this : other;
    const memory_use& high = address <= other.address ? other : *this;
    const u64 distance = high.address - low.address;
    if (distance >= low.bytes.extent()) return false;
    // One array's rows may lie in the other's padding.
    const u64 stride = bytes.stride;
    return stride == 0 || stride != other.bytes.stride || distance % stride < low.bytes.length ||
           distance % stride + high.bytes.length > stride;
  }
};

[[nodiscard]] inline hipError_t check_array(const memory_use& use) {
  const u64 bytes = use.bytes.extent();
  if (bytes > use.capacity) {
    return fail(hipErrorInvalidValue, "%s is too small: it has %" PRIu64 " bytes and this call needs %" PRIu64,
                use.name, use.capacity, bytes);
  }
  if (bytes != 0 && use.address == 0) {
    return fail(hipErrorInvalidValue, "%s is null, but must hold %" PRIu64 " bytes", use.name, bytes);
  }
  if (bytes == 0 || use.address % use.alignment == 0) return hipSuccess;
  return fail(hipErrorInvalidValue, "%s (0x%" PRIxPTR ") is not aligned to its elements' %zu bytes", use.name,
              use.address, use.alignment);
}

/// Refuses two arguments that overlap if either is written, unless they are an input and its output used in place.
[[nodiscard]] inline hipError_t check_disjoint(const memory_use& a, const memory_use& b) {
  const bool written = a.mode == access::write || b.mode == access::write;
  if (a.bytes.length == 0 || !written || !a.overlaps(b)) return hipSuccess;
  const bool in_place = a.pair != nullptr && a.pair == b.pair && a.address == b.address;
  if (in_place && a.bytes.extent() == b.bytes.extent()) return hipSuccess;
  return fail(hipErrorInvalidValue,
              "%s (%" PRIu64 " bytes at 0x%" PRIxPTR ") overlaps %s (%" PRIu64 " bytes at 0x%" PRIxPTR ")%s", a.name,
              a.bytes.extent(), a.address, b.name, b.bytes.extent(), b.address,
              in_place ? "; in place, their strides and their items' sizes must be equal" : "");
}

/// The arrays that belong together, such as the two inputs and the output of a merge's keys. Unused entries are empty.
using memory_uses = std::array<memory_use, 3>;

[[nodiscard]] inline hipError_t check_arrays(std::span<const memory_uses> all) {
  constexpr std::size_t each = std::tuple_size_v<memory_uses>;
  const auto use = [&](std::size_t i) -> const memory_use& { return all[i / each][i % each]; };
  hipError_t error = hipSuccess;
  for (std::size_t i = 0; i < all.size() * each && error == hipSuccess; ++i) {
    if (use(i).bytes.length == 0) continue;
    error = check_array(use(i));
    for (std::size_t earlier = 0; earlier < i && error == hipSuccess; ++earlier)
      error = check_disjoint(use(earlier), use(i));
  }
  return error;
}

/// Checks an operation's `own` arrays, alone and against each of the call's `others`.
[[nodiscard]] inline hipError_t check_against(const memory_uses& own, std::span<const memory_uses> others) {
  for (const memory_uses& other : others) {
    const hipError_t error = check_arrays(std::array{own, other});
    if (error != hipSuccess) return error;
  }
  return hipSuccess;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
