// Stable ranking of a block's items by one digit.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/block/static_memory.hpp>
#include <wavesort/core/sort_interface.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Computes each item's rank in a stable sort by one digit of up to `Bits` bits. All the block's threads call together.
///
/// Items are held *team-striped*: each team of 16 threads holds a range of consecutive positions, striped across its
/// threads so that loads coalesce. `layout` gives a thread's positions. *Row* i is item i of every thread.
///
/// A team has one word per digit, with a running count in the low half and one bit per thread in the high half. To rank
/// a row, each thread atomically adds one and its own bit, and reads the word back. The bits tell it which threads have
/// the same digit, and the count gives their base rank. The threads then clear the bits. That is three shared-memory
/// accesses per key, for any digit width and wave size. No access depends on the result of another, and the order of
/// the atomics does not matter.
///
/// Atomics on one word serialise, so if over a quarter of the items have one digit, that *common digit* is ranked by
/// ballots instead.
template <unsigned DimX, unsigned Items, unsigned Bits = 8, unsigned DimY = 1, unsigned DimZ = 1>
class block_radix_rank {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  static constexpr unsigned team_size = 16;
  static constexpr unsigned team_pairs = detail::ceil_div(threads, 2 * team_size);
  static_assert(Bits >= 1 && Bits <= 8, "wavesort: a digit has 1 to 8 bits");
  static_assert(Items >= 1 && threads * Items < 65536, "wavesort: a block ranks 1 to 65,535 items");
  using scan = block_scan<detail::u32, DimX, DimY, DimZ>;

  /// Two teams' words are interleaved, so the two halves of a 32-lane wave never conflict in a bank.
  struct alignas(8) word_pair {
    detail::u32 of_team[2];
  };

 public:
  static constexpr unsigned digits = 1U << Bits;
  static constexpr unsigned digits_per_thread = detail::ceil_div(digits, threads);

  /// Belongs in shared memory. Put a barrier between two uses of it.
  struct storage {
    word_pair words[team_pairs][digits + 1];  ///< the extra slot absorbs the invalid items
    typename scan::storage totals;
    detail::u32 common;  ///< the common digit, or all ones if there is none
  };

  /// The positions that this thread holds in a tile of `valid` items. `valid` is clamped to the capacity. A partial
  /// tile is spread over all the teams, in fewer rows.
  struct layout {
    unsigned rows;  ///< an upper bound on `held`, the same in every thread
    unsigned held;  ///< this thread's items are [0, held)
    unsigned first;
    unsigned stride;

    WAVESORT_DEVICE layout() : layout(Items, Items) {}
    template <detail::count_like Count>
    WAVESORT_DEVICE explicit layout(Count valid)
        : layout(detail::ceil_div(detail::clamp_count<threads * Items>(valid), threads), 0) {
      const unsigned left = detail::excess(detail::clamp_count<threads * Items>(valid), first);
      held = detail::lesser(detail::ceil_div(left, stride), rows);
    }
    WAVESORT_DEVICE unsigned position(unsigned item) const { return first + item * stride; }

   private:
    WAVESORT_DEVICE layout(unsigned row_count, unsigned item_count)
        : rows(row_count),
          held(item_count),
          first(thread() / team_size * team_size * rows + thread() % team_size),
          stride(threads % team_size == 0 ? team_size
                                          : detail::lesser(threads - thread() / team_size * team_size, team_size)) {}
  };

  /// Entry i describes digit `thread * digits_per_thread + i`, which this thread *owns*: how many items have that
  /// digit, the rank of the first of them, and how many smaller digits occur in the tile. Entries past the last digit
  /// count zero.
  struct digit_counts {
    detail::u32 count[digits_per_thread];
    detail::u32 start[digits_per_thread];
    detail::u32 lesser_digits[digits_per_thread];
  };

  WAVESORT_DEVICE explicit block_radix_rank(storage& shared) : shared_(shared) {}

  /// Sets `ranks[i]` for the items that this thread holds, and returns the counts of the digits that it owns.
  /// `digit_of(key)` must be below `digits`.
  template <class Key, class DigitOf>
  WAVESORT_DEVICE digit_counts rank(const Key (&keys)[Items], unsigned (&ranks)[Items], DigitOf digit_of,
                                    const layout& tile = {}) {
    const auto digit_at = [&](unsigned i) { return i < tile.held ? static_cast<unsigned>(digit_of(keys[i])) : 0; };
    const digit_counts counts = count(tile, digit_at, [](unsigned /*digit*/, unsigned /*count*/) {});
    place(tile, digit_at, [&](unsigned i, unsigned rank) { ranks[i] = rank; });
    return counts;
  }

  /// The first half of `rank`: builds and scans the histogram. `digit_at(i)` is the digit of this thread's item i. To
  /// avoid branches, it is also called for up to three rows past `tile.rows`, and those results are ignored. A digit's
  /// owner calls `on_count(digit, count)` before the scan, so that it can publish the count to other blocks early.
  template <class DigitAt, class OnCount>
  WAVESORT_DEVICE digit_counts count(const layout& tile, DigitAt digit_at, OnCount on_count) {
    clear();
    if (thread() == 0) shared_.common = ~0U;
    count_in_teams(tile, digit_at);
    __syncthreads();

    digit_counts counts{};
    [[maybe_unused]] detail::u32 packed[packs_counts ? team_pairs : 1]{};
    const auto counts_of = [&](unsigned pair, [[maybe_unused]] unsigned digit) -> word_pair {
      if constexpr (packs_counts) {
        return {{packed[pair] & count_mask, packed[pair] >> 16}};
      } else {
        return shared_.words[pair][digit];
      }
    };
    for_owned_digits([&](unsigned i, unsigned digit) {
      if constexpr (packs_counts) {
        const unsigned word = detail::opaque(digit);
        detail::unrolled<team_pairs>(
            [&](unsigned pair) { packed[pair] = reinterpret_cast<const detail::u32*>(shared_.words[pair])[word]; });
      }
      WAVESORT_UNROLL
      for (unsigned pair = 0; pair < team_pairs; ++pair) {
        const word_pair both = counts_of(pair, digit);
        counts.count[i] += both.of_team[0] + both.of_team[1];
      }
      counts.start[i] = counts.count[i] + (counts.count[i] != 0 ? 1U << 16 : 0);  // one scan sums both
      on_count(digit, counts.count[i]);
      if (counts.count[i] > tile.rows * (threads / 4)) atomicMin(&shared_.common, digit);
    });
    scan(shared_.totals).exclusive(counts.start, 0);
    for_owned_digits([&](unsigned i, unsigned digit) {
      counts.lesser_digits[i] = counts.start[i] >> 16;
      counts.start[i] &= 0xffff;
      detail::u32 next = counts.start[i];
      WAVESORT_UNROLL
      for (unsigned pair = 0; pair < team_pairs; ++pair) {
        const word_pair both = counts_of(pair, digit);
        shared_.words[pair][digit] = {{next, next + both.of_team[0]}};
        next += both.of_team[0] + both.of_team[1];
      }
    });
    __syncthreads();
    return counts;
  }

  /// The second half of `rank`: calls `on_rank(i, rank)` for each item that this thread holds.
  template <class DigitAt, class OnRank>
  WAVESORT_DEVICE void place(const layout& tile, DigitAt digit_at, OnRank on_rank) {
    const unsigned common = shared_.common;
    const detail::u32 my_bit = (count_mask + 1) << (detail::opaque(thread()) % team_size);
    const team_words<> words(shared_);
    detail::u32 voted = 0;
    detail::u32 seen[rows_per_batch]{};
    detail::for_batches<Items, rows_per_batch>(tile.rows, [&](unsigned first) {
      const auto for_batch = [&](auto body) {
        detail::unrolled<rows_per_batch>([&](unsigned j) {
          const unsigned i = first + j;
          if (i < Items) body(i, slot_of(tile, i, digit_at(i)), seen[j]);
        });
      };
      for_batch([&](unsigned /*i*/, unsigned slot, detail::u32& word) {
        if (slot != common) atomicAdd(&words(slot), my_bit + 1);
        detail::wave_barrier();
        word = words(slot);
        detail::wave_barrier();
        reinterpret_cast<detail::u16*>(&words(slot))[1] = 0;
        detail::wave_barrier();
      });
      if (common < digits) {
        for_batch([&](unsigned /*i*/, unsigned slot, detail::u32& word) {
          const auto voters = static_cast<detail::u32>(detail::ballot(slot == common) >> team_lane()) << 16;
          voted += detail::count_ones(voters);
          if (slot == common) word += voters + voted;
        });
      }
      for_batch([&](unsigned i, unsigned /*slot*/, detail::u32 word) {
        if (i < tile.held) on_rank(i, (word & count_mask) - detail::count_ones(word & (0U - my_bit)));
      });
    });
  }

  /// Like `place`, but items with equal digits are ranked in an unspecified order. It takes one access per key, and is
  /// faster unless the tile `has_common_digit`.
  template <class DigitAt, class OnRank>
  WAVESORT_DEVICE void place_unstably(const layout& tile, DigitAt digit_at, OnRank on_rank) {
    const team_words<> words(shared_);
    for_slots(tile, digit_at, [&](unsigned i, unsigned slot) {
      const unsigned rank = atomicAdd(&words(slot), 1U);
      if (i < tile.held) on_rank(i, rank);
    });
  }

  /// Whether the tile has a common digit. It is valid after `count`, and is the same in every thread.
  [[nodiscard]] WAVESORT_DEVICE bool has_common_digit() const { return shared_.common < digits; }

  /// Calls `body(i, digit)` for each digit that this thread owns; `i` indexes `digit_counts`.
  template <class Body>
  static WAVESORT_DEVICE void for_owned_digits(Body body) {
    WAVESORT_UNROLL
    for (unsigned i = 0; i < digits_per_thread; ++i) {
      const unsigned digit = thread() * digits_per_thread + i;
      if (threads * digits_per_thread == digits || digit < digits) body(i, digit);
    }
  }

 private:
  static constexpr detail::u32 count_mask = 0xffff;
  static constexpr unsigned rows_per_batch = 4;
  /// Whether two teams count in the two halves of one word, which the digit's owner then keeps in a register across the
  /// scan. That halves the accesses per digit. A block this large has an AMD compute unit to itself, so it has
  /// registers to spare.
  static constexpr bool packs_counts = detail::built_for_amd && Bits == 8 && threads > 512 && threads % 64 == 0;

  static WAVESORT_DEVICE unsigned thread() { return detail::flat_thread_id<DimX, DimY, DimZ>(); }
  static WAVESORT_DEVICE unsigned team_lane() { return thread() % wave_size / team_size * team_size; }

  /// The words of this thread's team or, if `Packed`, those that it shares with the other team of its pair. The offset
  /// is opaque so that computing an address takes one instruction.
  template <bool Packed = false>
  class team_words {
   public:
    WAVESORT_DEVICE explicit team_words(storage& shared)
        : bytes_(reinterpret_cast<unsigned char*>(shared.words)),
          team_(detail::opaque(thread() / (2 * team_size) * (digits + 1) * 8 +
                               (Packed ? 0 : thread() / team_size % 2 * 4))) {}

    WAVESORT_DEVICE detail::u32& operator()(unsigned slot) const {
      return *reinterpret_cast<detail::u32*>(bytes_ + (team_ + slot * (Packed ? 4 : 8)));
    }

   private:
    unsigned char* bytes_;
    unsigned team_;
  };

  static WAVESORT_DEVICE unsigned slot_of(const layout& tile, unsigned item, unsigned digit) {
    return item < tile.held ? digit : digits;
  }

  template <class DigitAt, class Body>
  static WAVESORT_DEVICE void for_slots(const layout& tile, DigitAt digit_at, Body body) {
    detail::for_batches<Items, rows_per_batch>(tile.rows, [&](unsigned first) {
      WAVESORT_UNROLL
      for (unsigned i = first; i < first + rows_per_batch; ++i) {
        if (i < Items) body(i, slot_of(tile, i, digit_at(i)));
      }
    });
  }

  /// Builds each team's histogram. AMD's LDS serialises the lanes that add to one word. So on AMD a wave first guesses
  /// a frequent digit, from the threads whose first two digits are equal, and counts that digit in registers.
  template <class DigitAt>
  WAVESORT_DEVICE void count_in_teams(const layout& tile, DigitAt digit_at) {
    const team_words<packs_counts> words(shared_);
    const detail::u32 one = packs_counts && detail::opaque(thread()) / team_size % 2 != 0 ? 1U << 16 : 1U;
    if constexpr (detail::built_for_amd && Bits == 8 && Items >= 4 && threads % detail::max_wave_size == 0) {
      const unsigned first = slot_of(tile, 0, digit_at(0));
      const detail::lane_mask agreeing = detail::ballot(first == slot_of(tile, 1, digit_at(1)));
      if (detail::count_lanes(agreeing) > wave_size / 32) {
        const unsigned guess = detail::read_lane(first, detail::count_lanes(~agreeing & (agreeing - 1)));
        detail::u32 mine = 0;
        for_slots(tile, digit_at, [&](unsigned /*i*/, unsigned slot) {
          mine += slot == guess ? one : 0;
          if (slot != guess) atomicAdd(&words(slot), one);
        });
        // A team's sum is the inclusive sum of its last lane, less the exclusive sum of its first.
        const detail::u32 inclusive_sum = detail::wave_inclusive_sum(mine);
        const unsigned member = detail::opaque(thread()) % team_size;
        if (member == 0 || member == team_size - 1)
          atomicAdd(&words(guess), member == 0 ? mine - inclusive_sum : inclusive_sum);
        return;
      }
    }
    for_slots(tile, digit_at, [&](unsigned /*i*/, unsigned slot) { atomicAdd(&words(slot), one); });
  }

  /// Each pair of teams clears its own words, so a wave barrier is enough.
  WAVESORT_DEVICE void clear() {
    constexpr unsigned both = 2 * team_size;
    const unsigned pair = thread() / both;
    if constexpr (threads % both == 0) {
      WAVESORT_UNROLL
      for (unsigned first = 0; first < (packs_counts ? digits / 2 : digits); first += both) {
        const unsigned digit = first + thread() % both;
        if (digit < digits) shared_.words[pair][digit] = {};
      }
    } else {
      const unsigned stride = detail::lesser(threads - pair * both, both);
      for (unsigned digit = thread() % both; digit < digits; digit += stride) shared_.words[pair][digit] = {};
    }
    if (thread() % both == 0) shared_.words[pair][digits] = {};
    detail::wave_barrier();
  }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
