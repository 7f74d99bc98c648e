// NVIDIA from sm_80 on. Measured on an H100.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::detail {

// clang-format off
inline constexpr tuning_row hopper_table[] = {
    // key, value   pass            buckets
    {4,  0,  {{256, 44, 3}, {{64, 16, 16}, {256, 18, 4}, {768, 15, 1}}}},
    {4,  4,  {{256, 52, 2}, {{64, 16, 16}, {256, 18, 4}, {768, 15, 1}}}},
    {8,  0,  {{384, 22, 2}, {{64, 16, 12}, {384, 12, 3}, {1024, 7, 1}}}},
    {8,  8,  {{256, 36, 2}, {{64, 16, 12}, {384, 12, 3}, {1024, 7, 1}}}},
    {16, 16, {{256, 16, 2}, {{64, 8, 12},  {256, 8, 3},  {512, 9, 1}}}},
};
// clang-format on

}  // namespace wavesort::detail
