// The kernels of the LSD sort in which no block waits for another.
#pragma once

#include <wavesort/engine/kernel.hpp>
#include <wavesort/radix/partition.hpp>

namespace wavesort::detail {

/// One digit's trip from one side to another.
struct digit_pass {
  array_extent extent;
  side from;
  side to;
  unsigned index;  ///< counted from the least significant digit
  unsigned digit_bits;
  /// A row for each value of the digit and a column for each tile: counts, and after their scan, destinations.
  u64* table;
  u64* table_size;  ///< follows the count, which may be known only on the device
};

/// Calls `body(tile, index, tiles)` for this block's share of the tiles, with a barrier after each.
template <unsigned Threads, unsigned Items, class Order, class Body>
WAVESORT_DEVICE void for_own_tiles(const Order& order, const digit_pass& pass, Body body) {
  const unsigned shift = order.begin_bit + pass.index * pass.digit_bits;
  const digit_place digit{shift, lesser(order.end_bit - shift, pass.digit_bits)};
  const u64 n = pass.extent.count();
  const unsigned length = tile_length(n, Threads, Items);
  const u64 tiles = ceil_div(n, length);
  if (blockIdx.x == 0 && threadIdx.x == 0) *pass.table_size = tiles << digit.width;
  for (u64 index = blockIdx.x; index < tiles; index += gridDim.x) {
    const auto count = static_cast<unsigned>(lesser(n - index * length, length));
    body(partition_tile{{0, n, pass.from}, index * length, count, pass.to, digit}, index, tiles);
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
    /// Lanes count in different columns, so that a narrow or a common digit does not queue them all at one word.
    static constexpr unsigned columns = 8;

    struct storage {
      u32 counts[radix * columns];
    };

    static WAVESORT_DEVICE void run(const count_tiles_kernel& self, storage& shared) {
      for_own_tiles<threads, items>(self.job.order, self.pass, [&](const partition_tile& tile, u64 index, u64 tiles) {
        const unsigned values = 1U << tile.digit.width;
        const striped_layout<threads, items> layout(tile.count);
        typename Job::key keys[items]{};
        load_keys(self.job, tile.range, tile.offset, layout, keys);
        for (unsigned i = threadIdx.x; i < values * columns; i += threads) shared.counts[i] = 0;
        __syncthreads();
        for_held<items>(layout, [&](unsigned i) {
          atomicAdd(&shared.counts[self.job.order.digit(keys[i], tile.digit) * columns + threadIdx.x % columns], 1U);
        });
        __syncthreads();
        for (unsigned digit = threadIdx.x; digit < values; digit += threads) {
          u32 count = 0;
          for (unsigned c = 0; c < columns; ++c) count += shared.counts[digit * columns + (c + digit) % columns];
          self.pass.table[digit * tiles + index] = count;
        }
      });
    }
  };
};

template <class Job>
struct scatter_tiles_kernel {
  Job job;
  digit_pass pass;

  struct scanned_column {
    const u64* first;
    u64 stride;

    WAVESORT_DEVICE void announce(unsigned /*digit*/, u32 /*count*/) const {}
    /// A value that the digit is too narrow for has no row, and no items.
    [[nodiscard]] WAVESORT_DEVICE u64 resolve(unsigned digit, u32 count) const {
      return count == 0 ? 0 : first[digit * stride];
    }
  };

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using partition = partition_pass<Job, threads, items>;
    using storage = typename partition::storage;

    static WAVESORT_DEVICE void run(const scatter_tiles_kernel& self, storage& shared) {
      for_own_tiles<threads, items>(self.job.order, self.pass, [&](const partition_tile& tile, u64 index, u64 tiles) {
        partition::run(self.job, tile, scanned_column{self.pass.table + index, tiles}, shared);
      });
    }
  };
};

/// For a result that the passes left on the wrong side.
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
    struct storage {};

    static WAVESORT_DEVICE void run(const copy_result_kernel& self, storage& /*shared*/) {
      const u64 n = self.extent.count();
      for (u64 first = u64{blockIdx.x} * length; first < n; first += u64{gridDim.x} * length) {
        copy_items<threads>(self.job, {0, n, self.from}, first, static_cast<unsigned>(lesser(n - first, length)),
                            self.job.copy_target(self.from));
      }
    }
  };
};

}  // namespace wavesort::detail
