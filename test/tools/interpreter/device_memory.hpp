// The memory that a kernel may touch.
#pragma once

#include "basics.hpp"

namespace wavesort::interpreter {

/// What the device says it has, and the most that one allocation may take.
inline constexpr u64 device_memory_bytes = u64{2} << 30;

/// New memory holds junk.
u8* allocate(u64 bytes);
void release(void* allocation);
/// Frees all device memory and all pinned memory, as a reset does.
void release_all();
u64 free_bytes();

/// Whether the bytes lie inside one allocation.
bool is_allocated(u64 address, u64 bytes);

/// Pinned host memory has the same address on the device, and is never cached.
void* allocate_pinned(u64 bytes);
bool is_mapped(u64 address, u64 bytes);

}  // namespace wavesort::interpreter
