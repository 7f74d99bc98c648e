// Block-wide radix select. Each round makes a histogram of the codes in a *window* (a range of codes), and narrows the
// window to the bin that contains the last item of the *head* (the first k items in sorted order).
//
// A *measure* says how many *units* each item counts as. The bins add up units, so the same code selects by rank or by
// cumulative weight.
#pragma once

#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/select/block_totals.hpp>
#include <wavesort/select/histogram_pass.hpp>
#include <wavesort/select/key_source.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The state of a radix select. The head consists of all the items below `low`, followed by the first `wanted` units of
/// the items in [`low`, `high`].
template <class Code, class Count>
struct code_window {
  Code low;
  Code high;
  Count wanted;
  Count inside;  ///< the units of all the items in the window, or an upper bound on them

  /// Whether the window determines the head: either all its items tie, or all are wanted.
  [[nodiscard]] WAVESORT_DEVICE bool determines_head() const { return low == high || inside == wanted; }
};

/// The measure of `top_k` and `select_nth`, in which every item counts as one. select/weights.hpp has that of `top_p`.
struct unit_measure {
  static constexpr bool is_weighted = false;

  template <class Code>
  static WAVESORT_DEVICE u32 units(Code /*code*/) {
    return 1;
  }
};

/// A *scale* converts each bin's count to a unit that all the bins share, and back. It also says how much of their
/// total is wanted. This one is for a window whose bins already share a unit.
template <class Count>
struct identity_scale {
  Count wanted;

  template <class Code>
  static WAVESORT_DEVICE Count to_common_units(Count count, Code /*bin*/) {
    return count;
  }
  template <class Code>
  static WAVESORT_DEVICE Count to_bin_units(Count amount, Code /*bin*/) {
    return amount;
  }
  [[nodiscard]] WAVESORT_DEVICE Count wanted_of(Count /*total*/) const { return wanted; }
};

/// The block's size may be any power of two from 64 to the threads of `Shape`, and it uses shared memory in proportion.
/// The whole block must call `count` and `choose`. `Count` is u32 or u64.
template <class Code, class Count, class Shape>
class radix_select {
  static constexpr unsigned own_bins = select_bins_per_thread;
  static constexpr unsigned items = Shape::shape.items;
  static constexpr bool has_carries = sizeof(Count) > sizeof(u32);
  static constexpr unsigned area_words = items * sizeof(Code) / sizeof(u32);
  static constexpr unsigned words_per_thread = own_bins + area_words + larger(own_bins, items / 4 + 1);

 public:
  using code = Code;
  using window = code_window<Code, Count>;
  using all_totals = block_totals<unsigned_of_size<larger(sizeof(Code), 2 * sizeof(Count))>, Shape::shape.threads>;
  using candidate = ranked_code<Code, u32>;
  static constexpr unsigned listed_per_thread = items / 2;

  struct storage {
    typename all_totals::storage totals;
    window chosen;
    alignas(16) u32 words[Shape::shape.threads * words_per_thread + 2 * spare_bins];
  };

  static constexpr std::size_t unused_bytes(unsigned threads) {
    return std::size_t{Shape::shape.threads - threads} * words_per_thread * sizeof(u32);
  }

  all_totals totals;

  WAVESORT_DEVICE explicit radix_select(storage& shared) : totals(shared.totals), shared_(shared) {}

  /// The histogram. It must be zero before `count`, and `choose` clears it again.
  [[nodiscard]] WAVESORT_DEVICE u32* bins() const { return shared_.words; }

  /// Storage for one tile of codes, which the caller may use freely. It also holds the block's *list* of candidates.
  template <class T>
  [[nodiscard]] WAVESORT_DEVICE T* area() const {
    return reinterpret_cast<T*>(shared_.words + blockDim.x * own_bins + spare_bins);
  }
  [[nodiscard]] WAVESORT_DEVICE candidate* list() const { return area<candidate>(); }
  static WAVESORT_DEVICE unsigned list_capacity() { return blockDim.x * listed_per_thread; }

  /// With 64-bit counts, this holds the high words of the bins. Otherwise, or when it needs no more histograms, the
  /// caller may use it. It has at least `list_capacity() / 2 + blockDim.x` words.
  [[nodiscard]] WAVESORT_DEVICE u32* extra() const { return area<u32>() + blockDim.x * area_words; }

  /// The right shift that turns a code's offset in a window into its bin, where `range` is the window's `high - low`.
  static WAVESORT_DEVICE unsigned bin_shift(Code range) {
    return excess(bit_length(range), bit_length(blockDim.x * own_bins) - 1);
  }

  /// Adds the source's codes that lie in the window to the bins, and returns their span. If the measure is weighted or
  /// the source has over `count_limit` keys, a bin may overflow 32 bits, so carries are propagated.
  template <class Measure, class Source>
  WAVESORT_DEVICE code_span<Code> count(const Source& source, const window& within, [[maybe_unused]] u32 count_limit) {
    histogram_pass<Code> pass({within.low, within.high}, bin_shift(within.high - within.low), bins(), extra());
    const auto read = [&](auto add) {
      for_own_tiles(source, [&](const auto& tile) {
        add(tile);
        return true;
      });
    };
    if (Measure::is_weighted || (sizeof(source.length()) > sizeof(u32) && source.length() > count_limit)) {
      read([&](const auto& tile) { pass.template add_with_carries<Measure>(tile); });
    } else {
      read([&](const auto& tile) { pass.add(tile); });
    }
    return totals.reduce_span(pass.seen());
  }

  /// Each thread owns `select_bins_per_thread` consecutive bins. Returns the count of this thread's `i`-th bin.
  [[nodiscard]] WAVESORT_DEVICE Count own_count(unsigned i) const {
    if constexpr (has_carries) {
      return Count{extra()[own_bin(i)]} << 32 | bins()[own_bin(i)];
    } else {
      return bins()[own_bin(i)];
    }
  }
  /// Whether any of this thread's bins may hold a code of `codes`, which lie in the window.
  static WAVESORT_DEVICE bool own_bins_meet(const window& within, code_span<Code> codes) {
    const unsigned shift = bin_shift(within.high - within.low);
    return (codes.low - within.low) >> shift < own_bin(own_bins) && (codes.high - within.low) >> shift >= own_bin(0);
  }
  WAVESORT_DEVICE void set_own_count(unsigned i, Count count) const {
    bins()[own_bin(i)] = static_cast<u32>(count);
    if constexpr (has_carries) extra()[own_bin(i)] = static_cast<u32>(count >> 32);
  }
  WAVESORT_DEVICE void clear_own_bins() const {
    unrolled<own_bins>([&](unsigned i) { set_own_count(i, 0); });
  }

  /// Narrows the window to the bin that contains the last wanted item, clipped to `seen`, the span that `count`
  /// returned. It also clears the bins.
  WAVESORT_DEVICE window choose(const window& within, code_span<Code> seen) {
    return choose(within, seen, identity_scale<Count>{within.wanted});
  }

  /// The same, for bins whose units differ. `scale` has the interface of `identity_scale`, and identifies a bin by its
  /// first code. The new window's amounts are in the units of the chosen bin.
  template <class Scale>
  WAVESORT_DEVICE window choose(const window& within, code_span<Code> seen, const Scale& scale) {
    using sum = decltype(scale.to_common_units(Count{}, Code{}));
    const unsigned shift = bin_shift(within.high - within.low);
    const auto low_of = [&](unsigned i) { return within.low + (Code{own_bin(i)} << shift); };
    sum ends[own_bins];  // the running sum of this thread's bins
    sum own = 0;
    unrolled<own_bins>([&](unsigned i) { ends[i] = own += scale.to_common_units(own_count(i), low_of(i)); });
    const auto sums = totals.across_threads(own);
    // This wraps around in the threads after the wanted bin, so only the bin's owner passes the test below.
    const sum into_own = scale.wanted_of(sums.total) - 1 - sums.before;
    if (into_own < own) {
      unsigned i = 0;
      sum skipped = into_own;
      unrolled<own_bins - 1>([&](unsigned each) {
        if (into_own >= ends[each]) i = each + 1, skipped = into_own - ends[each];
      });
      const Code low = low_of(i);
      const Code high = low + lesser(within.high - low, low_bits<Code>(shift));
      shared_.chosen = {larger(low, seen.low), lesser(high, seen.high), scale.to_bin_units(skipped, low) + 1,
                        own_count(i)};
    }
    clear_own_bins();
    __syncthreads();
    return shared_.chosen;
  }

 private:
  static WAVESORT_DEVICE unsigned own_bin(unsigned i) { return opaque(threadIdx.x) * own_bins + i; }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
