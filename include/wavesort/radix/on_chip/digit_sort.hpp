// The fallback of the on-chip sort: an LSD radix sort in shared memory, by only the bits that vary. staged_range.hpp
// defines the table, its entries and strips.
#pragma once

#include <wavesort/radix/on_chip/bin_networks.hpp>
#include <wavesort/radix/on_chip/key_statistics.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An entry carries a few digits of its code above its position. A thread holds a strip of consecutive entries, and has
/// its own 16-bit counter for each digit, so atomics never conflict and the time does not depend on how keys repeat.
/// While the entries are in registers, the counters reuse the table's memory:
///
///     word `row * holders + thread`:  | count of digit `row + rows` | count of digit `row` |
template <class Range>
class digit_sort {
  using code = typename Range::code;
  static constexpr unsigned strip = Range::strip;
  static constexpr unsigned rows = std::bit_floor(strip);

 public:
  static constexpr auto digit_bits = static_cast<unsigned>(std::bit_width(rows));

  /// Sorts the table's entries. Keys that repeat are usually distinguished by their leading bits. So if the survey saw
  /// no neighbours that differ only in lower bits, this sorts by the leading bits and then settles the ties. It sorts
  /// by all the bits only if that fails.
  static WAVESORT_DEVICE void sort(const Range& range, const key_statistics<code>& keys) {
    const bool sorted = keys.unsorted == 0;
    if (!sorted) {
      const unsigned top = bit_length(keys.varying_bits());
      const unsigned ignorable = excess(top, keys.closest + 2 * digit_bits >= top ? 2 * digit_bits : carried_bits());
      const bool gains = keys.closest >= ignorable && ignorable > lowest_bit(keys.varying_bits()) + bits_worth_ignoring;
      WAVESORT_NO_UNROLL
      for (unsigned ignored = gains ? ignorable : 0;; ignored = 0) {
        sort_by(range, keys, keys.varying_bits() >> ignored << ignored);
        if (ignored == 0 || bin_networks<Range>::settle_ties(range, true)) break;
      }
    }
    WAVESORT_NO_UNROLL
    for (unsigned index = (sorted ? 0 : range.count) + threadIdx.x; index < range.padded; index += Range::threads()) {
      range.words[index] = index;
    }
    __syncthreads();
  }

 private:
  static WAVESORT_DEVICE unsigned carried_bits() { return 32 - Range::position_bits(); }

  /// Sorts the table's first `count` entries by the `bits` of their codes, after `keys` has clamped the codes and
  /// subtracted its origin. If `bits` spans at most `carried_bits`, entries that agree in those bits end up tied.
  static WAVESORT_DEVICE void sort_by(const Range& range, const key_statistics<code>& keys, code bits) {
    const unsigned holders = ceil_div(range.count, strip * min_wave_size) * min_wave_size;
    unsigned carried_end = 0;
    WAVESORT_NO_UNROLL
    while (bits != 0) {
      const unsigned shift = lowest_bit(bits);
      if (lesser(shift + digit_bits, bit_length(bits)) > carried_end) {
        carry_digits(range, keys, shift, holders * strip, carried_end == 0);
        carried_end = shift + carried_bits();
      }
      sort_by_digit(range, holders, 32 + shift - carried_end);
      bits &= ~low_bits<code>(shift + digit_bits);
    }
  }

  template <class Body>
  static WAVESORT_DEVICE void for_strip(Body body) {
    for_rows<strip>(strip, body);
  }

  /// Reloads each entry with the bits of its code from `shift` up. An entry past the last key gets the greatest digits,
  /// and so stays after the others.
  static WAVESORT_DEVICE void carry_digits(const Range& range, const key_statistics<code>& shared_keys, unsigned shift,
                                           unsigned end, bool first_time) {
    const key_statistics<code> keys = shared_keys;
    const code origin = keys.origin();
    WAVESORT_NO_UNROLL
    for (unsigned index = threadIdx.x; index < end; index += Range::threads()) {
      u32 entry = ~0U;
      if (index < range.count) {
        const u32 position = first_time ? index : range.words[index] & Range::position_mask();
        entry = static_cast<u32>((keys.clamped(range.code_at(position)) - origin) >> shift) << Range::position_bits() |
                position;
      }
      range.words[index] = entry;
    }
    __syncthreads();
  }

  /// One stable pass by the digit at bit `shift` of the entries.
  static WAVESORT_DEVICE void sort_by_digit(const Range& range, unsigned holders, unsigned shift) {
    u32 entries[strip]{};
    if (threadIdx.x < holders) {
      range.read_strip(entries);
      range.clear_strip();
    }
    // Opaque, so that an address takes one instruction.
    const unsigned column = opaque(threadIdx.x * 4);
    const unsigned row_bytes = opaque(holders * 4);
    const auto count_digit = [&](u32 digit) {
      const unsigned half_shift = (digit & rows) * (16 / rows);
      auto* const counter = reinterpret_cast<unsigned char*>(range.words) + (digit % rows * row_bytes + column);
      return atomicAdd(reinterpret_cast<u32*>(counter), 1U << half_shift) >> half_shift & 0xffff;
    };
    __syncthreads();
    if (threadIdx.x < holders) for_strip([&](unsigned i) { count_digit(entries[i] >> shift); });
    range.scan_words(rows * holders, [](u32 /*word*/, u32 before, u32 total) { return before + (total << 16); });
    __syncthreads();
    u32 ranks[strip]{};
    // Opaque, or the compiler keeps what it computed for the first count in registers.
    const unsigned same_shift = opaque(shift);
    if (threadIdx.x < holders) for_strip([&](unsigned i) { ranks[i] = count_digit(entries[i] >> same_shift); });
    __syncthreads();
    if (threadIdx.x < holders) for_strip([&](unsigned i) { range.words[ranks[i]] = entries[i]; });
    __syncthreads();
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
