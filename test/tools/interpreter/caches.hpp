// Caches that keep every line for as long as the code allows, so that a missing fence shows as stale data. Each compute
// unit has a vector and a scalar cache. Each die of an MI300 has an L2 that holds writes back; elsewhere the one L2 is
// as good as memory.
#pragma once

#include "wave.hpp"

namespace wavesort::interpreter {

inline constexpr u64 line_bytes = 128;

enum class first_level : u8 { vector, scalar };

void read_through_caches(const wave& self, first_level cache, u64 address, u64 bytes, void* to);
void write_through_caches(const wave& self, u64 address, u64 bytes, const void* from);

/// Comes before a coherent access or an atomic, which then goes straight to memory.
void bypass_caches(const wave& self, u64 address, u64 bytes);

void invalidate_caches(const wave& self);

/// A write-back is certain to have ended only when the wave that asked for it has waited.
void finish_write_back(wave& self);

/// At the end of a kernel.
void flush_all_caches();

}  // namespace wavesort::interpreter
