// The memory that a kernel may touch.
#pragma once

#include "basics.hpp"

namespace wavesort::interpreter {

/// What the device says it has, and the most that one allocation may take.
inline constexpr u64 device_memory_bytes = u64{2} << 30;

/// New memory holds junk.
u8* allocate(u64 bytes);
void release(void* allocation);

/// Whether the bytes lie inside one allocation.
bool is_allocated(u64 address, u64 bytes);

/// Host memory that is mapped has the same address on the device, and is never cached.
void map_host_memory(const void* begin, u64 bytes);
void unmap_all_host_memory();
bool is_mapped(u64 address, u64 bytes);

}  // namespace wavesort::interpreter
