// The sorting networks that finish the interpolation sort, once each entry is in its bin, and the repair of ties that
// both on-chip sorts use. staged_range.hpp defines entries, ties and strips.
#pragma once

#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/radix/on_chip/staged_range.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// After the counting sort the bins are in order, but the entries within a bin are not. `bin_limit` is a power of two
/// that no bin's length exceeds. The top of an entry holds the low bits of its bin's start, enough of them to span four
/// times `bin_limit`. A network first subtracts an origin that precedes every start that it sees, so that those bits do
/// not wrap around.
template <class Range>
class bin_networks {
  using code = typename Range::code;
  static constexpr unsigned strip = Range::strip;
  static constexpr unsigned margin = Range::margin;
  static constexpr unsigned width = margin + strip + margin;
  static constexpr unsigned items = bin_sort_items(Range::capacity);
  using strip_mask = unsigned_of_size<(strip <= 32 ? 4 : 8)>;
  static_assert(strip <= 64, "wavesort: too many items a thread on chip");

 public:
  static constexpr unsigned max_bin_length = items * min_wave_size / 2;

  static WAVESORT_DEVICE unsigned start_shift(unsigned bin_limit) {
    return 32 - larger(bit_length(4 * bin_limit - 1), bit_length(width + margin - 1));
  }

  /// Sorts bins of up to `margin` entries by `margin` rounds of odd-even transposition. An entry moves at most one
  /// position per round, so a thread that also reads `margin` entries on each side of its strip needs nothing from
  /// other threads. It also learns the entry after its strip, and returns whether any of its entries may tie with the
  /// next. A barrier must follow.
  static WAVESORT_DEVICE bool exchange_neighbours(const Range& range) {
    const unsigned shift = start_shift(margin);
    // The first and last threads read past the ends of the table. Fill those words as if they were bins of one entry.
    if (threadIdx.x < margin) *(range.words - margin + threadIdx.x) = (threadIdx.x - margin) << shift;
    const unsigned end = ceil_div(range.padded, strip) * strip + margin;
    WAVESORT_NO_UNROLL
    for (unsigned past = range.padded + threadIdx.x; past < end; past += Range::threads()) {
      range.words[past] = past << shift;
    }
    __syncthreads();
    const u32 origin = (Range::thread() * strip - 2 * margin) << shift;
    u32 entries[width]{};
    if (Range::has_strip(range.padded)) {
      range.read_strip(entries);
      for_rows<width>(width, [&](unsigned i) { entries[i] -= origin; });
      WAVESORT_UNROLL
      for (unsigned round = 0; round < margin; ++round) {
        WAVESORT_UNROLL
        for (unsigned i = round; i + 1 + round < width; i += 2) {
          const u32 low = lesser(entries[i], entries[i + 1]);
          entries[i + 1] = larger(entries[i], entries[i + 1]);
          entries[i] = low;
        }
      }
    }
    __syncthreads();
    u32 nearest = ~0U;
    if (Range::has_strip(range.padded)) {
      WAVESORT_UNROLL
      for (unsigned i = margin + 1; i <= margin + strip; ++i) nearest = lesser(nearest, entries[i] - entries[i - 1]);
      range.write_strip([&](unsigned i) { return entries[margin + i] + origin; });
    }
    return nearest <= Range::position_mask();
  }

  /// Sorts longer bins by the bitonic sort. It first sorts each aligned run of 2 * `bin_limit` entries. For the bins
  /// that straddle two runs, it then merges the adjacent halves of those runs. A barrier must follow.
  static WAVESORT_DEVICE void sort_runs(const Range& range, unsigned bin_limit) {
    struct alignas(16) quad {
      u32 words[4];
    };
    const unsigned lanes = 2 * bin_limit / items;
    WAVESORT_NO_UNROLL
    for (unsigned offset = 0; offset <= bin_limit; offset += bin_limit) {
      __syncthreads();
      WAVESORT_NO_UNROLL
      for (unsigned wave = wave_index() * wave_size * items; wave < range.padded + offset;
           wave += Range::threads() * items) {
        const unsigned from_offset = wave + lane_id() * items;
        const unsigned first = from_offset - offset;
        const u32 origin = ((from_offset & ~(2 * bin_limit - 1)) - offset - bin_limit) << start_shift(bin_limit);
        // Until the merge, neighbouring lanes keep their quads in different orders, and so in different banks.
        const unsigned turn = first / 32 % (items / 4);
        quad* const quads = reinterpret_cast<quad*>(range.words) + first / 4;
        u32 entries[items];
        for_rows<items>(items, [&](unsigned i) { entries[i] = from_offset < offset ? 0 : ~0U; });
        if (first < range.padded) {
          for_rows<items / 4>(items / 4, [&](unsigned i) {
            const quad four = quads[i ^ turn];
            for_rows<4>(4, [&](unsigned j) { entries[4 * i + j] = four.words[j] - origin; });
          });
        }
        no_value values[items];
        bitonic_network<u32, no_value, items, whole_tile, distinct_less> network{entries, values, lane_id(), {}, {}};
        if (offset == 0) network.sort_thread();
        const auto step = [&](auto mirrored, unsigned mask) {
          network.template exchange_by_shuffle<decltype(mirrored)::value, wave_size>(mask);
        };
        network.merge_threads(lanes, step, offset == 0 ? 1 : lanes / 2);
        if (first >= range.padded) continue;
        for_rows<items / 4>(items / 4, [&](unsigned i) {
          quad four;
          for_rows<4>(4, [&](unsigned j) { four.words[j] = entries[4 * i + j] + origin; });
          quads[offset == 0 ? i ^ turn : i] = four;
        });
      }
    }
  }

  /// Orders tied entries by their whole codes. A wave divides its strips into chunks of one entry per lane, and sorts
  /// the chunks that have a key out of order. The chunks shift by half their width from one round to the next. Returns
  /// false if some key has too far to move, and does so at once if most strips are unsorted, or several unsorted ones
  /// consist entirely of ties.
  static WAVESORT_DEVICE bool settle_ties(const Range& range, bool strip_has_ties) {
    const unsigned begin = Range::thread() * strip;
    const strip_mask ties = strip_has_ties && begin < range.count ? find_ties(range, begin) : 0;
    const auto code_for = [&](unsigned index) { return range.code_at(range.words[index] & Range::position_mask()); };
    WAVESORT_NO_UNROLL
    for (unsigned round = 0;; ++round) {
      unsigned first_wrong = ~0U;  // the first and the last entry that belongs before its predecessor
      unsigned last_wrong = 0;
      if (ties != 0) {
        const unsigned first = begin + lowest_bit(ties);
        const auto note = [&](code before, code mine, unsigned index) {
          if (mine >= before) return;
          first_wrong = lesser(first_wrong, index);
          last_wrong = index;
        };
        Range::for_neighbours(code_for(first), first + 1, begin + bit_length(ties) + 1, code_for, note);
      }
      const unsigned wrong_strips = Range::count_votes(last_wrong != 0);
      if (wrong_strips == 0) return true;
      const unsigned tied_strips = Range::count_votes(last_wrong != 0 && ties == low_bits<strip_mask>(strip));
      const unsigned unsettled =
          larger(tied_strips * strip, excess(wrong_strips * strip, range.count / unsettled_divisor));
      if (round == settling_rounds || unsettled > ties_worth_settling) return false;
      const unsigned end = wave_max(last_wrong);
      WAVESORT_NO_UNROLL
      for (unsigned chunk = wave_index() * wave_size * strip + round % 2 * (wave_size / 2); chunk < end;
           chunk += wave_size) {
        if (ballot(first_wrong < chunk + wave_size && last_wrong > chunk) != 0) sort_chunk(range, chunk + lane_id());
      }
      __syncthreads();
    }
  }

 private:
  /// Bit i says that entry `begin + i` ties with the next.
  static WAVESORT_DEVICE strip_mask find_ties(const Range& range, unsigned begin) {
    u32 entries[strip];
    range.read_strip(entries);
    strip_mask ties = 0;
    for_rows<strip>(strip, [&](unsigned i) {
      const u32 next = i + 1 < strip ? entries[(i + 1) % strip] : range.words[begin + strip];
      if ((entries[i] ^ next) <= Range::position_mask()) ties |= strip_mask{1} << i;
    });
    return ties & low_bits<strip_mask>(range.count - 1 - begin);
  }

  /// A wave calls with consecutive indices. Lanes past the last entry stand for keys that belong after all the others.
  static WAVESORT_DEVICE void sort_chunk(const Range& range, unsigned index) {
    using ranked = ranked_code<code>;
    const bool held = index < range.count;
    const u32 entry = held ? range.words[index] : ~0U;
    const u32 position = entry & Range::position_mask();
    ranked mine[1] = {{held ? range.code_at(position) : ~code{0}, position}};
    warp_bitonic_sort<ranked, wave_size, 1>().sort(mine, distinct_less{});
    if (held) range.words[index] = entry - position + mine[0].position();
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
