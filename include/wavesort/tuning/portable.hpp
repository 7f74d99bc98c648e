// GPUs with 64 KiB of shared memory a block. None of these rows was measured: each is the largest shape that the
// compiler fits without a spill, at two blocks a multiprocessor where shared memory allows.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::detail {

// clang-format off
/// A compute unit has 64 KiB of LDS in all.
inline constexpr tuning_row cdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{256, 12, 2}, {{64, 14, 7}, {256, 14, 2}, {512, 14, 1}}}},
    {8,  8,  {{256, 20, 1}, {{64, 14, 4}, {256, 10,2},  {512, 10, 1}}}},
    {16, 16, {{256, 11, 1}, {{64, 6, 5},  {256, 6, 2},  {256, 10, 1}}}},
};

/// A work-group processor has 128 KiB of LDS. Also serves NVIDIA code built for less than sm_80.
inline constexpr tuning_row rdna_table[] = {
    // key, value   pass            buckets
    {4,  4,  {{256, 24, 3}, {{64, 14, 14}, {256, 14, 4}, {512, 14, 2}}}},
    {8,  8,  {{256, 20, 2}, {{64, 14, 9},  {256, 10,4},  {512, 10, 2}}}},
    {16, 16, {{256, 11, 2}, {{64, 6, 10},  {256, 6, 4},  {256, 10, 2}}}},
};
// clang-format on

}  // namespace wavesort::detail
