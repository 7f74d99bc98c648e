// HIP's 16-bit floats, as storage. Arithmetic and comparison go through float; conversions round to nearest even.
#pragma once

#include <bit>
#include <hip/emulator/types.hpp>

namespace wavesort::emulator {

constexpr u32 shift_to_nearest_even(u32 bits, unsigned shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

constexpr u16 half_bits(float value) {
  const u32 sign = std::bit_cast<u32>(value) >> 16 & 0x8000;
  const u32 magnitude = std::bit_cast<u32>(value) & 0x7fffffff;
  const u32 exponent = magnitude >> 23;
  u32 bits = 0;
  if (magnitude > 0x7f800000) {
    bits = 0x7e00 | (magnitude >> 13 & 0x3ff);
  } else if (exponent >= 127 + 16) {
    bits = 0x7c00;
  } else if (exponent >= 127 - 14) {
    // A carry out of the fraction raises the exponent, up to infinity.
    bits = shift_to_nearest_even(magnitude - ((127U - 15) << 23), 13);
  } else if (exponent >= 127 - 25) {
    bits = shift_to_nearest_even((magnitude & 0x7fffff) | 0x800000, 126 - exponent);
  }
  return static_cast<u16>(sign | bits);
}

constexpr float half_value(u16 bits) {
  const u32 magnitude = bits & 0x7fffU;
  u32 wide = (magnitude << 13) + ((127U - 15) << 23);
  if (magnitude >= 0x7c00) wide |= 0x7f800000;
  if (magnitude < 0x400) wide = std::bit_cast<u32>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
}

constexpr u16 bfloat16_bits(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  // A NaN whose payload is all in the dropped half must not become infinity.
  return static_cast<u16>((bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | 0x40 : shift_to_nearest_even(bits, 16));
}

}  // namespace wavesort::emulator

// NOLINTBEGIN(bugprone-reserved-identifier): HIP fixes these names.
struct __half {
  __half() = default;
  constexpr __half(float value) : bits_(wavesort::emulator::half_bits(value)) {}
  constexpr operator float() const { return wavesort::emulator::half_value(bits_); }

 private:
  unsigned short bits_;
};

constexpr __half __float2half(float value) { return value; }
constexpr __half __float2half_rn(float value) { return value; }
constexpr float __half2float(__half value) { return value; }
constexpr unsigned short __half_as_ushort(__half value) { return std::bit_cast<unsigned short>(value); }
constexpr __half __ushort_as_half(unsigned short bits) { return std::bit_cast<__half>(bits); }
// NOLINTEND(bugprone-reserved-identifier)

using half = __half;

struct hip_bfloat16 {
  unsigned short data;

  hip_bfloat16() = default;
  constexpr explicit hip_bfloat16(float value) : data(wavesort::emulator::bfloat16_bits(value)) {}
  constexpr operator float() const { return std::bit_cast<float>(static_cast<unsigned>(data) << 16); }
};
