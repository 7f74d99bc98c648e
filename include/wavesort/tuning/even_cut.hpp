// Cuts an input into whole rounds of pieces, so that it spreads evenly over the GPU.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

class even_cut {
 public:
  /// A round has two pieces for each multiprocessor. But the size of scratch may not depend on the device, so it has at
  /// most one for each compute unit of an MI300X.
  static constexpr unsigned longest_round = 304;

  constexpr explicit even_cut(unsigned multiprocessors) : round_(lesser(2 * multiprocessors, longest_round)) {}

  /// How many of `n` items go in one piece: a multiple of `step`, from `least` to `most`.
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr unsigned length(u64 n, unsigned step, unsigned least,
                                                               unsigned most) const {
    return lesser(larger(static_cast<unsigned>(ceil_div(n, in_rounds(n, most) * step)) * step, least), most);
  }

  /// The items of a full tile of a pass.
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr unsigned tile_length(u64 n, tile_shape pass) const {
    return length(n, 4 * pass.threads, shortest_tile(pass), capacity_of(pass));
  }

  /// No fewer than the tiles of a pass over up to `n` items.
  [[nodiscard]] constexpr u64 pieces(u64 n, tile_shape pass) const {
    return lesser(ceil_div(n, shortest_tile(pass)), in_rounds(n, capacity_of(pass)));
  }

  static WAVESORT_HOST_DEVICE constexpr unsigned shortest_tile(tile_shape pass) {
    return pass.threads * lesser(pass.items, 4);
  }

  /// No fewer than the pieces of `length` on any GPU, and never falls as `n` grows.
  static constexpr u64 most_pieces(u64 n, unsigned least, unsigned most) {
    return lesser(ceil_div(n, least), n / most + longest_round);
  }

 private:
  [[nodiscard]] WAVESORT_HOST_DEVICE constexpr u64 in_rounds(u64 n, unsigned most) const {
    return larger(ceil_div(n, u64{most} * round_), 1) * round_;
  }

  unsigned round_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
