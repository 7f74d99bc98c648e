// The kernel of the multi-level scan (reduce-then-scan), in which a tile gets its prefix from an earlier launch.
#pragma once

#include <wavesort/launch/kernel.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class scan_phase : u8 {
  sum_tiles,
  from_scanned_sums,
  from_own_sums,  ///< each block combines the sums of the tiles before its own
};

/// One launch of the multi-level scan. It either writes the sum of each tile, or scans each tile from those sums. No
/// block waits for another. The order in which items are combined depends only on the sizes of the array, the tile and
/// the wave.
template <class Job>
struct level_scan_kernel {
  using sum = subtotal<typename Job::item>;

  Job job;
  array_extent extent;
  u64 span;  ///< how many items of `extent` each item of this level stands for
  bits_of<typename Job::item>* sums;
  scan_phase phase;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template shape<Family>;
    using tile_type = scan_tile<Job, shape.threads, shape.items>;

    struct storage {
      typename tile_type::storage tile;
      sum before;
    };

    static WAVESORT_DEVICE void run(const level_scan_kernel& self, storage& shared) {
      const u64 n = ceil_div(self.extent.count(), self.span);
      for (u64 index = blockIdx.x; index * tile_type::length < n; index += gridDim.x) {
        if (self.phase != scan_phase::sum_tiles && threadIdx.x < wave_size) {
          const sum before = sum_before(self, index);
          if (threadIdx.x == 0) shared.before = before;
        }
        const tile_type tile(self.job, n, index, shared.tile);
        if (self.phase != scan_phase::sum_tiles) {
          tile.write(shared.before);
        } else if (threadIdx.x == 0) {
          self.sums[index] = tile.total().bits;
        }
        __syncthreads();
      }
    }

    /// The prefix of tile `index`. Only the block's first wave calls it.
    static WAVESORT_DEVICE sum sum_before(const level_scan_kernel& self, u64 index) {
      if (index == 0) return {};
      if (self.phase == scan_phase::from_scanned_sums) return {self.sums[index - 1], 1};
      const auto count = static_cast<unsigned>(index);
      const unsigned per_lane = ceil_div(count, wave_size);
      sum mine{};
      for (unsigned i = threadIdx.x * per_lane; i < lesser((threadIdx.x + 1) * per_lane, count); ++i) {
        mine = self.job.combine(mine, {self.sums[i], 1});
      }
      return warp_scan<sum, wave_size>::total(mine, self.job.combine);
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
