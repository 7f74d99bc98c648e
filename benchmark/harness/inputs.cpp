#include "harness/inputs.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "harness/grid.hpp"
#include "harness/random.hpp"

namespace bench {
namespace {

__device__ word clustered_morton_code(random_stream& random, unsigned key_bits) {
  random_stream cluster(~(random.bits() % 256));
  const double radius = exp2(-4 - (8 * cluster.unit()));
  double position[3];
  for (double& coordinate : position) coordinate = cluster.unit() + (radius * random.normal());
  return morton_code(position, key_bits / 3);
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

__global__ void make_remainders(void* out, std::size_t n, std::size_t divisor) {
  for (std::size_t i = first_index(); i < n; i += grid_size())
    static_cast<int*>(out)[i] = static_cast<int>(i % divisor);
}

__global__ void gather_lines(const void* from, void* to, std::size_t n, line_layout lines) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    const std::size_t line = i / lines.length;
    const std::size_t source = line / lines.inner * lines.stride + i % lines.length * lines.inner + line % lines.inner;
    static_cast<int*>(to)[i] = static_cast<const int*>(from)[source];
  }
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

buffer random_offsets(arena& memory, std::size_t n, double (*length_at)(double)) {
  std::mt19937 random(1);
  std::vector<int> offsets{0};
  const auto end = static_cast<int>(n);
  while (offsets.back() < end) {
    const double unit = (static_cast<double>(random()) + 0.5) * 0x1p-32;
    offsets.push_back(std::min(end, offsets.back() + static_cast<int>(length_at(unit))));
  }
  const buffer on_device = memory.take(offsets.size() * sizeof(int));
  upload(std::as_bytes(std::span(offsets)), on_device);
  return on_device;
}

buffer positions_in_rows(arena& memory, std::size_t count, std::size_t length) {
  const buffer positions = memory.take(count * length * sizeof(int));
  launch_over(count * length, make_remainders, positions.data(), count * length, length);
  return positions;
}

void copy_lines_to_rows(buffer from, buffer to, const line_layout& lines) {
  const std::size_t n = lines.outer * lines.length * lines.inner;
  launch_over(n, gather_lines, from.data(), to.data(), n, lines);
}

}  // namespace bench
