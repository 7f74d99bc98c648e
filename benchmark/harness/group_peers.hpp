// The peer's sums of many groups of 32-bit words.
#pragma once

#include "harness/sorts.hpp"

namespace bench {

/// `offsets` has `count` + 1 entries.
contender peer_reduce(const u32* items, u32* totals, std::size_t count, const int* offsets);

/// An inclusive scan that starts again wherever the key changes.
contender peer_scan_by_key(const u32* keys, const u32* items, u32* sums, std::size_t n);

}  // namespace bench
