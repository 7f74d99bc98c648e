#include "harness/inputs.hpp"

#include <cmath>
#include <cstring>

#include "harness/grid.hpp"

namespace bench {
namespace {

using word = std::uint64_t;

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
    return radius * cos(6.283185307179586 * unit());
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

__device__ word clustered_morton_code(random_stream& random, unsigned key_bits) {
  const unsigned axis_bits = key_bits / 3;
  random_stream cluster(~(random.bits() % 256));
  const double radius = exp2(-4 - (8 * cluster.unit()));
  word code = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const double position = fmin(fmax(cluster.unit() + (radius * random.normal()), 0.0), 1.0);
    const auto cell = static_cast<word>(position * static_cast<double>((word{1} << axis_bits) - 1));
    for (unsigned bit = 0; bit < axis_bits; ++bit) code |= ((cell >> bit) & 1) << ((3 * bit) + axis);
  }
  return code;
}

__device__ word make_item(distribution kind, std::size_t i, std::size_t n, unsigned key_bits) {
  random_stream random(i);
  switch (kind) {
    case distribution::uniform:
      return random.bits();
    case distribution::below_2p20:
      return random.bits() >> 44;
    case distribution::and_of_four: {
      word bits = ~word{0};
      for (int draw = 0; draw < 4; ++draw) bits &= random.bits();
      return bits;
    }
    case distribution::zipf:
      return random_stream(static_cast<word>(exp2(20 * random.unit()))).bits();
    case distribution::sorted: {
      const word gap = ~word{0} / n;
      return ((i * gap) + (random.bits() % gap)) >> (64 - key_bits);
    }
    case distribution::all_equal:
      return 0x0123456789abcdef;
    case distribution::normal:
      return key_bits == 64 ? bits_of(random.normal()) : bits_of(static_cast<float>(random.normal()));
    case distribution::splats: {
      const word tile = random.bits() % 8160;
      return (tile << 32) | bits_of(static_cast<float>(0.2 + (99.8 * random.unit())));
    }
    case distribution::morton:
      return clustered_morton_code(random, key_bits);
    case distribution::positions:
      break;
  }
  return i;
}

__global__ void make_items(void* out, std::size_t n, unsigned width, distribution kind) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    const word item = make_item(kind, i, n, 8 * width);
    if (width == 1) static_cast<std::uint8_t*>(out)[i] = static_cast<std::uint8_t>(item);
    if (width == 2) static_cast<std::uint16_t*>(out)[i] = static_cast<std::uint16_t>(item);
    if (width == 4) static_cast<std::uint32_t*>(out)[i] = static_cast<std::uint32_t>(item);
    if (width == 8) static_cast<word*>(out)[i] = item;
  }
}

__global__ void make_multiples(void* out, std::size_t n, std::size_t factor) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) static_cast<int*>(out)[i] = static_cast<int>(i * factor);
}

}  // namespace

buffer generate(arena& memory, std::size_t n, std::size_t width, distribution kind) {
  const buffer items = memory.take(n * width);
  launch_over(n, make_items, items.data(), n, static_cast<unsigned>(width), kind);
  return items;
}

buffer equal_offsets(arena& memory, std::size_t count, std::size_t length) {
  const buffer offsets = memory.take((count + 1) * sizeof(int));
  launch_over(count + 1, make_multiples, offsets.data(), count + 1, length);
  return offsets;
}

}  // namespace bench
