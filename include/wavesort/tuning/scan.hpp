// The tile shapes and tuning constants of the scans and reductions: of one array, of many groups, and along an axis.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tile of a scan of one array. `Tile` is a Config's `shape_setting`. Hopper's shapes were measured on an H100 and
/// an H200. The shape for other GPUs was not measured, and is sized so that four blocks fit in 64 KiB.
template <std::size_t ItemBytes, class Tile>
constexpr tile_shape scan_shape(gpu_family family) {
  static_assert(ItemBytes <= 512, "wavesort: a scan's items have at most 512 bytes");
  if (Tile::given) return Tile::shape;
  // Decoupled look-back limits the number of tiles per microsecond, whatever their size, so the tiles are large.
  const bool hopper = family == gpu_family::hopper;
  if (hopper && ItemBytes == 8) return {128, 45, 4};
  const unsigned threads = ItemBytes > 32 ? 64 : hopper ? 128 : 256;
  const auto items = static_cast<unsigned>((hopper ? 32256U : 15360U) / threads / larger(ItemBytes, 4));
  return {threads, excess(items, 1) | 1, hopper ? 7U : 4U};  // an odd stride avoids bank conflicts
}

/// The tile that scans the multi-level sort's table of counts. That table is small compared with the data, so short
/// tiles are needed to spread its scan over the GPU. A Config can only shorten them.
template <class Config>
using table_scan_tile = shape_setting<Config::tile.threads == 0 ? 256 : lesser(Config::tile.threads, 256),
                                      Config::tile.threads == 0 ? 7 : lesser(Config::tile.items, 7), 4>;

/// In a reduce-then-scan of up to this many tiles, each block adds up the sums of the earlier tiles itself, which is
/// faster than a launch to scan them.
inline constexpr unsigned few_scan_tiles = 512;

/// The block of the scans and reductions of many groups. Each thread takes a *strip* of `items` consecutive items. A
/// strip is staged in shared memory, unless it has only one item.
constexpr tile_shape group_scan_shape(std::size_t item_bytes) {
  return {256,
          item_bytes <= 4    ? 16U
          : item_bytes <= 8  ? 8U
          : item_bytes <= 16 ? 4U
                             : 1U,
          item_bytes <= 4   ? 5U
          : item_bytes <= 8 ? 4U
                            : 1U};
}

/// A block takes a *batch* of neighbouring groups with about 1/`scan_pieces` of all the items, but at least one tile
/// and at most `max_batch_rounds` tiles. A chunk of a long group has the same size, without the upper limit.
inline constexpr unsigned scan_pieces = 2048;
inline constexpr unsigned max_batch_rounds = 4;
/// A block *keeps* a group of up to `chunks_kept` chunks, which means that it processes the group alone, because blocks
/// with that much work each still fill the GPU. Once it has kept that many items in one batch, it keeps only groups of
/// up to `always_kept` items.
inline constexpr unsigned chunks_kept = 8;
inline constexpr unsigned always_kept = 256;
/// In a reduction, segments may overlap. Those of a short array are therefore spread over about 2^this batches, which
/// is one per multiprocessor of an H100.
inline constexpr unsigned batch_spread_bits = 7;

// The numbers of scan/lines.hpp follow from the sizes of a wave and of an H100, and were not measured.

/// A thread that scans a line sequentially has `items` loads in flight.
constexpr tile_shape line_scan_shape(std::size_t item_bytes) {
  return {256, item_bytes <= 8 ? 8U : item_bytes <= 16 ? 4U : 1U, item_bytes <= 4 ? 4U : item_bytes <= 16 ? 2U : 1U};
}
/// A group of up to this many items would leave most of a strip empty, so one thread takes the whole group.
inline constexpr unsigned longest_walked_group = 4;
/// If a slice (the lines with the same outer index) has up to this many lines, one 4-byte item of each fills at most
/// one memory sector, so in a scan several lanes share each line.
inline constexpr unsigned widest_shared_slice = 8;
/// Lines are divided into chunks, to make about as many threads as an H100 holds. A scan must then read them twice, so
/// lines stay whole unless each would get at least `min_line_chunks` chunks. Each lane takes at least
/// `shortest_line_chunk` items of a chunk.
inline constexpr unsigned line_scan_threads = 1U << 18;
inline constexpr unsigned min_line_chunks = 4;
inline constexpr unsigned shortest_line_chunk = 32;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
