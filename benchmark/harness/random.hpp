// What the kernels that make inputs share.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <wavesort/platform/platform.hpp>

namespace bench {

using word = std::uint64_t;

inline constexpr double full_turn = 6.283185307179586;

// SplitMix64, started at a point of its sequence that leaves 16 draws to each seed.
class random_stream {
 public:
  __device__ explicit random_stream(word seed) : state_(seed * 16 * step) {}

  __device__ word bits() {
    state_ += step;
    word mixed = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  // Strictly between 0 and 1.
  __device__ double unit() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  // Never a zero, whose two signs the peers do not all treat alike.
  __device__ double normal() {
    const double radius = sqrt(-2 * log(unit()));
    return radius * cos(full_turn * unit());
  }

 private:
  static constexpr word step = 0x9e3779b97f4a7c15;
  word state_;
};

template <class Float>
__device__ word bits_of(Float value) {
  word bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

/// Interleaves the bits of a point, which is clamped to the unit cube.
__device__ inline word morton_code(const double (&position)[3], unsigned axis_bits) {
  word code = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const double clamped = fmin(fmax(position[axis], 0.0), 1.0);
    const auto cell = static_cast<word>(clamped * static_cast<double>((word{1} << axis_bits) - 1));
    for (unsigned bit = 0; bit < axis_bits; ++bit) code |= ((cell >> bit) & 1) << ((3 * bit) + axis);
  }
  return code;
}

}  // namespace bench
