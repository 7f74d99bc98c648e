// The sorting networks that finish a staged range, once each entry is near its place.
#pragma once

#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/radix/on_chip/staged_range.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// After a counting sort the bins are in order, and the entries in each are not. The top of an entry has the low bits
/// of its bin's start, enough for four times the `reach`, a power of two that no bin exceeds. A network takes away a
/// start that lies before all that it sees, so that they do not wrap round.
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
  static constexpr unsigned most_reach = items * min_wave_size / 2;

  static WAVESORT_DEVICE unsigned start_shift(unsigned reach) {
    return 32 - larger(bit_length(4 * reach - 1), bit_length(width + margin - 1));
  }

  /// Sorts bins of up to `margin` by as many rounds of odd-even exchange. An entry moves one place a round, so a thread
  /// that also takes a margin on each side needs nothing from the others. That also settles the entry after its
  /// strip, so it can say whether any of its own may tie with the next. It needs a barrier after it.
  static WAVESORT_DEVICE bool exchange_neighbours(const Range& range) {
    const unsigned shift = start_shift(margin);
    // The first and last threads read past the entries. They find there what bins of one would have put.
    if (threadIdx.x < margin) *(range.words - margin + threadIdx.x) = (threadIdx.x - margin) << shift;
    const unsigned end = ceil_div(range.padded, strip) * strip + margin;
    WAVESORT_NO_UNROLL
    for (unsigned past = range.padded + threadIdx.x; past < end; past += Range::threads()) {
      range.words[past] = past << shift;
    }
    __syncthreads();
    const u32 origin = (Range::thread() * strip - 2 * margin) << shift;
    u32 window[width]{};
    if (Range::has_strip(range.padded)) {
      range.read_strip(window);
      for_rows<width>(width, [&](unsigned i) { window[i] -= origin; });
      WAVESORT_UNROLL
      for (unsigned round = 0; round < margin; ++round) {
        WAVESORT_UNROLL
        for (unsigned i = round; i + 1 + round < width; i += 2) {
          const u32 low = lesser(window[i], window[i + 1]);
          window[i + 1] = larger(window[i], window[i + 1]);
          window[i] = low;
        }
      }
    }
    __syncthreads();
    u32 nearest = ~0U;
    if (Range::has_strip(range.padded)) {
      WAVESORT_UNROLL
      for (unsigned i = margin + 1; i <= margin + strip; ++i) nearest = lesser(nearest, window[i] - window[i - 1]);
      range.write_strip([&](unsigned i) { return window[margin + i] + origin; });
    }
    return nearest <= Range::position_mask();
  }

  /// Sorts longer bins by the bitonic sort: first each aligned run of twice the reach, and then, for the bins that lie
  /// across two runs, a merge of the halves that meet. It needs a barrier after it.
  static WAVESORT_DEVICE void sort_runs(const Range& range, unsigned reach) {
    struct alignas(16) quad {
      u32 words[4];
    };
    const unsigned lanes = 2 * reach / items;
    WAVESORT_NO_UNROLL
    for (unsigned offset = 0; offset <= reach; offset += reach) {
      __syncthreads();
      WAVESORT_NO_UNROLL
      for (unsigned wave = wave_index() * wave_size * items; wave < range.padded + offset;
           wave += Range::threads() * items) {
        const unsigned from_offset = wave + lane_id() * items;
        const unsigned first = from_offset - offset;
        const u32 origin = ((from_offset & ~(2 * reach - 1)) - offset - reach) << start_shift(reach);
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

  /// Orders tied entries by their whole codes. A wave sorts those windows of its strips that have a key out of order,
  /// and they move by half their width from one round to the next. Returns false if some key has too far to go, and at
  /// once if several strips that are out of order are tied throughout.
  static WAVESORT_DEVICE bool settle_ties(const Range& range, bool strip_has_ties) {
    const unsigned begin = Range::thread() * strip;
    const strip_mask ties = strip_has_ties && begin < range.count ? find_ties(range, begin) : 0;
    const auto code_for = [&](unsigned place) { return range.code_at(range.words[place] & Range::position_mask()); };
    WAVESORT_NO_UNROLL
    for (unsigned round = 0;; ++round) {
      unsigned first_wrong = ~0U;  // the places of the first and the last entry that belongs before the one before
      unsigned last_wrong = 0;
      if (ties != 0) {
        const unsigned first = begin + lowest_bit(ties);
        const auto note = [&](code before, code mine, unsigned place) {
          if (mine >= before) return;
          first_wrong = lesser(first_wrong, place);
          last_wrong = place;
        };
        Range::for_neighbours(code_for(first), first + 1, begin + bit_length(ties) + 1, code_for, note);
      }
      if (Range::count_votes(last_wrong != 0) == 0) return true;
      const unsigned tied_strips = Range::count_votes(last_wrong != 0 && ties == low_bits<strip_mask>(strip));
      if (round == settling_rounds || tied_strips * strip > ties_worth_settling) return false;
      const unsigned end = wave_max(last_wrong);
      WAVESORT_NO_UNROLL
      for (unsigned window = wave_index() * wave_size * strip + round % 2 * (wave_size / 2); window < end;
           window += wave_size) {
        if (ballot(first_wrong < window + wave_size && last_wrong > window) != 0)
          sort_window(range, window + lane_id());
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

  /// A wave calls with consecutive places. Lanes past the last entry stand for keys that belong after all the others.
  static WAVESORT_DEVICE void sort_window(const Range& range, unsigned place) {
    using ranked = ranked_code<code>;
    const bool held = place < range.count;
    const u32 entry = held ? range.words[place] : ~0U;
    const u32 position = entry & Range::position_mask();
    ranked mine[1] = {{held ? range.code_at(position) : ~code{0}, position}};
    warp_bitonic_sort<ranked, wave_size, 1>().sort(mine, distinct_less{});
    if (held) range.words[place] = entry - position + mine[0].position();
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
