// The count, scatter and copy kernels of the reduce-then-scan LSD sort in multi_level_sort.hpp.
#pragma once

#include <wavesort/launch/kernel.hpp>
#include <wavesort/radix/pass/digit_counter.hpp>
#include <wavesort/radix/pass/move_items.hpp>
#include <wavesort/radix/pass/partition.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The arguments of the pass for one digit.
struct digit_pass {
  array_extent extent;
  even_split cut;
  side from;
  side to;
  unsigned index;  ///< counted from the least significant digit
  unsigned digit_bits;
  /// A row for each value of the digit and a column for each tile: counts, and after their scan, destinations.
  u64* table;
  u64* table_size;  ///< set by the kernels, since the number of items may be known only on the device
};

/// Calls `body(tile, digit, index, tiles)` for this block's share of the tiles, with a barrier after each.
template <unsigned Threads, unsigned Items, unsigned Blocks, class Order, class Body>
WAVESORT_DEVICE void for_own_tiles(const Order& order, const digit_pass& pass, Body body) {
  const unsigned shift = order.begin_bit + pass.index * pass.digit_bits;
  const digit_field digit{shift, lesser(order.end_bit - shift, pass.digit_bits)};
  const u64 n = pass.extent.count();
  const unsigned length = pass.cut.tile_length(n, {Threads, Items, Blocks});
  const u64 tiles = ceil_div(n, length);
  if (blockIdx.x == 0 && threadIdx.x == 0) *pass.table_size = tiles << digit.width;
  for (u64 index = blockIdx.x; index < tiles; index += gridDim.x) {
    const auto count = static_cast<unsigned>(lesser(n - index * length, length));
    body(range_tile{{0, n, pass.from}, index * length, count, pass.to}, digit, index, tiles);
    __syncthreads();
  }
}

template <class Job>
struct count_tiles_kernel {
  Job job;
  digit_pass pass;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using counter = tile_counter<Job, threads, items>;
    using storage = typename counter::storage;

    static WAVESORT_DEVICE void run(const count_tiles_kernel& self, storage& shared) {
      for_own_tiles<threads, items, shape.blocks>(
          self.job.order, self.pass, [&](const range_tile& tile, digit_field field, u64 index, u64 tiles) {
            const auto map = key_map<Job>::of_bits(field);
            counter counts(self.job, map, 0, shared);
            counts.add(tile.range, tile.offset, tile.offset + tile.count);
            counts.for_counts([&](unsigned /*index*/, unsigned digit, u32 count) {
              if (digit <= map.last_bucket) self.pass.table[digit * tiles + index] = count;
            });
          });
    }
  };
};

template <class Job>
struct scatter_tiles_kernel {
  Job job;
  digit_pass pass;

  /// Stands in for `look_back`: it reads a tile's destinations from its column of the scanned table.
  struct scanned_column {
    const u64* first;
    u64 stride;

    WAVESORT_DEVICE void announce(unsigned /*digit*/, u32 /*count*/) const {}
    /// A narrow digit has no table rows for its unused values. Their counts are zero, so no row is read for them.
    [[nodiscard]] WAVESORT_DEVICE u64 resolve(unsigned digit, u32 count) const {
      return count == 0 ? 0 : first[digit * stride];
    }
  };

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using partition = partition_pass<Job, threads, items, pass_shared_bytes(Family, shape.blocks)>;
    using storage = typename partition::storage;

    static WAVESORT_DEVICE void run(const scatter_tiles_kernel& self, storage& shared) {
      for_own_tiles<threads, items, shape.blocks>(
          self.job.order, self.pass, [&](const range_tile& tile, digit_field field, u64 index, u64 tiles) {
            // Only the first pass may rank unstably. Later ones must keep the order of the lower bits, which this map
            // omits.
            const bool any_order = field.shift == self.job.order.begin_bit && ties_have_no_order(self.job);
            partition::run(self.job, tile, {key_map<Job>::of_bits(field), nullptr, 0, any_order},
                           scanned_column{self.pass.table + index, tiles}, shared);
          });
    }
  };
};

/// Copies a result that the passes did not leave in the output.
template <class Job>
struct copy_result_kernel {
  Job job;
  array_extent extent;
  side from;

  template <gpu_family>
  struct on {
    static constexpr unsigned threads = 256;
    static constexpr tile_shape shape{threads, 8, 4};
    static constexpr unsigned length = capacity_of(shape);
    using mover = item_mover<Job, threads, shape.items>;
    using storage = typename mover::storage;

    static WAVESORT_DEVICE void run(const copy_result_kernel& self, storage& shared) {
      const u64 n = self.extent.count();
      for (u64 first = u64{blockIdx.x} * length; first < n; first += u64{gridDim.x} * length) {
        const auto count = static_cast<unsigned>(lesser(n - first, length));
        mover::run(self.job, item_move::copy, {{0, n, self.from}, first, count, self.job.copy_target(self.from)}, {},
                   shared);
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
