// Inputs, made on the device. Each item depends on its position alone, so every run sees the same data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/device.hpp"

namespace bench {

enum class distribution : std::uint8_t {
  uniform,
  below_2p20,
  and_of_four,  ///< each bit is set one time in 16
  zipf,         ///< 2^20 distinct keys, the k-th commonest in proportion to 1 / k
  sorted,       ///< spread over the whole range
  all_equal,
  normal,     ///< float or double, by the width
  splats,     ///< one of 8,160 screen tiles, above the 32 bits of a positive float depth
  morton,     ///< codes of 3-D points in 256 Gaussian clusters of very different radii
  positions,  ///< 0, 1, 2, ...
};

/// `n` items of `width` bytes each: 1, 2, 4 or 8.
buffer generate(arena& memory, std::size_t n, std::size_t width, distribution kind);

/// The `count` + 1 offsets, as int, of segments of one length.
buffer equal_offsets(arena& memory, std::size_t count, std::size_t length);

/// Offsets that cover `n` items. `length_at` maps a uniform number in (0, 1) to a length; the last is cut to fit.
buffer random_offsets(arena& memory, std::size_t n, double (*length_at)(double));

/// For `count` rows, each item's position in its row, as 4 bytes.
buffer positions_in_rows(arena& memory, std::size_t count, std::size_t length);

/// The lines along the middle dimension of an array whose outer slices start `stride` items apart.
struct line_layout {
  std::size_t outer;
  std::size_t length;
  std::size_t inner;
  std::size_t stride;
};

/// Makes each line of 4-byte items a dense row.
void copy_lines_to_rows(buffer from, buffer to, const line_layout& lines);

}  // namespace bench
