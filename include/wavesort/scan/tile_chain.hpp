// How a tile learns the sum of all the tiles before it, from blocks that are running.
#pragma once

#include <wavesort/call/scratch.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What a tile tells later ones; it starts as zero. Each word holds a flag above 32 bits of the sum, so relaxed atomics
/// are enough: a flag is written once with one sum, and words whose flags agree belong together.
///
/// Statuses lie apart, because polling one would otherwise delay the stores to its neighbours.
template <class T>
class alignas(64) tile_status {
  static constexpr unsigned words = ceil_div<unsigned>(sizeof(T), 4);
  struct pieces {
    u32 of[words];
  };

 public:
  enum flag : u32 { nothing, own_sum, sum_from_start };

  WAVESORT_DEVICE void publish(const subtotal<T>& sum, flag meaning) {
    const auto parts = copy_bits<pieces>(sum.bits);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words; ++i) store_relaxed(words_ + i, u64{meaning} << 32 | parts.of[i]);
  }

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

/// The counter from which tiles are taken, and their statuses. A tile that is `alone` uses neither.
template <class T>
class tile_chain {
  using sum = subtotal<T>;
  using status = tile_status<T>;
  /// The counter has a cache line of its own, ahead of the statuses, so that one launch clears both.
  static constexpr u64 ticket_slots = 128 / sizeof(status);

 public:
  tile_chain(scratch_layout& layout, u64 most_tiles) : slots_(layout.take<status>(ticket_slots + most_tiles)) {}

  void clear(launcher& gpu, u64 tiles) const {
    if (tiles > 1) gpu.zero(slots_, ticket_slots + tiles);
  }

  /// A block that takes a tile for each of its turns in a grid-stride loop never gets one past the last.
  [[nodiscard]] WAVESORT_DEVICE u64 take_tile(bool alone) const {
    return alone ? 0 : fetch_add(reinterpret_cast<u64*>(slots_), 1);
  }

  /// A block's first wave reads the earlier tiles, a lane each, back to one that knows its sum from the start.
  template <class Combine>
  [[nodiscard]] WAVESORT_DEVICE sum sum_before(u64 index, bool alone, const sum& own, const Combine& combine) const {
    if (alone) return {};
    status* const statuses = slots_ + ticket_slots;
    const unsigned lane = threadIdx.x;
    if (lane == 0 && index != 0) statuses[index].publish(own, status::own_sum);
    sum before{};
    for (u64 end = index; end != 0;) {
      sum seen{};
      auto meaning = status::own_sum;
      if (end + lane >= wave_size) {
        while ((meaning = statuses[end + lane - wave_size].read(seen)) == status::nothing) back_off();
      }
      const unsigned past_nearest = bit_length(ballot(meaning == status::sum_from_start));
      if (lane + 1 < past_nearest) seen = {};
      before = combine(warp_scan<sum, wave_size>::total(seen, combine), before);
      end = past_nearest != 0 ? 0 : end - wave_size;  // tile 0 publishes nothing but its sum from the start
    }
    if (lane == 0) statuses[index].publish(combine(before, own), status::sum_from_start);
    return before;
  }

 private:
  status* slots_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
