// Transposes each matrix of a dense [matrices, rows, columns] array, from one side to another, through tiles in shared
// memory. This is how the lines along an axis become rows.
#pragma once

#include <bit>
#include <wavesort/groups/groups.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Divides a position in a tile by multiplying it with a reciprocal.
struct small_divisor {
  unsigned value;
  u32 reciprocal;

  explicit small_divisor(unsigned divisor) : value(divisor), reciprocal(ceil_div(1U << 31, divisor)) {}
  [[nodiscard]] WAVESORT_DEVICE unsigned quotient(unsigned position) const {
    return __umulhi(2 * position, reciprocal);
  }
};

/// Rows in shared memory have an odd pitch, so that reading a column has no bank conflicts.
WAVESORT_HOST_DEVICE unsigned pitch_for(unsigned columns) { return columns | 1; }

/// A tile is part of one matrix, or several whole ones. It is read along its rows and written along its columns.
template <class Buffers>
struct transpose_kernel {
  using piece = typename Buffers::piece;

  Buffers buffers;
  side from;
  side to;
  u64 matrices;
  u64 rows;
  u64 columns;
  unsigned tile_matrices;
  small_divisor tile_rows;
  small_divisor tile_columns;
  u32 tiles_down;
  u32 tiles_across;
  u32 tiles;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = transpose_shape(sizeof(piece), Family);

    struct storage {
      piece stage[capacity_of(shape)];
    };

    static WAVESORT_DEVICE void run(const transpose_kernel& self, storage& shared) {
      for (u32 tile = blockIdx.x; tile < self.tiles; tile += gridDim.x) {
        const u64 matrix = u64{tile / self.tiles_across / self.tiles_down} * self.tile_matrices;
        const u64 row = u64{tile / self.tiles_across % self.tiles_down} * self.tile_rows.value;
        const u64 column = u64{tile % self.tiles_across} * self.tile_columns.value;
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Buffers::pieces; ++part) move_tile(self, matrix, row, column, part, shared);
      }
    }

    /// Calls `write(line, offset, read(line, offset))` for this thread's share of `lines` lines, and then synchronises
    /// the block. Each line has capacity for `length` items and holds `used`. Reads past those are clamped to the last
    /// item, to avoid a branch.
    template <class Read, class Write>
    static WAVESORT_DEVICE void move_lines(unsigned lines, small_divisor length, unsigned used, Read read,
                                           Write write) {
      const unsigned last = lines * length.value - 1;
      WAVESORT_NO_UNROLL
      for (unsigned first = threadIdx.x; first <= last; first += transposed_at_once * shape.threads) {
        const auto for_items = [&](auto body) {
          for_rows<transposed_at_once>(transposed_at_once, [&](unsigned i) {
            const unsigned position = lesser(first + i * shape.threads, last);
            const unsigned line = length.quotient(position);
            body(i, line, lesser(position - line * length.value, used - 1));
          });
        };
        piece held[transposed_at_once];
        for_items([&](unsigned i, unsigned line, unsigned offset) { held[i] = read(line, offset); });
        for_items([&](unsigned i, unsigned line, unsigned offset) {
          if (first + i * shape.threads == line * length.value + offset) write(line, offset, held[i]);
        });
      }
      __syncthreads();
    }

    /// Prefetches a whole tile, whose lines lie `stride` apart.
    template <class View>
    static WAVESORT_DEVICE void expect_lines(const View& source, unsigned lines, unsigned length, u64 stride) {
      constexpr auto per_cache_line = ceil_div<unsigned>(128, sizeof(piece) * Buffers::pieces);
      const bool is_dense = length == stride;
      const unsigned cache_lines = ceil_div(is_dense ? lines * length : length, per_cache_line);
      WAVESORT_NO_UNROLL
      for (unsigned i = threadIdx.x; i < (is_dense ? cache_lines : lines * cache_lines); i += shape.threads) {
        source.prefetch_at(i / cache_lines * stride + i % cache_lines * per_cache_line);
      }
    }

    static WAVESORT_DEVICE void move_tile(const transpose_kernel& self, u64 matrix, u64 row, u64 column, unsigned part,
                                          storage& shared) {
      const auto matrices = static_cast<unsigned>(lesser(self.matrices - matrix, self.tile_matrices));
      const auto rows = static_cast<unsigned>(lesser(self.rows - row, self.tile_rows.value));
      const auto columns = static_cast<unsigned>(lesser(self.columns - column, self.tile_columns.value));
      const unsigned pitch = pitch_for(self.tile_columns.value);
      const auto source = self.buffers.at(self.from, (matrix * self.rows + row) * self.columns + column);
      const auto target = self.buffers.at(self.to, (matrix * self.columns + column) * self.rows + row);
      expect_lines(source, matrices * rows, columns, self.columns);
      move_lines(
          matrices * rows, self.tile_columns, columns,
          [&](unsigned r, unsigned c) { return source.get(r * self.columns + c, part); },
          [&](unsigned r, unsigned c, const piece& item) { shared.stage[r * pitch + c] = item; });
      const unsigned next_matrix = rows * pitch - columns;
      move_lines(
          matrices * columns, self.tile_rows, rows,
          [&](unsigned c, unsigned r) {
            return shared.stage[self.tile_columns.quotient(c) * next_matrix + r * pitch + c];
          },
          [&](unsigned c, unsigned r, const piece& item) { target.set(c * self.rows + r, item, part); });
    }
  };
};

template <class Buffers>
void transpose_matrices(launcher& gpu, const Buffers& buffers, side from, side to, u64 matrices, u64 rows,
                        u64 columns) {
  using kernel = transpose_kernel<Buffers>;
  const unsigned capacity = capacity_of(gpu.shape_of<kernel>());
  // If `length` does not fit, cut it into equal parts that are multiples of 8 items, so that they fill memory sectors.
  const auto part_of = [](u64 length, u64 limit) {
    if (length <= limit) return static_cast<unsigned>(length);
    return static_cast<unsigned>(ceil_div(length, ceil_div(length, limit / 8 * 8) * 8) * 8);
  };
  const unsigned edge = 1U << (std::bit_width(capacity) - 1) / 2;
  const unsigned width =
      part_of(columns, columns < 2 * edge ? 2 * edge : larger(excess<u64>(capacity / rows, 1), edge));
  const unsigned height = part_of(rows, capacity / pitch_for(width));
  const unsigned depth = width == columns && height == rows ? capacity / (height * pitch_for(width)) : 1;
  const auto down = static_cast<u32>(ceil_div(rows, height));
  const auto across = static_cast<u32>(ceil_div(columns, width));
  const u32 tiles = static_cast<u32>(ceil_div(matrices, depth)) * down * across;
  gpu.launch("transpose", tiles,
             kernel{buffers, from, to, matrices, rows, columns, depth, small_divisor(height), small_divisor(width),
                    down, across, tiles});
}

/// Transposes the lines along an axis into rows in the spare arrays, calls `sort_rows(job)` to sort them there in
/// place, and transposes them back into the outputs. So no sorting kernel needs a stride.
template <class Job, class SortRows>
void sort_transposed(launcher& gpu, const axis_lines& lines, const Job& job, SortRows sort_rows) {
  const auto to_rows = [&](auto& buffers) {
    if (!buffers.generates(side::input))
      transpose_matrices(gpu, buffers, side::input, side::spare, lines.outer, lines.longest(), lines.inner);
    buffers.work_in_spare();
  };
  const auto to_lines = [&](const auto& buffers) {
    transpose_matrices(gpu, buffers, side::spare, side::output, lines.outer, lines.inner, lines.longest());
  };
  Job rows = job;
  to_rows(rows.keys);
  if constexpr (Job::has_values) to_rows(rows.values);
  sort_rows(rows);
  if (job.wants_keys) to_lines(job.keys);
  if constexpr (Job::has_values) to_lines(job.values);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
