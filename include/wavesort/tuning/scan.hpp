// The tile of a device-wide scan.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::detail {

/// `Tile` is a Config's `shape_setting`. The rows for AMD were not measured: they leave room for four blocks in LDS.
template <std::size_t ItemBytes, class Tile>
constexpr tile_shape scan_shape(gpu_family family) {
  static_assert(ItemBytes <= 512, "wavesort: a scan's items have at most 512 bytes");
  if (Tile::given) return Tile::shape;
  constexpr unsigned threads = ItemBytes <= 32 ? 256 : 64;
  // Look-back passes so many tiles a microsecond whatever their size, so the tiles are large.
  const std::size_t bytes = std::size_t{family == gpu_family::hopper ? 45U : 15U} * 1024;
  const auto items = static_cast<unsigned>(bytes / threads / larger(ItemBytes, 4));
  return {threads, excess(items, 1) | 1, 4};  // an odd stride meets no bank twice
}

}  // namespace wavesort::detail
