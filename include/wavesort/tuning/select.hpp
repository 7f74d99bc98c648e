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

/// It ranks up to this many candidates for that. Narrowing them first would cost every thread more.
WAVESORT_HOST_DEVICE constexpr unsigned most_ranked_candidates(unsigned wanted, unsigned threads) {
  return larger(wanted + wanted / 4 + 16, 64 + threads * 3 / 8);
}

/// Much of a block's work is the same in every thread, whatever the length. So a head that is ranked gets no more
/// threads than this, from up to so many times what the largest block holds. Few groups get no fewer.
inline constexpr unsigned usual_select_threads = 256;
inline constexpr unsigned tiles_for_usual_threads = 4;

/// Past this part of a group that fits on chip, or of one that does not, the group is sorted whole.
inline constexpr unsigned sorted_part_on_chip = 4;
constexpr u64 longest_sorted_whole(u64 head) { return head + head / 3; }

/// Long groups are cut into about this many chunks in all, at most.
inline constexpr unsigned most_chunks = 2 * even_cut::longest_round;

/// A launch for segments has this many blocks a multiprocessor, even if n items hold fewer segments that do not
/// overlap.
inline constexpr unsigned least_select_blocks = 4;

/// A chunk is at least this many times as long as its head, which the next launch must select from again.
inline constexpr unsigned heads_a_chunk = 32;

/// The sample for a bound takes one key in this many, but no fewer rows than this. A group with no more rows than that
/// is narrowed at once.
inline constexpr unsigned keys_a_bound_sample = 64;
inline constexpr unsigned least_sampled_rows = 4;

/// A key is common if it is the best of more than one thread's sample in this many.
inline constexpr unsigned common_part = 4;

/// A bound lets in this many more samples than the `expected` number that belong to the head. Chance then makes about
/// one in 10^5 too tight.
WAVESORT_HOST_DEVICE float bound_margin(float expected) { return 4 * sqrtf(expected) + 5; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
