// The fallback of the on-chip sort: an LSD radix sort in shared memory, by only the bits that vary. Its time does not
// depend on how the keys repeat or cluster. staged_range.hpp defines the table, its entries and strips.
#pragma once

#include <wavesort/radix/on_chip/bin_networks.hpp>
#include <wavesort/radix/on_chip/bit_gather.hpp>
#include <wavesort/radix/on_chip/key_statistics.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An entry carries some digits of its code above its position: all that remain if they fit, or else two or three. The
/// entries are ranked as in pass/column_rank.hpp: they are cut into 64 *columns* of consecutive entries, each with its
/// own 16-bit counter for every digit, and each group of 64 threads holds one piece of every column. All groups count
/// at once, and then take turns to rank. While the entries are in registers, the counters reuse the table's memory:
///
///     word `digit * 32 + i`:  | count in column `2 * i + 1` | count in column `2 * i` |
template <class Range>
class digit_sort {
  using code = typename Range::code;
  static constexpr unsigned strip = Range::strip;
  static constexpr unsigned columns = 64;
  static constexpr unsigned row_words = columns / 2;

 public:
  /// The widest digit whose counters fit in the table.
  static WAVESORT_DEVICE unsigned digit_bits() { return bit_length(opaque(Range::threads()) / columns * strip); }

  /// Sorts the table's entries. Keys that repeat are usually distinguished by their leading bits. So if the survey saw
  /// no neighbours that differ only in lower bits, this sorts by the leading bits and then settles the ties. It sorts
  /// by all the bits only if that fails.
  static WAVESORT_DEVICE void sort(Range& range, const key_statistics<code>& keys) {
    // The reductions tell the compiler that these are uniform, so the loops below keep their state in scalar registers.
    const bool sorted = wave_max(keys.unsorted) == 0;
    WAVESORT_NO_UNROLL
    for (bool may_ignore = true; !sorted; may_ignore = false) {
      // Computed twice, to save a register during the sort.
      const auto ignored = [&] { return wave_max(may_ignore ? ignorable_bits(keys) : 0); };
      sort_by(range, keys, wave_greatest(keys.varying_bits()) & ~low_bits<code>(ignored()));
      if (ignored() == 0 || bin_networks<Range>::settle_ties(range, true)) break;
    }
    range.lay_out();
    WAVESORT_NO_UNROLL
    for (unsigned index = (sorted ? 0 : range.count) + threadIdx.x; index < range.padded; index += Range::threads()) {
      range.words[index] = index;
    }
    __syncthreads();
  }

 private:
  static WAVESORT_DEVICE unsigned carried_bits() { return 32 - Range::position_bits(); }

  /// How many low bits a first attempt may ignore, or zero if that would gain too little.
  static WAVESORT_DEVICE unsigned ignorable_bits(const key_statistics<code>& keys) {
    const unsigned top = bit_length(keys.varying_bits());
    const unsigned two_digits = lesser(2 * digit_bits(), carried_bits());
    const unsigned low = excess(top, keys.closest + two_digits >= top ? two_digits : carried_bits());
    return keys.closest >= low && low > lowest_bit(keys.varying_bits()) + bits_worth_ignoring ? low : 0;
  }

  /// A piece is as long as a strip. But the last is two entries shorter if that makes the column twice an odd number,
  /// which keeps the bank conflicts of reading the columns to two ways.
  static WAVESORT_DEVICE unsigned column_length(const Range& range) {
    const unsigned whole = ceil_div(range.count, columns * strip) * strip;
    return whole % 4 == 0 && (whole - 2) * columns >= range.count ? whole - 2 : whole;
  }

  template <class Body>
  static WAVESORT_DEVICE void for_piece(unsigned length, Body body) {
    for_rows<strip, larger(strip - 2, 2)>(length, body);
  }

  /// Sorts the table's first `count` entries by the `bits` of their codes, after `keys` has clamped the codes and
  /// subtracted its origin. Entries that agree in all those bits end up tied.
  static WAVESORT_DEVICE void sort_by(const Range& range, const key_statistics<code>& keys, code bits) {
    // An entry past the last key has the greatest digits, and so stays after the others.
    const unsigned end = column_length(range) * columns;
    WAVESORT_NO_UNROLL
    for (unsigned index = Range::thread(); index < end; index += Range::threads())
      range.words[index] = index < range.count ? index : ~0U;
    __syncthreads();
    WAVESORT_NO_UNROLL
    while (bits != 0) {
      const unsigned whole_digits = lesser(digit_bits() * (3 * digit_bits() <= carried_bits() ? 3 : 2), carried_bits());
      unsigned left = 0;
      unrolled<sizeof(code) / 4>([&](unsigned word) { left += count_ones(static_cast<u32>(bits >> 32 * word)); });
      const bit_gather<code> gather(bits, left <= carried_bits() ? carried_bits() : whole_digits);
      bits = gather.rest;
      carry_digits(range, keys, gather);
      WAVESORT_NO_UNROLL
      for (unsigned done = 0; done < gather.width; done += digit_bits())
        sort_by_digit(range, {Range::position_bits() + done, lesser(gather.width - done, digit_bits())});
    }
  }

  /// Reloads each entry with the gathered bits of its code.
  static WAVESORT_DEVICE void carry_digits(const Range& range, const key_statistics<code>& shared_keys,
                                           const bit_gather<code>& gather) {
    constexpr unsigned at_once = 2 * codes_read_together(sizeof(code));
    const key_statistics<code> keys = shared_keys;
    const code origin = keys.origin();
    const bool clamps = wave_max(keys.moves_heavy) != 0;
    const unsigned lane = Range::thread() % wave_size;
    const unsigned position_bits = Range::position_bits();
    WAVESORT_NO_UNROLL
    for (unsigned first = wave_index() * wave_size * at_once; first < range.count;
         first += Range::threads() * at_once) {
      u32* const entries = range.words + first + lane;
      const auto is_held = [held = excess(range.count, first + lane)](unsigned i) { return i * wave_size < held; };
      u32 positions[at_once];
      code codes[at_once];
      unrolled<at_once>([&](unsigned i) {
        positions[i] = (is_held(i) ? entries[i * wave_size] : 0) & Range::position_mask();
        codes[i] = range.code_at(positions[i]);
      });
      if (clamps) unrolled<at_once>([&](unsigned i) { codes[i] = keys.clamped(codes[i]); });
      unrolled<at_once>([&](unsigned i) { codes[i] -= origin; });
      u32 words[at_once]{};
      gather.pack(codes, words);
      unrolled<at_once>([&](unsigned i) {
        if (is_held(i)) entries[i * wave_size] = words[i] << position_bits | positions[i];
      });
    }
    __syncthreads();
  }

  /// One stable pass by a digit of the entries.
  static WAVESORT_DEVICE void sort_by_digit(const Range& range, digit_field digit) {
    const unsigned length = wave_max(column_length(range));
    const unsigned thread = Range::thread();
    const unsigned group = wave_index() / (columns / wave_size);
    const unsigned half = thread / row_words % 2;
    const unsigned rows = lesser(excess(length, group * strip), strip);
    u32 entries[strip]{};
    if (rows != 0) Range::read_words(range.words + (thread % row_words * 2 + half) * length + group * strip, entries);
    __syncthreads();
    const unsigned counters = row_words << digit.width;
    if (Range::has_strip(counters)) range.clear_strip();

    // Adds one to an entry's counter, and returns the whole word as it was.
    const auto add_one = [&, column = thread % row_words * 4, mask = (counters - row_words) * 4](u32 entry,
                                                                                                 unsigned shift) {
      auto* const word = reinterpret_cast<unsigned char*>(range.words) + ((entry >> shift & mask) | column);
      return atomicAdd(reinterpret_cast<u32*>(word), 1U << half * 16);
    };
    const unsigned shift = digit.shift - bit_length(row_words * 4 - 1);
    __syncthreads();
    for_piece(rows, [&](unsigned i) { add_one(entries[i], shift); });
    range.scan_words(counters, [](u32 counts, u32 before, u32 /*total*/) {
      return before + pick_bytes(before, 0, 0x1032) + (counts << 16);
    });
    __syncthreads();
    u32 ranks[strip]{};
    WAVESORT_NO_UNROLL
    for (unsigned turn = 0; turn * strip < length; ++turn) {
      if (turn == group) {
        // Opaque, or the compiler keeps the addresses of the first count in registers.
        const unsigned same_shift = opaque(shift);
        for_piece(rows, [&](unsigned i) { ranks[i] = add_one(entries[i], same_shift); });
      }
      __syncthreads();
    }
    const u32 my_half = half != 0 ? 0x4432 : 0x4410;
    for_piece(rows, [&](unsigned i) { range.words[pick_bytes(ranks[i], 0, my_half)] = entries[i]; });
    __syncthreads();
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
