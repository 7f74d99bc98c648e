// Transposes each matrix of a dense [matrices, rows, columns] array, from one side to another.
#pragma once

#include <bit>
#include <wavesort/groups/groups.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Divides a position in a tile by multiplying.
struct small_divisor {
  unsigned value;
  u32 reciprocal;

  explicit small_divisor(unsigned divisor) : value(divisor), reciprocal(ceil_div(1U << 31, divisor)) {}
  [[nodiscard]] WAVESORT_DEVICE unsigned quotient(unsigned position) const {
    return __umulhi(2 * position, reciprocal);
  }
};

/// Staged rows lie an odd distance apart, so that a column meets no bank twice.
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

    /// Calls `write(line, place, read(line, place))` for this thread's share of `lines` lines, and then waits for the
    /// block. Each line has room for `length` items and holds `used`. A place past those stands for the last, to spare
    /// a branch.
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
        for_items([&](unsigned i, unsigned line, unsigned place) { held[i] = read(line, place); });
        for_items([&](unsigned i, unsigned line, unsigned place) {
          if (first + i * shape.threads == line * length.value + place) write(line, place, held[i]);
        });
      }
      __syncthreads();
    }

    /// Puts a whole tile's reads in flight at once. Its lines lie `stride` apart.
    template <class View>
    static WAVESORT_DEVICE void expect_lines(const View& source, unsigned lines, unsigned length, u64 stride) {
      constexpr auto step = ceil_div<unsigned>(128, sizeof(piece) * Buffers::pieces);
      const bool is_dense = length == stride;
      const unsigned steps = ceil_div(is_dense ? lines * length : length, step);
      WAVESORT_NO_UNROLL
      for (unsigned i = threadIdx.x; i < (is_dense ? steps : lines * steps); i += shape.threads) {
        source.expect(i / steps * stride + i % steps * step);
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
  const unsigned room = capacity_of(gpu.shape_of<kernel>());
  // Equal parts of whole sectors of memory, if `length` does not fit.
  const auto part_of = [](u64 length, u64 most) {
    if (length <= most) return static_cast<unsigned>(length);
    return static_cast<unsigned>(ceil_div(length, ceil_div(length, most / 8 * 8) * 8) * 8);
  };
  const unsigned edge = 1U << (std::bit_width(room) - 1) / 2;
  const unsigned width = part_of(columns, columns < 2 * edge ? 2 * edge : larger(excess<u64>(room / rows, 1), edge));
  const unsigned height = part_of(rows, room / pitch_for(width));
  const unsigned depth = width == columns && height == rows ? room / (height * pitch_for(width)) : 1;
  const auto down = static_cast<u32>(ceil_div(rows, height));
  const auto across = static_cast<u32>(ceil_div(columns, width));
  const u32 tiles = static_cast<u32>(ceil_div(matrices, depth)) * down * across;
  gpu.launch("transpose", tiles,
             kernel{buffers, from, to, matrices, rows, columns, depth, small_divisor(height), small_divisor(width),
                    down, across, tiles});
}

/// Makes the lines along an axis rows in the spare arrays, calls `sort_rows(job)` to sort them there in place, and
/// transposes them into the outputs. So no sorting kernel has a stride.
template <class Job, class SortRows>
void sort_transposed(launcher& gpu, const axis_lines& lines, const Job& job, SortRows sort_rows) {
  const auto there = [&](auto& buffers) {
    if (!buffers.generates(side::input))
      transpose_matrices(gpu, buffers, side::input, side::spare, lines.outer, lines.longest(), lines.inner);
    buffers.work_in_spare();
  };
  const auto back = [&](const auto& buffers) {
    transpose_matrices(gpu, buffers, side::spare, side::output, lines.outer, lines.inner, lines.longest());
  };
  Job rows = job;
  there(rows.keys);
  if constexpr (Job::has_values) there(rows.values);
  sort_rows(rows);
  if (job.wants_keys) back(job.keys);
  if constexpr (Job::has_values) back(job.values);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
