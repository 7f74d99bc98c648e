// The interpolation sort, which the on-chip sort tries first: a counting sort of a staged range (staged_range.hpp) into
// as many bins as there are keys. It succeeds if the keys are spread well enough to leave every bin short.
#pragma once

#include <wavesort/radix/on_chip/bin_networks.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Each key is interpolated between the least and the greatest key to a *spot*: one of `count` bins, and a fraction
/// within it. If the bins come out uneven, their counts serve as a piecewise-linear map and the keys are binned again.
/// A counting sort then puts each key in its bin, and a sorting network (bin_networks.hpp) orders each bin.
///
///     spot          | bin: 16                          | fraction: 16                               |
///     scanned bin   | count: 16                        | start: 16                                  |
///     entry         | low bits of the start: 6 to 10 | top of the fraction | position: up to 15     |
///
/// Rows are processed in whole batches, with no bounds test per item. A position past `count` has a bin to itself, and
/// so does not move.
template <class Range>
class interpolation_sort {
  using code = typename Range::code;
  using networks = bin_networks<Range>;
  static constexpr unsigned fraction_bits = 16;

 public:
  /// The range of the keys, ignoring the `heavy_count` keys that equal `heavy`, a very common key.
  struct extent {
    code least;
    code greatest;
    unsigned lowest_bit;  ///< below which all codes agree
    code heavy;
    unsigned heavy_count;
  };

  /// Clears the bins. A barrier must come before `sort`.
  WAVESORT_DEVICE interpolation_sort(const Range& range, u32& fullest) : range_(range), fullest_(fullest) {
    clear_bins();
  }

  /// Computes the spots. `codes` are those of this thread's keys. If the keys are skewed toward one end, they are
  /// interpolated by the logarithm of their distance from that end.
  WAVESORT_DEVICE void spread(const extent& keys, const code (&codes)[Range::items], unsigned repeats) {
    const skew toward = repeats != 0 || range_.count > skew_check_threshold ? skew_of(keys) : skew::none;
    const code span = keys.greatest - keys.least;
    const u32 curve = logarithm(span);
    const line spot_of =
        line_for(toward == skew::none ? span : curve, range_.count - keys.heavy_count, keys.lowest_bit);
    const code flip = toward == skew::high ? ~code{0} : 0;
    const code end = toward == skew::high ? ~keys.greatest : keys.least;
    const auto curved_spot = [&](code mine) {
      const u32 distance = logarithm((mine ^ flip) - end);
      return spot_of(toward == skew::low ? distance : curve - distance);
    };
    if (toward == skew::none) {
      // Wide codes are read again, since registers would not hold them through a survey.
      set_spots([&](unsigned i) { return spot_of((sizeof(code) > 4 ? held_code(i) : codes[i]) - keys.least); });
    } else {
      least_gap_ = 0;
      set_spots([&](unsigned i) { return curved_spot(held_code(i)); });
    }
    if (keys.heavy_count == 0) return;
    const code within = lesser(larger(keys.heavy, keys.least), keys.greatest);
    set_heavy_key_aside(keys, toward == skew::none ? spot_of(within - keys.least) : curved_spot(within));
  }

  /// Leaves the table's entries in order, or returns false if the keys are too crowded. A typical key has about
  /// `repeats` copies.
  WAVESORT_DEVICE bool sort(unsigned repeats) {
    unsigned fullest = 0;
    WAVESORT_NO_UNROLL
    for (bool again = false;; again = true) {
      fullest = count_bins();
      // A key with c copies accounts for c * c / count repeats, and no map spreads those.
      const bool as_even_as_can_be =
          fullest <= networks::max_bin_length && fullest * fullest <= range_.count * excess(repeats, 1);
      if (again || fullest <= uneven_bin || as_even_as_can_be) break;
      if (sizeof(code) > 4 && count_shared_spots() > 2 * repeats + clustering_pairs) return false;
      range_.for_items([&](unsigned i) {
        const u32 bin = bin_of(spots_[i]);
        spots_[i] = ((bin & 0xffff) << fraction_bits) + (spots_[i] & low_bits<u32>(fraction_bits)) * (bin >> 16);
      });
      restart_bins();
    }
    if (fullest > networks::max_bin_length) return false;
    const unsigned bin_limit = 1U << bit_length(fullest - 1);
    const unsigned start_shift = networks::start_shift(bin_limit);
    place_entries(start_shift);
    bool ties = true;
    if (bin_limit == Range::margin) {
      ties = networks::exchange_neighbours(range_);
    } else {
      networks::sort_runs(range_, bin_limit);
    }
    if (Range::count_votes(ties) == 0) return true;
    const bool only_equal_codes_tie = least_gap_ >> excess(Range::position_bits() + fraction_bits, start_shift) != 0;
    return only_equal_codes_tie || networks::settle_ties(range_, ties);
  }

 private:
  /// The end of an extent toward which its keys crowd, as those of a power law do.
  enum class skew : u8 { none, low, high };

  /// Maps numbers from zero to a span onto the bins.
  struct line {
    unsigned unused_bits;  ///< above the span
    u32 scale;

    [[nodiscard]] WAVESORT_DEVICE u32 leading_word(code x) const {
      return static_cast<u32>(x << unused_bits >> (bits_in<code> - 32));
    }
    WAVESORT_DEVICE u32 operator()(code x) const { return __umulhi(leading_word(x), scale); }
  };

  WAVESORT_DEVICE line line_for(code span, unsigned bins, unsigned lowest_bit) {
    line map{bits_in<code> - bit_length(span | 1), 0};
    // Rounded down, so that the span falls short of the last bin's end.
    map.scale = (bins << fraction_bits) / ((map.leading_word(span | 1) >> 16) + 1) << 16;
    const unsigned bits = excess(bit_length(span), lowest_bit);
    least_gap_ = bits < 32 ? map.scale >> bits : 0;
    return map;
  }

  /// Every wave looks at the same sample, with one key per lane.
  [[nodiscard]] WAVESORT_DEVICE skew skew_of(const extent& keys) const {
    const code mine = range_.code_at(lesser(lane_id() * (excess(range_.count / wave_size, 1) | 1), range_.count - 1));
    const bool counts = keys.heavy_count == 0 || mine != keys.heavy;
    const auto how_many = [&](bool vote) { return count_lanes(ballot(counts && vote)); };
    const code above = mine - keys.least;
    const code below = keys.greatest - mine;
    const unsigned all = how_many(true);
    if (2 * how_many(lesser(above, below) < (keys.greatest - keys.least) / skew_span_divisor) <= all) return skew::none;
    const unsigned upper = how_many(above > below);
    return 4 * upper <= all ? skew::low : 4 * (all - upper) <= all ? skew::high : skew::none;
  }

  /// Inserts one bin at `spot` for each copy of the heavy key, and spreads the copies over those bins by their
  /// positions.
  WAVESORT_DEVICE void set_heavy_key_aside(const extent& keys, u32 spot) {
    // The heavy keys keep clear of their neighbours, so as not to tie with them.
    const u32 reserved = keys.heavy_count << fraction_bits;
    constexpr u32 clearance = 1U << (fraction_bits - 2);
    const u32 stride = (reserved - 2 * clearance) / range_.count;
    set_spots([&](unsigned i) {
      const code mine = held_code(i);
      const unsigned position = range_.tile.position(i);
      return mine == keys.heavy ? spot + clearance + position * stride : spots_[i] + (mine > keys.heavy ? reserved : 0);
    });
  }

  [[nodiscard]] WAVESORT_DEVICE code held_code(unsigned i) const { return range_.code_at(range_.tile.position(i)); }

  /// Counts the threads in which two consecutive keys share a spot, which is comparable with `repeats`. Unequal keys
  /// that share a spot lie in clusters that no binning will separate.
  [[nodiscard]] WAVESORT_DEVICE unsigned count_shared_spots() const {
    bool shared = false;
    range_.for_items([&](unsigned i) { shared = shared || (i > 0 && spots_[i] == spots_[i - 1]); });
    return Range::count_votes(shared);
  }

  /// An approximate log2, laid out as a float is: the bit length, and below it the 23 bits that follow the leading one.
  static WAVESORT_DEVICE u32 logarithm(code x) {
    const unsigned bits = bit_length(x | 1);
    return (bits << 23) + static_cast<u32>(x << (bits_in<code> - bits) >> (bits_in<code> - 24)) - (1U << 23);
  }

  template <class SpotOf>
  WAVESORT_DEVICE void set_spots(SpotOf spot_of) {
    range_.for_items([&](unsigned i) {
      const u32 spot = spot_of(i);
      spots_[i] = i < range_.tile.held ? spot : range_.tile.position(i) << fraction_bits;
    });
  }

  /// Opaque, so that the address takes two instructions and not three.
  [[nodiscard]] WAVESORT_DEVICE u32& bin_of(u32 spot) const { return range_.words[opaque(spot >> fraction_bits)]; }

  WAVESORT_DEVICE void clear_bins() {
    if (threadIdx.x == 0) fullest_ = Range::margin;
    if (Range::has_strip(range_.padded)) range_.clear_strip();
  }

  WAVESORT_DEVICE void restart_bins() {
    __syncthreads();
    clear_bins();
    __syncthreads();
  }

  /// Counts the spots into cleared bins and scans them. Returns a count that no bin exceeds.
  WAVESORT_DEVICE unsigned count_bins() {
    range_.for_items([&](unsigned i) { atomicAdd(&bin_of(spots_[i]), 1U); });
    u32 fullest = 0;
    range_.scan_words(range_.padded, [&](u32 count, u32 start, u32 /*total*/) {
      fullest = larger(fullest, count);
      return (count << 16) + start;
    });
    if (fullest > Range::margin) atomicMax(&fullest_, fullest);
    __syncthreads();
    return fullest_;
  }

  /// Atomics fill a bin in no fixed order. The position in each entry lets the network restore stability.
  WAVESORT_DEVICE void place_entries(unsigned start_shift) {
    u32 bins[Range::items]{};
    range_.for_items([&](unsigned i) { bins[i] = atomicSub(&bin_of(spots_[i]), 1U << 16); });
    __syncthreads();
    const u32 kept = ((1U << start_shift) - 1) & ~Range::position_mask();
    range_.for_items([&](unsigned i) {
      const u32 fraction = spots_[i] << (start_shift - fraction_bits) & kept;
      range_.words[(bins[i] & 0xffff) + (bins[i] >> 16) - 1] =
          (bins[i] << start_shift) + fraction + range_.tile.position(i);
    });
  }

  const Range& range_;
  u32& fullest_;  ///< in shared memory
  u32 spots_[Range::items]{};
  u32 least_gap_ = 0;  ///< the spots of different codes are at least this far apart
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
