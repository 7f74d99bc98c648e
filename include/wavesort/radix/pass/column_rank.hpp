// Stable ranking of a tile by one digit, in a time that does not depend on the digits.
//
// The tile is cut into 64 columns of consecutive items, and each column has its own 16-bit counter for every digit. The
// threads form groups of 64, one thread for each column, and each group has one piece of every column:
//
//     column c:   | piece of group 0 | piece of group 1 | ... |
//
// The lanes of a wave therefore never share a counter or a bank. All groups count at once. To rank, they add to the
// scanned counters again, one group after another, so that each column is ranked in order. A digit's *owner* is the
// thread that scans its row of counters.
#pragma once

#include <bit>
#include <wavesort/core/key_order.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The block's first `Threads` threads call together. `Barriers` has `among_rankers()`, `among_owners()`, and
/// `await_turn(group)` and `pass_turn(group)`, which must also order shared memory.
template <unsigned Threads, unsigned Items>
class column_rank {
  static constexpr unsigned columns = 64;
  static constexpr unsigned row_words = columns / 2;
  static constexpr unsigned row_quads = row_words / 4;
  static_assert(Items % 4 == 0 && Threads * Items < 65536);

  struct alignas(16) quad {
    u32 words[4];
  };
  struct packed_digits {
    u32 words[Items / 4];
  };
  struct alignas(8) four_ranks {
    u32 pairs[2];
  };

 public:
  static constexpr unsigned owners = lesser(std::bit_floor(Threads), radix);
  static constexpr unsigned max_groups = Threads / columns;
  static constexpr unsigned items_per_group = columns * Items;

  struct storage {
    quad counters[radix * row_quads];  ///< a word's low half is column c's, and its high half column c + 32's
    u32 wave_totals[radix / min_wave_size];
  };

  /// The tile has `Items` items for each thread of the first `groups` groups. `exchange` has two bytes for each item.
  /// At first it holds the 8-bit digit of each position, and in the end the 16-bit rank.
  WAVESORT_DEVICE column_rank(storage& shared, std::byte* exchange, unsigned groups)
      : shared_(shared), exchange_(exchange), groups_(groups), group_(wave_index() / (columns / wave_size)) {}

  /// The same in all the lanes of a wave.
  [[nodiscard]] WAVESORT_DEVICE bool has_items() const { return group_ < groups_; }

  [[nodiscard]] WAVESORT_DEVICE u8* digits() const { return reinterpret_cast<u8*>(exchange_); }
  [[nodiscard]] WAVESORT_DEVICE const u16* ranks() const { return reinterpret_cast<const u16*>(exchange_); }

  WAVESORT_DEVICE void clear() const {
    const unsigned thread = opaque(threadIdx.x);
    unrolled<ceil_div(radix * row_quads, Threads)>([&](unsigned i) {
      if ((i + 1) * Threads <= radix * row_quads || i * Threads + thread < radix * row_quads)
        shared_.counters[i * Threads + thread] = {};
    });
  }

  /// Call this after `clear`, once the digits are written. A digit's owner calls `on_count(digit, count)` as early as
  /// it can, and then `on_start(digit, count, start, run)`, where `run` is the number of digits up to this one that
  /// occur in the tile. The last thread, which is the least likely to own a digit, calls `meanwhile()`. This ends with
  /// a barrier.
  template <class Barriers, class OnCount, class OnStart, class Meanwhile>
  WAVESORT_DEVICE void count(const Barriers& barriers, OnCount on_count, OnStart on_start, Meanwhile meanwhile) {
    barriers.among_rankers();
    if (has_items()) add_ones(read_digits(), [](unsigned /*i*/, u32 /*word*/) {});
    barriers.among_rankers();

    const unsigned thread = opaque(threadIdx.x);
    if (thread == Threads - 1) meanwhile();
    if (thread < owners) {
      row_sum sums[owned];
      u32 mine = 0;  // the counts in the low half, and how many are not zero in the high half
      unrolled<owned>([&](unsigned i) {
        sums[i] = sum_row(thread * owned + i);
        on_count(thread * owned + i, sums[i].count());
        mine += sums[i].count() + (sums[i].count() != 0 ? 1U << 16 : 0);
      });
      const u32 through = wave_inclusive_sum(mine);
      if (thread % wave_size == wave_size - 1) shared_.wave_totals[thread / wave_size] = through;
      barriers.among_owners();
      u32 before = through - mine;
      unrolled<owners / wave_size - 1>(
          [&](unsigned wave) { before += wave < thread / wave_size ? shared_.wave_totals[wave] : 0; });
      unrolled<owned>([&](unsigned i) {
        const u32 start = before & 0xffff;
        scan_row(thread * owned + i, sums[i], start);
        before += sums[i].count() + (sums[i].count() != 0 ? 1U << 16 : 0);
        on_start(thread * owned + i, sums[i].count(), start, before >> 16);
      });
    }
    digits_ = read_digits();  // read again, or the compiler keeps every counter's address in a register
    barriers.among_rankers();
  }

  /// The waves that have items call this after `count`. After a further barrier, `ranks()` can be read.
  template <class Barriers>
  WAVESORT_DEVICE void rank(const Barriers& barriers) const {
    u32 found[Items];
    if (group_ != 0) barriers.await_turn(group_);
    add_ones(digits_, [&](unsigned i, u32 word) { found[i] = word; });
    if (group_ + 1 != groups_) barriers.pass_turn(group_ + 1);
    const u32 my_halves = in_high_half() ? 0x7632 : 0x5410;
    auto* const piece = reinterpret_cast<four_ranks*>(exchange_) + first_position() / 4;
    unrolled<Items / 4>([&](unsigned i) {
      piece[i] = {{pick_bytes(found[4 * i], found[4 * i + 1], my_halves),
                   pick_bytes(found[4 * i + 2], found[4 * i + 3], my_halves)}};
    });
  }

 private:
  static constexpr unsigned owned = radix / owners;

  /// Each thread starts at another quad of its row and wraps round, which keeps a wave's lanes in different banks.
  struct row_sum {
    u32 all;
    u32 before_first_quad;
    quad quads[row_quads];

    [[nodiscard]] WAVESORT_DEVICE u32 count() const { return (all & 0xffff) + (all >> 16); }
  };

  static WAVESORT_DEVICE bool in_high_half() { return (threadIdx.x & row_words) != 0; }

  /// With an odd number of groups and an odd `Items / 4`, the lanes' pieces begin in different banks.
  [[nodiscard]] WAVESORT_DEVICE unsigned first_position() const {
    return (opaque(threadIdx.x) % columns * groups_ + (has_items() ? group_ : 0)) * Items;
  }

  [[nodiscard]] WAVESORT_DEVICE packed_digits read_digits() const {
    const auto* const piece = reinterpret_cast<const u32*>(exchange_) + first_position() / 4;
    packed_digits digits;
    unrolled<Items / 4>([&](unsigned i) { digits.words[i] = piece[i]; });
    return digits;
  }

  /// Adds one to the counter of each of this thread's digits, and calls `was(i, word)` with the whole word as it was.
  template <class Was>
  WAVESORT_DEVICE void add_ones(const packed_digits& digits, Was was) const {
    // Opaque, so that an address takes one instruction.
    auto* const column = reinterpret_cast<std::byte*>(shared_.counters) + opaque(threadIdx.x % row_words * 4);
    const u32 one = in_high_half() ? 1U << 16 : 1U;
    unrolled<Items>([&](unsigned i) {
      const unsigned digit = pick_bytes(digits.words[i / 4], 0, 0x4440 + i % 4);
      was(i, atomicAdd(reinterpret_cast<u32*>(column + digit * row_words * 4), one));
    });
  }

  [[nodiscard]] WAVESORT_DEVICE row_sum sum_row(unsigned digit) const {
    const unsigned first = opaque(threadIdx.x) % row_quads;
    row_sum sum{};
    unrolled<row_quads>([&](unsigned i) {
      const quad four = shared_.counters[digit * row_quads + (first + i) % row_quads];
      const u32 both = four.words[0] + four.words[1] + four.words[2] + four.words[3];
      sum.all += both;
      sum.quads[i] = four;
      if (first + i >= row_quads) sum.before_first_quad += both;
    });
    return sum;
  }

  WAVESORT_DEVICE void scan_row(unsigned digit, const row_sum& sum, u32 start) const {
    const unsigned first = opaque(threadIdx.x) % row_quads;
    const u32 row_starts = start + ((start + sum.all) << 16);
    u32 next = row_starts + sum.before_first_quad;
    unrolled<row_quads>([&](unsigned i) {
      if (first + i == row_quads) next = row_starts;
      quad four = sum.quads[i];
      for (u32& word : four.words) {
        const u32 count = word;
        word = next;
        next += count;
      }
      shared_.counters[digit * row_quads + (first + i) % row_quads] = four;
    });
  }

  storage& shared_;
  std::byte* exchange_;
  unsigned groups_;
  unsigned group_;
  packed_digits digits_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
