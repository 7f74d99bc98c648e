// The kernel of the single-pass (chained) scan, in which a tile gets its prefix by decoupled look-back.
#pragma once

#include <wavesort/scan/tile_chain.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Tiles are taken by atomic ticket, so a block waits only for blocks that are running. The grouping of the sums
/// depends on timing, so the result is reproducible only if the operator is exactly associative.
template <class Job>
struct chained_scan_kernel {
  using sum = subtotal<typename Job::item>;

  Job job;
  array_extent extent;
  tile_chain<typename Job::item> chain;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template shape<Family>;
    using tile_type = scan_tile<Job, shape.threads, shape.items>;

    struct storage {
      typename tile_type::storage tile;
      u64 n;  ///< kept here so that it takes no registers while the tile is loaded
      u64 ticket;
      sum before;
    };

    static WAVESORT_DEVICE void run(const chained_scan_kernel& self, storage& shared) {
      u64 n = self.extent.count();
      if (threadIdx.x == 0) shared.n = n;
      for (u64 iteration = blockIdx.x; iteration * tile_type::length < n; iteration += gridDim.x) {
        if (threadIdx.x == 0) shared.ticket = self.chain.take_tile(n <= tile_type::length);
        __syncthreads();
        const u64 index = shared.ticket;
        const tile_type tile(self.job, n, index, shared.tile);
        n = shared.n;
        const bool is_only_tile = n <= tile_type::length;
        if (threadIdx.x < wave_size) {
          const sum before = self.chain.sum_before(index, is_only_tile, tile.total(), self.job.combine);
          if (threadIdx.x == 0) shared.before = before;
        }
        __syncthreads();
        tile.write(shared.before);
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
