// Block-wide radix select. Each round makes a histogram of the codes in a *window* (a range of codes), and narrows the
// window to the bin that contains the last item of the *head* (the first k items in sorted order).
//
// A *measure* says how many *units* each item counts as. The bins add up units, so the same code selects by rank or by
// cumulative weight.
#pragma once

#include <wavesort/select/block_totals.hpp>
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

  /// Whether the window determines the head closely enough: either all its items tie, or at most `slack` of them lie
  /// outside the head.
  [[nodiscard]] WAVESORT_DEVICE bool bounds_head(Count slack) const { return low == high || inside - wanted <= slack; }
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
/// The whole block must call `count`, `choose` and `narrow_to_head`. `Count` is u32 or u64.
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
  static constexpr unsigned listed_per_thread = items / 2;

  struct storage {
    typename all_totals::storage totals;
    window chosen;
    alignas(16) u32 words[Shape::shape.threads * words_per_thread];
  };

  static constexpr std::size_t unused_bytes(unsigned threads) {
    return std::size_t{Shape::shape.threads - threads} * words_per_thread * sizeof(u32);
  }

  all_totals totals;

  WAVESORT_DEVICE explicit radix_select(storage& shared) : totals(shared.totals), shared_(shared) {}

  /// The histogram. It must be zero before `count`, and `choose` clears it again.
  [[nodiscard]] WAVESORT_DEVICE u32* bins() const { return shared_.words; }

  /// Storage for one tile of codes, which the caller may use freely. The block's *list* of candidates keeps its codes
  /// in the first half, and their positions in the second.
  template <class T>
  [[nodiscard]] WAVESORT_DEVICE T* area() const {
    return reinterpret_cast<T*>(shared_.words + blockDim.x * own_bins);
  }
  [[nodiscard]] WAVESORT_DEVICE u32* listed_positions() const { return area<u32>() + blockDim.x * area_words / 2; }
  static WAVESORT_DEVICE unsigned list_capacity() { return blockDim.x * listed_per_thread; }

  /// With 64-bit counts, this holds the high words of the bins. Otherwise the caller may use it, and it has at least
  /// `list_capacity() / 2 + blockDim.x` words.
  [[nodiscard]] WAVESORT_DEVICE u32* extra() const { return area<u32>() + blockDim.x * area_words; }

  /// The right shift that turns a code's offset in a window into its bin, where `range` is the window's `high - low`.
  static WAVESORT_DEVICE unsigned bin_shift(Code range) {
    return excess(bit_length(range), bit_length(blockDim.x * own_bins) - 1);
  }

  /// Adds the source's codes that lie in the window to the bins, and returns their span. If the measure is weighted or
  /// the source has over `count_limit` keys, a bin may overflow 32 bits, so carries are propagated.
  template <class Measure, class Source>
  WAVESORT_DEVICE code_span<Code> count(const Source& source, const window& within, [[maybe_unused]] u32 count_limit) {
    const Code low = within.low;  // copied, or a window in shared memory would be reloaded after every atomic
    const Code range = within.high - low;
    const unsigned shift = bin_shift(range);
    code_span<Code> distances{range, 0};
    // `add_tile` is given a function that calls `add(bin, code)` for each of a tile's codes in the window.
    const auto read = [&](auto add_tile) {
      for_tiles(source, [&](auto /*first*/, const auto& tile) {
        add_tile([&](auto add) {
          tile.for_codes([&](unsigned i) {
            const Code distance = tile.codes[i] - low;
            if (!tile.holds(i) || distance > range) return;
            distances = {lesser(distances.low, distance), larger(distances.high, distance)};
            add(static_cast<u32>(distance >> shift), tile.codes[i]);
          });
        });
        return true;
      });
    };
    if (Measure::is_weighted || (sizeof(source.length()) > sizeof(u32) && source.length() > count_limit)) {
      read([&](auto for_inside) { this->template add_with_carries<Measure>(for_inside); });
    } else {
      read([&](auto for_inside) { for_inside([&](u32 bin, Code /*each*/) { atomicAdd(bins() + bin, 1U); }); });
    }
    return totals.reduce_span(code_span<Code>{low + distances.low, low + distances.high});
  }

  /// Each thread owns `select_bins_per_thread` consecutive bins. Returns the count of this thread's `i`-th bin.
  [[nodiscard]] WAVESORT_DEVICE Count own_count(unsigned i) const {
    if constexpr (has_carries) {
      return Count{extra()[own_bin(i)]} << 32 | bins()[own_bin(i)];
    } else {
      return bins()[own_bin(i)];
    }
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
    const auto amount_of = [&](unsigned i) { return scale.to_common_units(own_count(i), low_of(i)); };
    sum own = 0;
    unrolled<own_bins>([&](unsigned i) { own += amount_of(i); });
    const auto sums = totals.across_threads(own);
    // This wraps around in the threads after the wanted bin, so only the bin's owner passes the test below.
    sum skipped = scale.wanted_of(sums.total) - 1 - sums.before;
    if (skipped < own) {
      unsigned i = 0;
      WAVESORT_NO_UNROLL
      for (; skipped >= amount_of(i); i = opaque(i + 1)) skipped -= amount_of(i);
      const Code low = low_of(i);
      const Code high = low + lesser(within.high - low, low_bits<Code>(shift));
      shared_.chosen = {larger(low, seen.low), lesser(high, seen.high), scale.to_bin_units(skipped, low) + 1,
                        own_count(i)};
    }
    clear_own_bins();
    __syncthreads();
    return shared_.chosen;
  }

  /// Narrows the window until `bounds_head(slack)` is true. Every item counts as one.
  template <class Source>
  WAVESORT_DEVICE window narrow_to_head(const Source& source, window within, Count slack) {
    WAVESORT_NO_UNROLL
    while (!within.bounds_head(slack)) within = choose(within, count<unit_measure>(source, within, ~u32{0}));
    return within;
  }

 private:
  static WAVESORT_DEVICE unsigned own_bin(unsigned i) { return opaque(threadIdx.x) * own_bins + i; }

  /// Adds to 64-bit bins by 32-bit atomics. A thread combines consecutive codes of the same bin into one atomic,
  /// because otherwise equal keys would all contend for one word.
  template <class Measure, class ForInside>
  WAVESORT_DEVICE void add_with_carries(ForInside for_inside) const {
    u32 open_bin = 0;
    u32 sum = 0;
    const auto close = [&] {
      if (sum != 0 && atomicAdd(bins() + open_bin, sum) + sum < sum) atomicAdd(extra() + open_bin, 1U);
      sum = 0;
    };
    for_inside([&](u32 bin, Code each) {
      if (bin != open_bin) close();
      open_bin = bin;
      sum += Measure::units(each);
    });
    close();
  }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
