// GPUs with 64 KiB of shared memory a block. None of these rows was measured. They come from clang 19's reports of
// registers, LDS and occupancy for gfx942 and gfx1201, with floating-point keys where the width has them:
//   - A pass has 256 threads and the most items that LDS allows at its count of blocks.
//   - A bucket has 2 modulo 4 items a thread. The fourth class nearly fills 32 KiB, and the fifth 64 KiB.
//   - `blocks` is as many as both LDS and registers allow, and no kernel spills to scratch.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::detail {

// clang-format off
/// A compute unit has 64 KiB of LDS in all.
inline constexpr tuning_row cdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{768, 18, 1}, {{64, 6, 20}, {64, 14, 8}, {128, 14, 4}, {256, 14, 2}, {512, 14, 1}}}},
    {8,  8,  {{768, 14, 1}, {{64, 6, 13}, {64, 10, 8}, {128, 10, 4}, {256, 10, 2}, {512, 10, 1}}}},
    {16, 16, {{768, 8, 1}, {{64, 6, 8},  {128, 6, 4}, {192, 6, 2},  {256, 6, 2},  {512, 6, 1}}}},
};

/// A work-group processor has 128 KiB of LDS. Also serves NVIDIA code built for less than sm_80.
inline constexpr tuning_row rdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{256, 32, 3}, {{64, 6, 32}, {64, 14, 18}, {128, 14, 9}, {256, 14, 4}, {512, 14, 2}}}},
    {8,  8,  {{256, 22, 3}, {{64, 6, 24}, {64, 10, 16}, {128, 10, 8}, {256, 10, 4}, {512, 10, 2}}}},
    {16, 16, {{256, 12, 2}, {{64, 6, 16}, {128, 6, 8},  {192, 6, 5},  {256, 6, 4},  {512, 6, 2}}}},
};
// clang-format on

}  // namespace wavesort::detail
