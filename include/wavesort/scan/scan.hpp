// The two device-wide scans. `Tile` is a Config's `shape_setting`.
#pragma once

#include <wavesort/call/scratch.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/scan/chained_kernel.hpp>
#include <wavesort/scan/level_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tiles of `n` items on the GPU with the smallest ones.
template <class T, class Tile>
constexpr u64 most_scan_tiles(u64 n) {
  u64 most = 0;
  for (const gpu_family family : platform_families) {
    most = larger(most, ceil_div(n, capacity_of(scan_shape<sizeof(T), Tile>(family))));
  }
  return most;
}

/// Sums the tiles, scans those sums in the same way, and then scans each tile from the sum before it.
template <class T, class Tile>
class multi_level_scan {
 public:
  multi_level_scan(scratch_layout& layout, array_extent extent) : extent_(extent) {
    u64 sums = 0;
    for (u64 level = extent.capacity; level > 1; sums += level) level = most_scan_tiles<T, Tile>(level);
    sums_ = layout.take<bits_of<T>>(sums);
  }

  template <class Job>
  void run(launcher& gpu, const Job& job) const {
    scan_level(gpu, job, 1, sums_);
  }

 private:
  template <class Job>
  void scan_level(launcher& gpu, const Job& job, u64 span, bits_of<T>* sums) const {
    using kernel = level_scan_kernel<Job>;
    const unsigned length = capacity_of(gpu.shape_of<kernel>());
    const u64 tiles = ceil_div(extent_.capacity, span * length);
    // Blocks past a count that is on the device would cost time and do nothing.
    const u64 blocks = extent_.live.data() == nullptr ? tiles : lesser(tiles, gpu.resident_blocks<kernel>());
    if (tiles > 1) gpu.launch("sum tiles", blocks, kernel{job, extent_, span, sums, scan_agent::sum_tiles});
    // The sums must also be few beside the tile's own items.
    const bool few = tiles <= lesser(few_scan_tiles, length / 8);
    if (!few) {
      T* const items = reinterpret_cast<T*>(sums);
      using sums_job = scan_job<T, const T*, T*, decltype(job.combine.op), Tile>;
      scan_level(gpu, sums_job{items, items, job.combine}, span * length, sums + tiles);
    }
    const scan_agent step = few ? scan_agent::from_own_sums : scan_agent::from_scanned_sums;
    gpu.launch("scan tiles", blocks, kernel{job, extent_, span, sums, step});
  }

  array_extent extent_;
  bits_of<T>* sums_;
};

template <class T, class Tile>
class chained_scan {
 public:
  chained_scan(scratch_layout& layout, array_extent extent)
      : extent_(extent), chain_(layout, most_scan_tiles<T, Tile>(extent.capacity)) {}

  template <class Job>
  void run(launcher& gpu, const Job& job) const {
    using kernel = chained_scan_kernel<Job>;
    const u64 tiles = ceil_div(extent_.capacity, capacity_of(gpu.shape_of<kernel>()));
    chain_.clear(gpu, tiles);
    gpu.launch("scan", tiles, kernel{job, extent_, chain_});
  }

 private:
  array_extent extent_;
  tile_chain<T> chain_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
