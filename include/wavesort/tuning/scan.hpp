// The tile of a device-wide scan.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Tile` is a Config's `shape_setting`. Hopper's shapes were measured on an H100 and an H200. The other was not
/// measured: it leaves room for four blocks in 64 KiB.
template <std::size_t ItemBytes, class Tile>
constexpr tile_shape scan_shape(gpu_family family) {
  static_assert(ItemBytes <= 512, "wavesort: a scan's items have at most 512 bytes");
  if (Tile::given) return Tile::shape;
  // Look-back passes only so many tiles a microsecond, whatever their size, so the tiles are large.
  const bool hopper = family == gpu_family::hopper;
  if (hopper && ItemBytes == 8) return {128, 45, 4};
  const unsigned threads = ItemBytes > 32 ? 64 : hopper ? 128 : 256;
  const auto items = static_cast<unsigned>((hopper ? 32256U : 15360U) / threads / larger(ItemBytes, 4));
  return {threads, excess(items, 1) | 1, hopper ? 7U : 4U};  // an odd stride meets no bank twice
}

/// The table of the multi-level sort is small beside the data, so short tiles spread its scan over the GPU. A Config
/// can only shorten them.
template <class Config>
using table_scan_tile = shape_setting<Config::tile.threads == 0 ? 256 : lesser(Config::tile.threads, 256),
                                      Config::tile.threads == 0 ? 7 : lesser(Config::tile.items, 7), 4>;

/// Up to this many tiles, each block adds up the sums before its own, which takes less time than a launch to scan them.
inline constexpr unsigned few_scan_tiles = 512;

/// The scans and reductions by groups. A strip passes through shared memory, unless it has only one item.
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

/// A batch of groups has about this part of all the items, but from one to so many rounds of a block's strips. So has a
/// chunk, with no upper limit.
inline constexpr unsigned scan_pieces = 2048;
inline constexpr unsigned most_batch_rounds = 4;
/// A block keeps a group of up to this many chunks, since blocks with only so much each still fill the GPU. Past as
/// much in one batch, it keeps only groups of up to `always_kept` items.
inline constexpr unsigned chunks_kept = 8;
inline constexpr unsigned always_kept = 256;
/// Segments of a short array, which may overlap in a reduction, make about 2^this batches: one for each multiprocessor
/// of an H100.
inline constexpr unsigned batch_spread_bits = 7;

// The numbers of scan/lines.hpp follow from the sizes of a wave and of an H100, and were not measured.

/// A thread that walks down a line has `items` loads in flight.
constexpr tile_shape line_scan_shape(std::size_t item_bytes) {
  return {256, item_bytes <= 8 ? 8U : item_bytes <= 16 ? 4U : 1U, item_bytes <= 4 ? 4U : item_bytes <= 16 ? 2U : 1U};
}
/// A group of up to so many items would leave most of a strip empty, so one thread takes it.
inline constexpr unsigned longest_walked_group = 4;
/// A slice of up to so many lines fills at most one sector of memory with 4-byte items, so several lanes share a line.
inline constexpr unsigned widest_shared_slice = 8;
/// Lines are cut to make about as many threads as an H100 holds. A scan then reads them twice, so they stay whole
/// unless that gives each at least `fewest_line_chunks`. A lane has at least `shortest_line_chunk` items of a chunk.
inline constexpr unsigned line_scan_threads = 1U << 18;
inline constexpr unsigned fewest_line_chunks = 4;
inline constexpr unsigned shortest_line_chunk = 32;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
