#pragma once

#include "support/random.hpp"

namespace wavesort::test {

/// The peer's stable ascending sort, as a two-call function: CUB's or rocPRIM's.
hipError_t peer_sort(void* scratch, std::size_t& bytes, const u64* keys_in, u64* keys_out, const u32* values_in,
                     u32* values_out, u32 n, hipStream_t stream);

}  // namespace wavesort::test
