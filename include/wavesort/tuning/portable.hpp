// GPUs with 64 KiB of shared memory a block. None of these rows was measured: each is the largest shape that the
// compiler fits without a spill, at two blocks a multiprocessor where shared memory allows.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::detail {

// clang-format off
/// A compute unit has 64 KiB of LDS in all.
inline constexpr tuning_row cdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{256, 12, 2}, {{64, 16, 7}, {256, 15, 2}, {512, 15, 1}}}},
    {8,  8,  {{256, 20, 1}, {{64, 16, 4}, {256, 9, 2},  {512, 9, 1}}}},
    {16, 16, {{256, 11, 1}, {{64, 8, 5},  {256, 5, 2},  {256, 11, 1}}}},
};

/// A work-group processor has 128 KiB of LDS. Also serves NVIDIA code built for less than sm_80.
inline constexpr tuning_row rdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{256, 24, 3}, {{64, 16, 14}, {256, 15, 4}, {512, 15, 2}}}},
    {8,  8,  {{256, 20, 2}, {{64, 16, 9},  {256, 9, 4},  {512, 9, 2}}}},
    {16, 16, {{256, 11, 2}, {{64, 8, 10},  {256, 5, 4},  {256, 11, 2}}}},
};
// clang-format on

}  // namespace wavesort::detail
