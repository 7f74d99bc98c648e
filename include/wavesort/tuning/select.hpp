// Block shapes and thresholds for `top_k`, `select_nth` and `top_p`. The *head* of a group is its first k items in
// sorted order. select/maxima.hpp defines "stretch" and "maxima".
#pragma once

#include <bit>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The largest block, in which each thread holds 64 bytes of codes. It is the same on every GPU. The threads and the
/// items are both powers of two. `Tile` is a Config's `tile_setting`.
template <class Tile>
constexpr tile_shape select_shape(std::size_t code_bytes, unsigned min_threads) {
  const auto items = static_cast<unsigned>(64 / larger(code_bytes, 4));
  if (!Tile::given) return {512, items, 2};
  return {larger(std::bit_floor(lesser(Tile::shape.threads, 512)), min_threads),
          lesser(std::bit_floor(larger(Tile::shape.items, 4)), items), 1};
}

inline constexpr unsigned select_bins_per_thread = 4;

/// A thread has this many vector loads in flight.
inline constexpr unsigned select_loads = 4;

/// The maximum number of groups that are *chunked*, which means that several blocks read each. With more groups, one
/// block per group fills the GPU. Up to this many segments are also launched without being classified by length.
inline constexpr unsigned max_chunked_groups = 256;

/// For a head that is sorted on chip, a group is chunked only if it is longer than this many tiles of the largest
/// block, because chunking costs one more launch.
inline constexpr unsigned tiles_before_maxima = 2;

/// The same threshold for every other selection, where chunking costs two grid barriers per round.
template <class Tile>
inline constexpr unsigned tiles_before_rounds = Tile::given ? 4 : 32;

/// `rounds_kernel` divides the chunked groups into at most this many chunks.
inline constexpr unsigned max_select_chunks = 1024;

/// When segments are classified, those of up to this many tiles of the smallest block get a small block.
inline constexpr unsigned tiles_of_small_block = 4;

/// A launch with few groups makes its blocks larger, until each multiprocessor has this many threads.
inline constexpr unsigned threads_to_fill_multiprocessor = 1024;

/// log2 of the length of a stretch, given the bit lengths of the group's length and of k - 1. It balances the number of
/// maxima against the number of keys that are read again, and leaves at least four stretches per item of the head.
WAVESORT_HOST_DEVICE constexpr unsigned balanced_stretch_bits(unsigned length_bits, unsigned k_bits) {
  const unsigned ratio_bits = excess(length_bits, k_bits + 1);
  return lesser(ratio_bits / 2 + 1, excess(ratio_bits, 2));
}

/// How many stretches beyond `k` may be chosen. One histogram seldom leaves more than this, and a second histogram
/// costs more than reading them.
WAVESORT_HOST_DEVICE constexpr unsigned extra_stretches(unsigned k) { return k / 8 + 8; }

/// A bin of `list_sort` is crowded if its size exceeds the number of splitters by more than this. Ranking within the
/// bin then costs more than sampling the splitters.
inline constexpr unsigned crowded_bin_margin = 32;

/// `wave_head_kernel` handles a head of up to this many items, in a row of more than `longest_packed_row` items and at
/// most `longest_wave_row`. The sorting network is faster on shorter rows, since it packs several into a wave.
inline constexpr unsigned longest_wave_head = 16;
inline constexpr unsigned longest_packed_row = 64;
constexpr unsigned longest_wave_row(std::size_t code_bytes) { return code_bytes <= 4 ? 512 : 256; }

/// If a head is too long to sort on chip and is at least three quarters of its group, the whole group is sorted.
constexpr u64 longest_sorted_whole(u64 head) { return head + head / 3; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
