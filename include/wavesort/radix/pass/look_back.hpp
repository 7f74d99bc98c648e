// Decoupled look-back, as in Onesweep. It tells a tile how many items with each digit precede its own, while earlier
// tiles are still running. Each tile publishes its own counts (`partial`), sums those of its predecessors until it
// meets an inclusive prefix, and then publishes its own inclusive prefix (`complete`).
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Every word that passes between tiles holds its own flag, so relaxed atomics are enough.
///
/// A status word has 30 bits of count, so a range is divided into *chains* of tiles with fewer than 2^30 items. A chain
/// starts from a row of 64-bit *bases*: the range's digit starts for the first chain, and for each other chain the row
/// that the previous chain wrote. The top byte of a base is its *tag*.
struct look_back_state {
  u32* status;  ///< `radix` words per tile
  u64* bases;   ///< `radix` words per chain
  unsigned chain_shift;

  static constexpr unsigned count_bits = 30;
  static constexpr unsigned tag_shift = 56;
  /// A base is ready for pass p once its tag exceeds p. A base with this tag is ready for every pass.
  static constexpr u64 final_tag = u64{0xff} << tag_shift;

  /// Must come before the first pass over this tile. Later passes need no clearing.
  template <unsigned Threads>
  WAVESORT_DEVICE void clear(u32 tile, u32 tile_in_range) const {
    const bool opens_chain = tile_in_range != 0 && (tile_in_range & ((1U << chain_shift) - 1)) == 0;
    WAVESORT_NO_UNROLL
    for (unsigned digit = opaque(threadIdx.x); digit < radix; digit += Threads) {
      status[u64{tile} * radix + digit] = 0;
      // Two chains that need a row begin a whole chain apart, so they never share one.
      if (opens_chain) bases[u64{tile >> chain_shift} * radix + digit] = 0;
    }
  }
};

/// One tile's part in one pass. The tiles of a range have consecutive numbers and must be taken in order, by ticket.
class look_back {
  static constexpr unsigned count_bits = look_back_state::count_bits;
  static constexpr u32 count_mask = (1U << count_bits) - 1;
  // Flags advance by two in each pass, modulo four, so the previous pass's `complete` reads as not yet published.
  static constexpr u32 partial = 1U << count_bits;
  static constexpr u32 complete = 2U << count_bits;

 public:
  /// `starts[digit]` is where the range's items with that digit begin, tagged when ready.
  WAVESORT_DEVICE look_back(const look_back_state& state, u32 tile, u32 tile_in_range, bool last_tile, unsigned pass,
                            const u64* starts)
      : status_(state.status),
        bases_(state.bases),
        chain_shift_(state.chain_shift),
        tile_(tile),
        starts_(starts),
        pass_(pass) {
    const u32 chain_mask = (1U << state.chain_shift) - 1;
    earlier_ = tile_in_range & chain_mask;
    first_chain_ = earlier_ == tile_in_range ? 1 : 0;
    closes_chain_ = earlier_ == chain_mask && !last_tile ? 1 : 0;
  }

  /// For a tile that is only copied. All its items have the digit zero, and the tile stays at `offset` in its range.
  WAVESORT_DEVICE explicit look_back(u64 offset) : offset_(offset) {}

  WAVESORT_DEVICE void announce(unsigned digit, u32 count) const {
    if (status_ != nullptr) store_relaxed(status(digit), count + (earlier_ == 0 ? complete : partial) + rotation());
  }

  /// Finds where in the range this tile's items go, for the `Count` digits from `first`, which is a multiple of
  /// `Count`. It waits for earlier tiles.
  template <unsigned Count>
  WAVESORT_DEVICE void resolve(unsigned first, const u32 (&counts)[Count], u64 (&destinations)[Count]) const {
    if (status_ == nullptr) {
      unrolled<Count>([&](unsigned i) { destinations[i] = offset_; });
      return;
    }
    const u64* const bases = first_chain_ ? starts_ + first : chain_base(tile_ - earlier_, first);
    unrolled<Count>([&](unsigned i) { destinations[i] = load_relaxed(bases + i); });
    u32 before[Count]{};
    if (earlier_ != 0) {
      sum_earlier(status(first), before);
      u32 through[Count];
      unrolled<Count>([&](unsigned i) { through[i] = before[i] + counts[i] + complete + rotation(); });
      store_words(status(first), through);
    }
    unrolled<Count>([&](unsigned i) {
      while (destinations[i] >> look_back_state::tag_shift <= pass_) {
        back_off();
        destinations[i] = load_relaxed(bases + i);
      }
      destinations[i] = (destinations[i] & ~look_back_state::final_tag) + before[i];
      if (closes_chain_) {
        store_relaxed(chain_base(tile_ + 1, first + i),
                      (destinations[i] + counts[i]) | u64{pass_ + 1} << look_back_state::tag_shift);
      }
    });
  }

  [[nodiscard]] WAVESORT_DEVICE u64 resolve(unsigned digit, u32 count) const {
    u64 destination[1];
    resolve(digit, {count}, destination);
    return destination[0];
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE u32 rotation() const { return pass_ << (count_bits + 1); }
  [[nodiscard]] WAVESORT_DEVICE u32* status(unsigned digit) const { return status_ + u64{tile_} * radix + digit; }
  [[nodiscard]] WAVESORT_DEVICE u64* chain_base(u32 first_tile, unsigned digit) const {
    return bases_ + u64{first_tile >> chain_shift_} * radix + digit;
  }

  /// The chain's first tile is never `partial`, so the walk stops there at the latest. A tile's words are taken only
  /// once they all have the same flag.
  template <unsigned Count>
  WAVESORT_DEVICE void sum_earlier(const u32* mine, u32 (&sums)[Count]) const {
    constexpr unsigned look_back_tiles = look_back_window(Count);
    for (u32 back = 1;;) {
      u32 seen[look_back_tiles][Count];
      unrolled<look_back_tiles>(
          [&](unsigned i) { load_words(mine - u64{lesser(back + i, earlier_)} * radix, seen[i]); });
      WAVESORT_UNROLL
      for (const auto& words : seen) {
        u32 flag = words[0] - rotation();
        unrolled<Count - 1>([&](unsigned i) { flag = (words[i + 1] ^ words[0]) > count_mask ? 0 : flag; });
        if (flag < partial) {
          back_off();
          break;
        }
        unrolled<Count>([&](unsigned i) { sums[i] += words[i] & count_mask; });
        if (flag >= complete) return;
        ++back;
      }
    }
  }

  // The members are whole words with no padding, because AMD's compiler copies anything else through private memory.
  u64 offset_ = 0;
  u32* status_ = nullptr;
  u64* bases_ = nullptr;
  unsigned chain_shift_ = 0;
  u32 tile_ = 0;
  const u64* starts_ = nullptr;
  u32 earlier_ = 0;  ///< tiles before this one in its chain
  unsigned pass_ = 0;
  u32 first_chain_ = 0;
  u32 closes_chain_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
