// The radix sort's tuning table for NVIDIA's sm_80, sm_90 and sm_10x.
//
// It comes from `./run tune` on an H200. Neighbouring shapes of a pass differ there by up to 15%, so run the tuner
// again after changing a kernel. The on-chip shapes were searched for keys and values of 4+4 and 8+4 bytes, and the
// other rows follow those.
//
// The fourth size class holds more than 4,096 keys, which is the average bucket of an array of 2^28. Classes with the
// same number of items share a kernel, and `blocks` leaves each kernel enough registers not to spill. Where the fifth
// class has two blocks per multiprocessor, a sixth has twice its threads, and the sixth's kernel then also serves the
// fourth and the fifth.
//
// The pipelined shapes were timed without the tuner. The 448 ranking threads and the storing threads make 16 waves, and
// more items per thread would spill.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

// clang-format off
inline constexpr tuning_row hopper_table[] = {
    // key, value   pass            buckets                                                                  pipelined
    {2,  0,  {{256, 64, 2}, {{64, 10, 20}, {64, 18, 16}, {128, 18, 8}, {256, 18, 4}, {512, 18, 2}}}},
    {4,  0,  {{256, 64, 2}, {{64, 10, 20}, {64, 18, 16}, {128, 18, 8}, {256, 22, 4}, {512, 22, 2}}, {448, 36, 1}}},
    {4,  4,  {{256, 48, 2}, {{64, 10, 20}, {64, 18, 14}, {128, 18, 7}, {256, 22, 4}, {512, 22, 2}}, {448, 28, 1}}},
    {8,  0,  {{256, 36, 2}, {{64, 10, 18}, {64, 18, 12}, {128, 18, 6}, {256, 18, 3}, {448, 18, 2}}, {448, 28, 1}}},
    {4,  8,  {{256, 30, 2}, {{64, 10, 18}, {64, 18, 12}, {128, 18, 6}, {256, 18, 3}, {448, 18, 2}}, {448, 20, 1}}},
    {8,  4,  {{256, 34, 2}, {{64, 10, 18}, {64, 18, 12}, {128, 18, 6}, {256, 18, 3}, {448, 18, 2}}, {448, 20, 1}}},
    {8,  8,  {{256, 34, 2}, {{64, 10, 18}, {64, 18, 12}, {128, 18, 6}, {256, 18, 3}, {448, 18, 2}}, {448, 12, 1}}},
    {16, 16, {{256, 16, 2}, {{64, 6, 12},  {64, 10, 8},  {128, 10, 4}, {256, 10, 2}, {448, 10, 1}}}},
};
// clang-format on

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
