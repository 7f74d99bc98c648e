// The blocks of `top_k` and `select_nth`.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The largest block, whose threads hold 64 bytes of codes each. It is the same on every GPU. `Tile` is a Config's.
template <class Tile>
constexpr tile_shape select_shape(std::size_t code_bytes) {
  if (Tile::given) return {lesser(Tile::shape.threads, 512), lesser(larger(Tile::shape.items, 4), 16), 1};
  return {512, 64 / static_cast<unsigned>(larger(code_bytes, 4)), 2};
}

inline constexpr unsigned select_bins_a_thread = 4;

/// One read of a group is enough for a head of up to this part of what a block holds. A longer one would leave too
/// little room for new candidates.
inline constexpr unsigned streamed_part = 4;

/// A block sorts a head of up to this many items itself, by counting ranks, which saves a launch.
inline constexpr unsigned most_ranked = 128;

/// A round of narrowing costs as much as ranking this many more candidates than are wanted.
WAVESORT_HOST_DEVICE constexpr unsigned spare_candidates(unsigned wanted) { return wanted / 4 + 16; }

/// Past these parts of a group, it is sorted whole: one that fits on chip, and one that does not.
inline constexpr unsigned sorted_part_on_chip = 4;
inline constexpr unsigned sorted_part = 2;

/// Long groups are cut into about this many chunks in all, at most.
inline constexpr unsigned most_chunks = 2 * even_cut::most_multiprocessors;

/// A block that streams a group asks for the tile this far ahead.
inline constexpr unsigned tiles_expected_ahead = 2;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
