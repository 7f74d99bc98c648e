// Divides an input into equal pieces, such as tiles, whose number is close to a multiple of what the GPU runs at once.
// This avoids a last round of blocks that leaves most of the GPU idle (wave quantisation).
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

class even_split {
 public:
  /// A *round* has two pieces per multiprocessor, or one tile of a pass whose block has a multiprocessor to itself. The
  /// size of scratch must not depend on the device, so a round is limited to this many pieces, which is the number of
  /// compute units of an MI300X.
  static constexpr unsigned longest_round = 304;

  constexpr explicit even_split(unsigned multiprocessors) : multiprocessors_(multiprocessors) {}

  /// The length of a piece of `n` items: a multiple of `granularity`, clamped to [`min_length`, `max_length`]. A round
  /// has one piece per multiprocessor if `resident`, the number that it works on at once, is one.
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr unsigned length(u64 n, unsigned granularity, unsigned min_length,
                                                               unsigned max_length, unsigned resident = 2) const {
    const u64 granules = ceil_div(n, in_rounds(n, max_length, resident) * granularity);
    return lesser(larger(static_cast<unsigned>(granules) * granularity, min_length), max_length);
  }

  /// The number of items in a full tile of a pass over `n` items.
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr unsigned tile_length(u64 n, tile_shape pass) const {
    return length(n, 4 * pass.threads, shortest_tile(pass), capacity_of(pass), pass.blocks);
  }

  /// An upper bound on the number of tiles in a pass over up to `n` items.
  [[nodiscard]] constexpr u64 pieces(u64 n, tile_shape pass) const {
    return lesser(ceil_div(n, shortest_tile(pass)), in_rounds(n, capacity_of(pass), pass.blocks));
  }

  static WAVESORT_HOST_DEVICE constexpr unsigned shortest_tile(tile_shape pass) {
    return pass.threads * lesser(pass.items, 4);
  }

  /// An upper bound, for any GPU, on the number of pieces that `length` gives. It never decreases as `n` grows.
  static constexpr u64 max_pieces(u64 n, unsigned min_length, unsigned max_length) {
    return lesser(ceil_div(n, min_length), n / max_length + longest_round);
  }

 private:
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr u64 in_rounds(u64 n, unsigned max_length, unsigned resident) const {
    const unsigned round = lesser(lesser(resident, 2) * multiprocessors_, longest_round);
    return larger(ceil_div(n, u64{max_length} * round), 1) * round;
  }

  unsigned multiprocessors_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
