// The plans of the two scans of one array: the multi-level scan (reduce-then-scan), and the single-pass chained scan
// (decoupled look-back). `Tile` is the `shape_setting` of a Config.
#pragma once

#include <wavesort/call/scratch.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/scan/chained_kernel.hpp>
#include <wavesort/scan/level_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// How many tiles `n` items make on the GPU family with the smallest tiles.
template <class T, class Tile>
constexpr u64 max_scan_tiles(u64 n) {
  u64 tiles = 0;
  for (const gpu_family family : platform_families) {
    tiles = larger(tiles, ceil_div(n, capacity_of(scan_shape<sizeof(T), Tile>(family))));
  }
  return tiles;
}

/// Sums the tiles, scans those sums in the same way, and then scans each tile from the sum before it.
template <class T, class Tile>
class multi_level_scan {
 public:
  multi_level_scan(scratch_layout& layout, array_extent extent) : extent_(extent) {
    u64 sums = 0;
    for (u64 level = extent.capacity; level > 1; sums += level) level = max_scan_tiles<T, Tile>(level);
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
    // If the count is on the device, it may be far below the capacity, and surplus blocks would only cost time.
    const u64 blocks = extent_.on_device.data() == nullptr ? tiles : lesser(tiles, gpu.resident_blocks<kernel>());
    if (tiles > 1) gpu.launch("sum tiles", blocks, kernel{job, extent_, span, sums, scan_phase::sum_tiles});
    // With few tiles, each block adds up the earlier sums itself. They must also be few compared with a tile's items.
    const bool few = tiles <= lesser(few_scan_tiles, length / 8);
    if (!few) {
      T* const items = reinterpret_cast<T*>(sums);
      using sums_job = scan_job<T, const T*, T*, decltype(job.combine.op), Tile>;
      scan_level(gpu, sums_job{items, items, job.combine}, span * length, sums + tiles);
    }
    const scan_phase phase = few ? scan_phase::from_own_sums : scan_phase::from_scanned_sums;
    gpu.launch("scan tiles", blocks, kernel{job, extent_, span, sums, phase});
  }

  array_extent extent_;
  bits_of<T>* sums_;
};

template <class T, class Tile>
class chained_scan {
 public:
  chained_scan(scratch_layout& layout, array_extent extent)
      : extent_(extent), chain_(layout, max_scan_tiles<T, Tile>(extent.capacity)) {}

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
