// Traits of HIP's 8-bit floats and `__hip_bfloat16`. The types are only declared, because older versions of HIP lack
// them and their headers are slow to compile.
#pragma once

#include <wavesort/platform/common.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): HIP names them
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;
// NOLINTEND(bugprone-reserved-identifier)

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <>
inline constexpr u64 infinity_bits<::__hip_bfloat16> = 0x7f80;
template <>
inline constexpr u64 infinity_bits<::__hip_fp8_e4m3> = 0x7e;
template <>
inline constexpr u64 infinity_bits<::__hip_fp8_e5m2> = 0x7c;
template <>
inline constexpr u64 infinity_bits<::__hip_fp8_e4m3_fnuz> = 0x7f;
template <>
inline constexpr u64 infinity_bits<::__hip_fp8_e5m2_fnuz> = 0x7f;

template <>
inline constexpr unsigned fraction_bits<::__hip_fp8_e4m3_fnuz> = 3;
template <>
inline constexpr unsigned fraction_bits<::__hip_fp8_e5m2_fnuz> = 2;

template <>
inline constexpr bool has_unsigned_zero<::__hip_fp8_e4m3_fnuz> = true;
template <>
inline constexpr bool has_unsigned_zero<::__hip_fp8_e5m2_fnuz> = true;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
