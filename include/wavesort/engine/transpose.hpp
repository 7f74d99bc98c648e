// Transposes each matrix of a dense [matrices, rows, columns] array, from one side to another.
#pragma once

#include <wavesort/engine/buffers.hpp>
#include <wavesort/engine/launcher.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::detail {

/// Divides a position in a tile by multiplying.
struct small_divisor {
  unsigned value;
  u32 reciprocal;

  explicit small_divisor(unsigned divisor) : value(divisor), reciprocal(ceil_div(1U << 31, divisor)) {}
  [[nodiscard]] WAVESORT_DEVICE unsigned quotient(unsigned position) const {
    return __umulhi(2 * position, reciprocal);
  }
};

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
  u64 tiles_down;
  u64 tiles_across;
  u64 tiles;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = transpose_shape(sizeof(piece));
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;

    /// Rows lie an odd distance apart, so that a column meets no bank twice. That makes a row of two half as long
    /// again.
    struct storage {
      piece stage[threads * items * 3 / 2];
    };

    static WAVESORT_DEVICE void run(const transpose_kernel& self, storage& shared) {
      for (u64 tile = blockIdx.x; tile < self.tiles; tile += gridDim.x) {
        const u64 matrix = tile / self.tiles_across / self.tiles_down * self.tile_matrices;
        const u64 row = tile / self.tiles_across % self.tiles_down * self.tile_rows.value;
        const u64 column = tile % self.tiles_across * self.tile_columns.value;
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Buffers::pieces; ++part) move_tile(self, matrix, row, column, part, shared);
      }
    }

    static WAVESORT_DEVICE void move_tile(const transpose_kernel& self, u64 matrix, u64 row, u64 column, unsigned part,
                                          storage& shared) {
      const auto matrices = static_cast<unsigned>(lesser(self.matrices - matrix, self.tile_matrices));
      const auto rows = static_cast<unsigned>(lesser(self.rows - row, self.tile_rows.value));
      const auto columns = static_cast<unsigned>(lesser(self.columns - column, self.tile_columns.value));
      const unsigned pitch = self.tile_columns.value | 1;
      // Calls `body(i, line, place)` for this thread's items among `lines` lines of `length`, of which `used` are
      // there.
      const auto for_items = [](small_divisor length, unsigned used, unsigned lines, auto body) {
        for_rows<items>(items, [&](unsigned i) {
          const unsigned line = length.quotient(i * threads + threadIdx.x);
          const unsigned place = i * threads + threadIdx.x - line * length.value;
          if (line < lines && place < used) body(i, line, place);
        });
      };

      const auto source = self.buffers.at(self.from, (matrix * self.rows + row) * self.columns + column);
      piece held[items]{};
      for_items(self.tile_columns, columns, matrices * rows,
                [&](unsigned i, unsigned r, unsigned c) { held[i] = source.get(r * self.columns + c, part); });
      for_items(self.tile_columns, columns, matrices * rows,
                [&](unsigned i, unsigned r, unsigned c) { shared.stage[r * pitch + c] = held[i]; });
      __syncthreads();
      const auto target = self.buffers.at(self.to, (matrix * self.columns + column) * self.rows + row);
      for_items(self.tile_rows, rows, matrices * columns, [&](unsigned /*i*/, unsigned c, unsigned r) {
        const unsigned earlier = self.tile_columns.quotient(c);  // matrices of the tile
        target.set(c * self.rows + r, shared.stage[(earlier * rows + r) * pitch + c - earlier * columns], part);
      });
      __syncthreads();
    }
  };
};

template <class Buffers>
void transpose_matrices(launcher& run, const Buffers& buffers, side from, side to, u64 matrices, u64 rows,
                        u64 columns) {
  using kernel = transpose_kernel<Buffers>;
  const u64 room = capacity_of(run.shape_of<kernel>());
  const auto even_part = [](u64 length, u64 most) {
    return static_cast<unsigned>(ceil_div(length, ceil_div(length, most)));
  };
  const unsigned width = even_part(columns, larger(room / rows, transpose_edge(sizeof(typename Buffers::piece))));
  const unsigned height = even_part(rows, room / width);
  const auto depth = static_cast<unsigned>(width == columns && height == rows ? room / (rows * columns) : 1);
  const u64 down = ceil_div(rows, height);
  const u64 across = ceil_div(columns, width);
  const u64 tiles = ceil_div(matrices, depth) * down * across;
  run.launch("transpose", tiles,
             kernel{buffers, from, to, matrices, rows, columns, depth, small_divisor(height), small_divisor(width),
                    down, across, tiles});
}

}  // namespace wavesort::detail
