// Decoupled look-back: a tile gets the sum of all the tiles before it from blocks that are running or have finished.
#pragma once

#include <wavesort/call/scratch.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The status that a tile publishes for later tiles. It starts as zero. Each 64-bit word holds a flag above 32 bits of
/// the sum, so relaxed atomics are enough: each value of the flag is written once, with one sum, so words whose flags
/// agree belong to the same sum.
///
/// Statuses are padded, because polling one would otherwise delay the stores to its neighbours.
template <class T>
class alignas(64) tile_status {
  static constexpr unsigned words = ceil_div<unsigned>(sizeof(T), 4);
  struct pieces {
    u32 of[words];
  };

 public:
  enum flag : u32 { not_ready, aggregate, inclusive_prefix };

  WAVESORT_DEVICE void publish(const subtotal<T>& sum, flag state) {
    const auto parts = copy_bits<pieces>(sum.bits);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words; ++i) store_relaxed(words_ + i, u64{state} << 32 | parts.of[i]);
  }

  /// Returns `not_ready` if nothing is published yet, or if the words are from different publications.
  [[nodiscard]] WAVESORT_DEVICE flag read(subtotal<T>& sum) const {
    pieces parts{};
    u32 common = ~0U;
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words; ++i) {
      const u64 word = load_relaxed(words_ + i);
      parts.of[i] = static_cast<u32>(word);
      common &= static_cast<u32>(word >> 32);  // different flags share no bit
    }
    sum = {copy_bits<bits_of<T>>(parts), 1};
    return static_cast<flag>(common);
  }

 private:
  u64 words_[words];
};

/// The ticket counter from which blocks take tiles, and the tiles' statuses. An array of one tile uses neither.
template <class T>
class tile_chain {
  using sum = subtotal<T>;
  using status = tile_status<T>;
  /// The counter has a cache line of its own, ahead of the statuses, so that one launch clears both.
  static constexpr u64 ticket_slots = 128 / sizeof(status);

 public:
  tile_chain(scratch_layout& layout, u64 max_tiles) : slots_(layout.take<status>(ticket_slots + max_tiles)) {}

  void clear(launcher& gpu, u64 tiles) const {
    if (tiles > 1) gpu.zero(slots_, ticket_slots + tiles);
  }

  /// Returns the number of the next tile. A block must take exactly one for each iteration of a grid-stride loop over
  /// the tiles. It then never gets a number past the last.
  [[nodiscard]] WAVESORT_DEVICE u64 take_tile(bool is_only_tile) const {
    return is_only_tile ? 0 : fetch_add(reinterpret_cast<u64*>(slots_), 1);
  }

  /// Publishes the tile's sum `own`, and returns its prefix. The block's first wave calls together. It reads the
  /// statuses of earlier tiles, one per lane, back to the nearest that has an inclusive prefix.
  template <class Combine>
  [[nodiscard]] WAVESORT_DEVICE sum sum_before(u64 index, bool is_only_tile, const sum& own,
                                               const Combine& combine) const {
    if (is_only_tile) return {};
    status* const statuses = slots_ + ticket_slots;
    const unsigned lane = threadIdx.x;
    if (lane == 0 && index != 0) statuses[index].publish(own, status::aggregate);
    sum before{};
    for (u64 end = index; end != 0;) {
      sum seen{};
      auto state = status::aggregate;
      if (end + lane >= wave_size) {
        while ((state = statuses[end + lane - wave_size].read(seen)) == status::not_ready) back_off();
      }
      const unsigned past_nearest = bit_length(ballot(state == status::inclusive_prefix));
      if (lane + 1 < past_nearest) seen = {};
      before = combine(warp_scan<sum, wave_size>::total(seen, combine), before);
      end = past_nearest != 0 ? 0 : end - wave_size;  // no underflow: tile 0 only publishes an inclusive prefix
    }
    if (lane == 0) statuses[index].publish(combine(before, own), status::inclusive_prefix);
    return before;
  }

 private:
  status* slots_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
