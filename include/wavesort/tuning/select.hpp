// The blocks of `top_k`, `select_nth` and `top_p`.
#pragma once

#include <bit>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The largest block, whose threads hold 64 bytes of codes each. It is the same on every GPU. Both numbers are powers
/// of two. `Tile` is a Config's.
template <class Tile>
constexpr tile_shape select_shape(std::size_t code_bytes, unsigned least_threads) {
  const auto items = static_cast<unsigned>(64 / larger(code_bytes, 4));
  if (!Tile::given) return {512, items, 2};
  return {larger(std::bit_floor(lesser(Tile::shape.threads, 512)), least_threads),
          lesser(std::bit_floor(larger(Tile::shape.items, 4)), items), 1};
}

inline constexpr unsigned select_bins_per_thread = 4;

/// A thread has this many vector loads in flight.
inline constexpr unsigned select_loads = 4;

/// At most this many groups are chunked, which means that several blocks read each. More groups fill a GPU by
/// themselves. Up to this many segments are not classified.
inline constexpr unsigned most_chunked_groups = 256;

/// For a head that is sorted on chip, a group is chunked only if it is longer than this many tiles of the largest
/// block. That costs one more launch.
inline constexpr unsigned tiles_before_maxima = 2;

/// The same for any other selection, where chunking costs two waits for the whole grid in each round.
template <class Tile>
inline constexpr unsigned tiles_before_rounds = Tile::given ? 4 : 32;

/// The rounds divide the groups that are chunked into at most this many chunks.
inline constexpr unsigned most_select_chunks = 1024;

/// Among many segments, those of up to this many tiles of the smallest block get a small block.
inline constexpr unsigned tiles_of_small_block = 4;

/// A launch with few groups gives each more threads, until a multiprocessor has this many.
inline constexpr unsigned filling_threads = 1024;

/// log2 of the length of a stretch, for a head of `k`. It balances the maxima against the keys that are read again, and
/// leaves at least four stretches for each place of the head.
WAVESORT_HOST_DEVICE constexpr unsigned balanced_stretch_bits(unsigned length_bits, unsigned k_bits) {
  const unsigned ratio_bits = excess(length_bits, k_bits + 1);
  return lesser(ratio_bits / 2 + 1, excess(ratio_bits, 2));
}

/// How many more stretches than `k` may be chosen. One histogram seldom leaves more, and a second costs more than
/// reading them.
WAVESORT_HOST_DEVICE constexpr unsigned spare_stretches(unsigned k) { return k / 8 + 8; }

/// A bin of candidates is crowded if it holds this many more than there are splitters. Counting within it then costs
/// more than sampling those.
inline constexpr unsigned most_in_sparse_bin = 32;

/// A wave takes a head of up to this many items, from a row of more than `longest_packed_row` items and at most
/// `longest_wave_row`. The sorting network is faster on shorter rows, since it packs several into a wave.
inline constexpr unsigned longest_wave_head = 16;
inline constexpr unsigned longest_packed_row = 64;
constexpr unsigned longest_wave_row(std::size_t code_bytes) { return code_bytes <= 4 ? 512 : 256; }

/// A group is sorted whole if a head that is too long for the chip is three quarters of it.
constexpr u64 longest_sorted_whole(u64 head) { return head + head / 3; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
