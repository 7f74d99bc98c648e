// The tile shapes of `merge` and `merge_sort`.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An odd number of items per thread avoids shared-memory bank conflicts without padding.
struct merge_policy {
  tile_shape single_tile;  ///< sorts an input that fits in one tile, which is fastest with few items per thread
  tile_shape sort;         ///< `merge` times a power of two, so no merge tile spans two pairs of sorted runs
  tile_shape merge;
};

/// `Bytes` is the larger of the sizes of a key and a value piece. `Plain` means integer keys in their natural order
/// with no values. A thread sorts those by a sorting network, which stays cheap with many items.
template <unsigned Bytes, bool Pairs, bool Plain, class Tile>
struct merge_tuning {
  static constexpr bool has_single_tile_sort = !Tile::given && Bytes <= 8;

  static constexpr merge_policy on(gpu_family family) {
    if (Tile::given) return {{}, Tile::shape, Tile::shape};
    if (Bytes > 16) {
      const tile_shape narrow{Bytes <= 128 ? 256U : 64U, Bytes <= 32 ? 3U : 1U, 1};
      return {{}, narrow, narrow};
    }
    if (family == gpu_family::hopper) {  // measured on an H200, up to 8 bytes
      if (Bytes <= 4 && Plain) return {{512, 9, 1}, {512, 33, 2}, {256, 33, 3}};
      if (Bytes <= 4 && !Pairs) return {{512, 9, 1}, {512, 19, 2}, {256, 19, 3}};
      if (Bytes <= 4) return {{512, 9, 1}, {512, 17, 2}, {256, 17, 3}};
      if (Bytes <= 8) return {{512, 9, 1}, {512, 9, 2}, {256, 9, 4}};
      return {{}, {512, 5, 2}, {256, 5, 3}};
    }
    // Not measured. The sort takes at most 28 KiB, so that two blocks fit in 64 KiB.
    const unsigned items = Bytes <= 4 ? 11 : Bytes <= 8 ? 7 : 3;
    return {{512, 5, 1}, {512, items, 2}, {256, items, 3}};
  }
};

/// The largest block that sorts a group, or a chunk of one, by a comparator. Blocks of a half, a quarter and an eighth
/// of its threads take shorter groups. It is the same on every GPU.
template <class Tile>
constexpr tile_shape group_merge_shape(std::size_t key_bytes) {
  if (Tile::given) return Tile::shape;
  if (key_bytes <= 4) return {384, 11, 3};
  if (key_bytes <= 8) return {512, 9, 1};
  return {key_bytes <= 64 ? 512U : key_bytes <= 128 ? 256U : 64U, key_bytes <= 16 ? 5U : key_bytes <= 32 ? 3U : 1U, 1};
}

/// The items per lane when a wave sorts small groups. Keys wider than `widest_small_merge_key` are always sorted by
/// blocks.
constexpr unsigned small_merge_items(std::size_t key_bytes) { return key_bytes <= 8 ? 8 : key_bytes <= 16 ? 4 : 1; }
inline constexpr std::size_t widest_small_merge_key = 128;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
