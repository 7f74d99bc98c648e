// Block shapes and thresholds for `top_k`, `select_nth` and `top_p`. The *head* of a group is its first k items in
// sorted order. select/maxima.hpp defines "stretch" and "maxima".
#pragma once

#include <bit>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The full block, in which each thread holds 64 bytes of codes. Every GPU can run it. The threads and the
/// items are both powers of two. `Tile` is a Config's `tile_setting`.
template <class Tile>
constexpr tile_shape select_shape(std::size_t code_bytes, unsigned min_threads) {
  const auto items = static_cast<unsigned>(64 / larger(code_bytes, 4));
  if (!Tile::given) return {512, items, 2};
  return {larger(std::bit_floor(lesser(Tile::shape.threads, 512)), min_threads),
          lesser(std::bit_floor(larger(Tile::shape.items, 4)), items), 1};
}

/// A GPU with enough shared memory can also run a block of twice the size. One such block fills a multiprocessor, so
/// two groups never share one while others are idle.
template <class Shape, gpu_family Family>
using largest_select_block = std::conditional_t<Family == gpu_family::hopper,
                                                shape_setting<2 * Shape::shape.threads, Shape::shape.items, 1>, Shape>;

inline constexpr unsigned select_bins_per_thread = 4;

/// A thread has this many vector loads in flight.
inline constexpr unsigned select_loads = 4;

/// The maximum number of groups that are *chunked*, which means that several blocks read each. With more groups, one
/// block per group fills the GPU. Up to this many segments are also launched without being classified by length.
inline constexpr unsigned max_chunked_groups = 256;

/// For a head that is sorted on chip, a group is chunked only if it is longer than this many tiles of the full
/// block, because chunking costs one more launch.
inline constexpr unsigned tiles_before_maxima = 2;

/// The same threshold for every other selection, where chunking costs two grid barriers per round.
/// One block is slower to write a head than to find a cut.
template <class Tile>
constexpr unsigned tiles_before_rounds(bool writes_head) {
  return Tile::given ? 4 : writes_head ? 8 : 32;
}

/// If a group is not chunked and is longer than `tiles_before_parts` tiles, up to `max_histogram_parts` blocks may
/// share its first histogram. A launch has at most `max_partial_histograms` parts in all.
inline constexpr unsigned max_histogram_parts = 8;
inline constexpr unsigned tiles_before_parts = 3;
inline constexpr unsigned max_partial_histograms = 128;

/// `rounds_kernel` divides the chunked groups into at most this many chunks, unless they would have over 2^31 keys.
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

/// `list_sort` ranks a list of up to this length by comparing all pairs.
WAVESORT_HOST_DEVICE constexpr unsigned longest_list_without_bins(unsigned threads) { return larger(threads / 4, 32); }

/// If one of `list_sort`'s bins of equal width has more candidates than this, ranking within the bin costs more than
/// interpolating.
inline constexpr unsigned crowded_even_bin = 24;

/// An interpolated bin is crowded if its size exceeds the number of splitters by more than this. Ranking within the bin
/// then costs more than sampling the splitters.
inline constexpr unsigned crowded_bin_margin = 32;

/// `wave_head_kernel` handles a head of up to this many items, in a row of more than `longest_packed_row` items and at
/// most `longest_wave_row`. The sorting network is faster on shorter rows, since it packs several into a wave.
inline constexpr unsigned longest_wave_head = 16;
inline constexpr unsigned longest_packed_row = 64;
constexpr unsigned longest_wave_row(std::size_t code_bytes) { return code_bytes <= 4 ? 512 : 256; }

/// Along an axis, ranks are counted in lines of up to `longest_counted_line` keys, if there are at most
/// `max_counted_pairs` pairs of keys to compare. That is one launch, where transposing the lines takes four.
inline constexpr unsigned longest_counted_line = 256;
template <class Tile>
inline constexpr u64 max_counted_pairs = Tile::given ? 1 << 13 : 1 << 23;
constexpr tile_shape counting_shape(std::size_t code_bytes) { return {256, code_bytes <= 8 ? 16U : 4U, 2}; }

/// Otherwise a thread takes each line of up to this length, if the head fits in its registers. The thread has
/// `insertion_shape.items` loads in flight.
inline constexpr unsigned longest_inserted_line = 64;
constexpr unsigned longest_inserted_head(std::size_t code_bytes) {
  return code_bytes <= 4 ? 16 : code_bytes <= 8 ? 8 : 4;
}
inline constexpr tile_shape insertion_shape{256, 4, 4};

/// A head of up to this length has a kernel of its own, with less overhead per line. A longer one is inserted only if
/// `inner` is large enough for its stores to fill memory sectors.
inline constexpr unsigned short_inserted_head = 4;
inline constexpr unsigned inner_for_any_inserted_head = 8;

/// If a head is too long to sort on chip and is at least three quarters of its group, the whole group is sorted.
constexpr u64 longest_sorted_whole(u64 head) { return head + head / 3; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
