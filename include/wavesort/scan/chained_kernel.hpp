// The kernel of the scan in one pass, where a tile learns what came before it from blocks that are running.
#pragma once

#include <wavesort/scan/tile_chain.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The scan in one pass. Tiles are taken by ticket, so a block waits only for blocks that are running. How the sums
/// are grouped depends on timing, which only an exactly associative operator hides.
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
      u64 n;  ///< here it takes no registers while the tile is loaded
      u64 ticket;
      sum before;
    };

    static WAVESORT_DEVICE void run(const chained_scan_kernel& self, storage& shared) {
      u64 n = self.extent.count();
      if (threadIdx.x == 0) shared.n = n;
      for (u64 turn = blockIdx.x; turn * tile_type::length < n; turn += gridDim.x) {
        if (threadIdx.x == 0) shared.ticket = self.chain.take_tile(n <= tile_type::length);
        __syncthreads();
        const u64 index = shared.ticket;
        const tile_type tile(self.job, n, index, shared.tile);
        n = shared.n;
        const bool alone = n <= tile_type::length;
        if (threadIdx.x < wave_size) {
          const sum before = self.chain.sum_before(index, alone, tile.total(), self.job.combine);
          if (threadIdx.x == 0) shared.before = before;
        }
        __syncthreads();
        tile.write(shared.before);
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
