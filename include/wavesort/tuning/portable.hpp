// The radix sort's tuning tables for GPUs with 64 KiB of shared memory per block. No row was timed on AMD. The rows
// come from `./run counts` and from clang 22's reports of registers and LDS for gfx942 and gfx1201. No kernel spills
// registers.
//
// The items per thread of an on-chip size class are 2 modulo 4. The fourth class nearly fills 32 KiB, and the fifth
// nearly fills 64 KiB. A pass stores its tile through shared memory in one or more *rounds*.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

// clang-format off
/// A compute unit has 64 KiB of LDS in total, which lets at most 12 waves rank at once. A longer tile has longer runs
/// of one digit, so a pass touches fewer cache lines. The comments give cache lines per 64 items.
inline constexpr tuning_row cdna_table[] = {
    // key, value   pass            buckets
    // The pass has the longest tile that one round holds. It touches 17 lines, where 256 x 12 touches 26. Pairs take
    // two rounds, and touch 14 lines in a sort of two passes.
    {4,  4,  {{768, 18, 1}, {{64, 6, 20}, {64, 14, 8}, {128, 14, 4}, {256, 14, 2}, {512, 14, 1}}}},
    // The pass takes two rounds, or three for pairs, and touches 21 lines. With more items it spills on some GPUs.
    {8,  8,  {{768, 12, 1}, {{64, 6, 13}, {64, 10, 8}, {128, 10, 4}, {256, 10, 2}, {512, 10, 1}}}},
    // The pass uses as many registers as in the row above.
    {16, 16, {{768, 8, 1}, {{64, 6, 8},  {128, 6, 4}, {192, 6, 2},  {256, 6, 2},  {512, 6, 1}}}},
};

/// A work-group processor has 128 KiB of LDS. This table also serves NVIDIA's smaller multiprocessors, which run two
/// blocks at a time.
inline constexpr tuning_row rdna_table[] = {
    // key, value   pass            buckets
    // The pass stages its items in the memory that the ranking used, so three blocks fit. Pairs take two rounds.
    {4,  4,  {{256, 32, 3}, {{64, 6, 32}, {64, 14, 18}, {128, 14, 9}, {256, 14, 4}, {512, 14, 2}}}},
    // The pass takes two rounds on a Radeon, and one on NVIDIA.
    {8,  8,  {{256, 22, 3}, {{64, 6, 24}, {64, 10, 16}, {128, 10, 8}, {256, 10, 4}, {512, 10, 2}}}},
    // The pass uses as many registers as in the row above.
    {16, 16, {{256, 12, 2}, {{64, 6, 16}, {128, 6, 8},  {192, 6, 5},  {256, 6, 4},  {512, 6, 2}}}},
};
// clang-format on

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
