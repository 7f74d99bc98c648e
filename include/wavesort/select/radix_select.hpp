// A block's radix select: it makes a histogram of the codes in a window, and narrows the window to the bin that holds
// the wanted place.
#pragma once

#include <wavesort/select/block_totals.hpp>
#include <wavesort/select/key_source.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The head of the order is all the items below `low`, and then `wanted` of the `inside` that lie from `low` to `high`.
/// Both amounts are in a measure's units.
template <class Code, class Count>
struct code_window {
  Code low;
  Code high;
  Count wanted;
  Count inside;  ///< or more

  /// Whether the head is known, but for ties and for `spare` items too many.
  [[nodiscard]] WAVESORT_DEVICE bool bounds_head(Count spare) const { return low == high || inside - wanted <= spare; }
};

/// The measure of `top_k` and `select_nth`, in which every item counts as one. `top_p` has the other.
struct unit_measure {
  static constexpr bool is_weighted = false;

  template <class Code>
  static WAVESORT_DEVICE u32 units(Code /*code*/) {
    return 1;
  }
};

/// Turns the counts of bins into sums of one unit. In a window whose items all have one unit, they are that already.
template <class Count>
struct one_scale {
  Count wanted;

  template <class Code>
  static WAVESORT_DEVICE Count worth(Count count, Code /*bin*/) {
    return count;
  }
  template <class Code>
  static WAVESORT_DEVICE Count whole_units(Count worth, Code /*bin*/) {
    return worth;
  }
  [[nodiscard]] WAVESORT_DEVICE Count wanted_of(Count /*total*/) const { return wanted; }
};

/// A block may have any power of two of threads from 64 to those of `Shape`, and takes shared memory in proportion.
/// All its threads call together. `Count` is u32 or u64.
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

  /// All zero, except from `count` to `choose`.
  [[nodiscard]] WAVESORT_DEVICE u32* bins() const { return shared_.words; }

  /// Room for a tile of codes, which the caller may use as it likes. A list has its codes here, and then its positions.
  template <class T>
  [[nodiscard]] WAVESORT_DEVICE T* area() const {
    return reinterpret_cast<T*>(shared_.words + blockDim.x * own_bins);
  }
  [[nodiscard]] WAVESORT_DEVICE u32* listed_positions() const { return area<u32>() + blockDim.x * area_words / 2; }
  static WAVESORT_DEVICE unsigned list_capacity() { return blockDim.x * listed_per_thread; }

  /// With counts of 64 bits, the high words of the bins. Otherwise it is the caller's, and holds half a list and a word
  /// more for each thread.
  [[nodiscard]] WAVESORT_DEVICE u32* extra() const { return area<u32>() + blockDim.x * area_words; }

  /// How far a code's distance into a span is shifted to give its bin.
  static WAVESORT_DEVICE unsigned bin_shift(Code range) {
    return excess(bit_length(range), bit_length(blockDim.x * own_bins) - 1);
  }

  /// Adds the source's codes that lie in the window to the bins, and returns their span. A source of over `count_limit`
  /// keys may overflow a word.
  template <class Measure, class Source>
  WAVESORT_DEVICE code_span<Code> count(const Source& source, const window& within, [[maybe_unused]] u32 count_limit) {
    const Code low = within.low;  // a window in shared memory would be read again after every atomic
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
    return totals.cover(code_span<Code>{low + distances.low, low + distances.high});
  }

  /// Each thread has `select_bins_per_thread` consecutive bins, of which this is number `i`.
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

  /// Narrows the window to the bin that holds the last item wanted, and to the span that `count` has `seen`. It clears
  /// the bins.
  WAVESORT_DEVICE window choose(const window& within, code_span<Code> seen) {
    return choose(within, seen, one_scale<Count>{within.wanted});
  }

  /// The same, for bins whose units differ. `scale` is like a `one_scale`, and knows a bin by its first code. The new
  /// window is in its own bin's units.
  template <class Scale>
  WAVESORT_DEVICE window choose(const window& within, code_span<Code> seen, const Scale& scale) {
    using sum = decltype(scale.worth(Count{}, Code{}));
    const unsigned shift = bin_shift(within.high - within.low);
    const auto low_of = [&](unsigned i) { return within.low + (Code{own_bin(i)} << shift); };
    const auto worth_of = [&](unsigned i) { return scale.worth(own_count(i), low_of(i)); };
    sum own = 0;
    unrolled<own_bins>([&](unsigned i) { own += worth_of(i); });
    const auto sums = totals.across_threads(own);
    // It wraps round in the threads that are past the wanted bin.
    sum skipped = scale.wanted_of(sums.total) - 1 - sums.before;
    if (skipped < own) {
      unsigned i = 0;
      WAVESORT_NO_UNROLL
      for (; skipped >= worth_of(i); i = opaque(i + 1)) skipped -= worth_of(i);
      const Code low = low_of(i);
      const Code high = low + lesser(within.high - low, low_bits<Code>(shift));
      shared_.chosen = {larger(low, seen.low), lesser(high, seen.high), scale.whole_units(skipped, low) + 1,
                        own_count(i)};
    }
    clear_own_bins();
    __syncthreads();
    return shared_.chosen;
  }

  /// Narrows the window until it `bounds_head`. Every item counts as one.
  template <class Source>
  WAVESORT_DEVICE window narrow_to_head(const Source& source, window within, Count spare) {
    WAVESORT_NO_UNROLL
    while (!within.bounds_head(spare)) within = choose(within, count<unit_measure>(source, within, ~u32{0}));
    return within;
  }

 private:
  static WAVESORT_DEVICE unsigned own_bin(unsigned i) { return opaque(threadIdx.x) * own_bins + i; }

  /// A thread's codes that follow each other into one bin share an atomic, or equal keys would all wait for one word.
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
