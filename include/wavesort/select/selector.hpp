// What one block does to find the first items of an order: it counts codes into bins, and keeps those in the first
// bins.
#pragma once

#include <wavesort/core/codec.hpp>
#include <wavesort/tuning/select.hpp>
#include <wavesort/warp/match.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The codes from `low` to `high`, of which there are `inside`. The items that are sought are all those below `low`,
/// and `wanted` of these.
template <class Code>
struct code_window {
  Code low;
  Code high;
  u64 wanted;
  u64 inside;

  /// Whether the first `wanted` by position will do, or all with `spare` too many. To find `one` item, only it will.
  [[nodiscard]] WAVESORT_DEVICE bool is_settled(bool one, u64 spare = 0) const {
    return low == high || (one ? inside == 1 : inside - wanted <= spare);
  }
};

/// Keeps *candidates*, which are positions in ascending order, so that ties go to the earlier. All the threads call
/// together. A block may have any number of whole waves up to `MostThreads`, and takes shared memory in proportion.
template <class Code, unsigned MostThreads, unsigned Items>
class block_selector {
  static constexpr unsigned most_waves = MostThreads / min_wave_size;
  static constexpr unsigned own_bins = select_bins_a_thread;

 public:
  using window = code_window<Code>;
  static constexpr unsigned items = Items;
  /// The bins also serve as a bit for each item of so many tiles.
  static constexpr unsigned most_marked_tiles = own_bins * 32 / Items;

  struct storage {
    Code ends[2][most_waves];
    u64 totals[2][most_waves];  ///< used in turn, so that one barrier a scan is enough
    window chosen;
    alignas(16) u32 room[MostThreads * (own_bins + Items)];  ///< the bins, then the candidates
  };

  static constexpr std::size_t unused_bytes(unsigned threads) {
    return std::size_t{MostThreads - threads} * (own_bins + Items) * sizeof(u32);
  }

  /// Each wave holds a stretch of `count` items, in rows of one a lane.
  struct stretch {
    unsigned count;
    unsigned rows;   ///< the same in every thread
    unsigned first;  ///< of this thread's

    WAVESORT_DEVICE stretch(unsigned items, unsigned its_rows)
        : count(items),
          rows(its_rows),
          first(opaque(threadIdx.x) / wave_size * wave_size * rows + threadIdx.x % wave_size) {}

    [[nodiscard]] WAVESORT_DEVICE unsigned held() const {
      return lesser(ceil_div(excess(count, first), wave_size), rows);
    }

    /// A row that this thread does not hold stands for the last item.
    [[nodiscard]] WAVESORT_DEVICE unsigned at(unsigned row) const { return lesser(first + row * wave_size, count - 1); }

    /// A bit for each row that is held and whose code `holds`.
    template <class Predicate>
    [[nodiscard]] WAVESORT_DEVICE u32 rows_where(const Code (&codes)[Items], Predicate holds) const {
      u32 bits = 0;
      for_rows<Items>(rows, [&](unsigned i) { bits |= holds(codes[i]) ? 1U << i : 0; });
      return bits & low_bits<u32>(held());
    }
  };

  template <class Count>
  struct prefix {
    Count before;
    Count total;
  };

  u32* bins;  ///< all zero, but from `count` to `take_counts` and from `mark` to `add_marked`
  u32* candidates;
  unsigned held = 0;

  /// A barrier must come before `count`.
  WAVESORT_DEVICE explicit block_selector(storage& shared)
      : bins(shared.room), candidates(shared.room + blockDim.x * own_bins), shared_(shared) {
    unrolled<own_bins>([&](unsigned i) { bins[threadIdx.x * own_bins + i] = 0; });
  }

  static WAVESORT_DEVICE unsigned capacity() { return blockDim.x * Items; }

  /// Counts those of `codes` that lie in the window.
  template <unsigned Rows>
  WAVESORT_DEVICE void count(const stretch& mine, const Code (&codes)[Rows], const window& within) const {
    const unsigned shift = shift_of(within);
    const unsigned own = mine.held();
    for_rows<Rows>(mine.rows, [&](unsigned i) {
      const Code distance = codes[i] - within.low;
      if (i < own && distance <= within.high - within.low) atomicAdd(bins + static_cast<u32>(distance >> shift), 1U);
    });
  }

  /// Moves this thread's share of the counts out of `from`.
  template <class Count>
  static WAVESORT_DEVICE void take_counts(Count* from, Count (&counts)[own_bins]) {
    from += opaque(threadIdx.x) * own_bins;
    unrolled<own_bins>([&](unsigned i) {
      counts[i] = from[i];
      from[i] = 0;
    });
  }

  /// Narrows the window to the bin that holds the last item wanted.
  template <class Count>
  WAVESORT_DEVICE window choose(Count* all_counts, const window& within) {
    Count counts[own_bins];
    take_counts(all_counts, counts);
    return choose_by(counts, within);
  }

  /// The same, from this thread's share of the counts.
  template <class Count>
  WAVESORT_DEVICE window choose_by(const Count (&counts)[own_bins], const window& within) {
    Count sum = 0;
    unrolled<own_bins>([&](unsigned i) { sum += counts[i]; });
    const Count through = warp_scan<Count, wave_size>::inclusive(sum);
    Count before = across_waves(through).before + through - sum;
    const auto wanted = static_cast<Count>(within.wanted);
    unrolled<own_bins>([&](unsigned i) {
      if (before < wanted && wanted - before <= counts[i]) {
        const unsigned shift = shift_of(within);
        const Code low = within.low + (Code{opaque(threadIdx.x) * own_bins + i} << shift);
        shared_.chosen = {low, low + lesser(within.high - low, low_bits<Code>(shift)), wanted - before, counts[i]};
      }
      before += counts[i];
    });
    __syncthreads();
    return shared_.chosen;
  }

  /// The least and the greatest of all the threads'. Put a barrier between two calls.
  WAVESORT_DEVICE window span_of(Code least, Code greatest) const {
    Code ends[]{~least, greatest};  // complemented, so that both are found as the greatest
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(ends[end]);
      if (lane_id() == 0) shared_.ends[end][threadIdx.x / wave_size] = ends[end];
    });
    __syncthreads();
    unrolled<2>([&](unsigned end) { ends[end] = wave_greatest(shared_.ends[end][lesser(lane_id(), waves() - 1)]); });
    return {~ends[0], ends[1], 0, 0};
  }

  /// Marks the codes that lie from `low` to `high`, of a tile that begins `offset` items after the first that is
  /// marked.
  WAVESORT_DEVICE void mark(const stretch& mine, const Code (&codes)[Items], unsigned offset, Code low,
                            Code high) const {
    constexpr unsigned words = wave_size / 32;
    u32* const marks = bins + (offset + mine.first) / 32;
    unrolled<Items>([&](unsigned i) {
      const lane_mask row = ballot(codes[i] - low <= high - low);
      if (lane_id() == 0) unrolled<words>([&](unsigned j) { marks[i * words + j] = static_cast<u32>(row >> 32 * j); });
    });
  }

  /// Adds those that are marked of the `count` positions from `first` on. Any that there is no room for are counted in
  /// `held`, and lost. A barrier must come before the candidates are read.
  WAVESORT_DEVICE void add_marked(u32 first, unsigned count, unsigned tiles) {
    __syncthreads();
    const unsigned own = ceil_div(tiles * Items, 32);
    const unsigned start = opaque(threadIdx.x) * own;
    u32 words[own_bins]{};
    u32 marked = 0;
    for_rows<own_bins, 1>(own, [&](unsigned i) {
      words[i] = bins[start + i] & low_bits<u32>(excess(count, (start + i) * 32));
      bins[start + i] = 0;
      marked += count_ones(words[i]);
    });
    const u32 through = wave_inclusive_sum(marked);
    const auto [before, total] = across_waves(through);
    unsigned place = held + before + through - marked;
    held += total;
    for_rows<own_bins, 1>(own, [&](unsigned i) {
      WAVESORT_NO_UNROLL
      for (u32 word = words[i]; word != 0 && place < capacity(); word &= word - 1) {
        candidates[place++] = first + (start + i) * 32 + count_ones(~word & (word - 1));
      }
    });
  }

  /// Narrows the span of the block's `codes` round the one that has the place `wanted`, until it `is_settled`.
  template <unsigned Rows>
  WAVESORT_DEVICE window narrowed(const stretch& mine, const Code (&codes)[Rows], unsigned wanted, unsigned spare,
                                  bool one) {
    Code least = codes[0];
    Code greatest = codes[0];
    for_rows<Rows>(mine.rows, [&](unsigned i) {
      least = lesser(least, codes[i]);
      greatest = larger(greatest, codes[i]);
    });
    window within = span_of(least, greatest);
    within.wanted = wanted;
    within.inside = mine.count;
    WAVESORT_NO_UNROLL
    while (!within.is_settled(one, spare)) {
      count(mine, codes, within);
      __syncthreads();
      within = choose(bins, within);
    }
    return within;
  }

  /// Drops all but the first `wanted` candidates of the order and up to `spare` others, and returns a code that none of
  /// those left exceeds. To find `one` item, the last of them, it leaves that as the last candidate.
  template <class CodeAt>
  WAVESORT_DEVICE Code shrink(CodeAt code_at, unsigned wanted, unsigned spare, bool one) {
    __syncthreads();
    const stretch mine(held, ceil_div(held, blockDim.x));
    Code codes[Items]{};
    for_rows<Items>(mine.rows, [&](unsigned i) { codes[i] = code_at(candidates[mine.at(i)]); });
    const window within = narrowed(mine, codes, wanted, spare, one);

    const u32 below = mine.rows_where(codes, [&](Code code) { return code < within.low; });
    const u32 through = mine.rows_where(codes, [&](Code code) { return code <= within.high; });
    const bool keeps_all = !one && within.inside - within.wanted <= spare;
    const u32 sure = keeps_all ? through : below;
    keep(mine, one ? 0 : sure, through ^ sure, static_cast<unsigned>(within.wanted));
    return within.high;
  }

  /// Sums what the last lane of each wave gives. It is a barrier.
  template <class Count>
  WAVESORT_DEVICE prefix<Count> across_waves(Count of_wave) {
    turn_ ^= 1;
    if (lane_id() == wave_size - 1) shared_.totals[turn_][threadIdx.x / wave_size] = of_wave;
    __syncthreads();
    const auto mine = static_cast<Count>(lane_id() < waves() ? shared_.totals[turn_][lane_id()] : 0);
    const Count through = warp_scan<Count, wave_size>::inclusive(mine);
    return {item_from<wave_size>(through - mine, threadIdx.x / wave_size),
            item_from<wave_size>(through, wave_size - 1)};
  }

 private:
  /// Keeps the rows of candidates that are `sure`, and the block's first `ties` of those that are `tied`.
  WAVESORT_DEVICE void keep(const stretch& mine, u32 sure, u32 tied, unsigned ties) {
    u32 positions[Items]{};
    for_rows<Items>(mine.rows, [&](unsigned i) { positions[i] = candidates[mine.at(i)]; });
    const bool any = ballot((sure | tied) != 0) != 0;
    // Each count has half a word.
    const auto [before, total] = across_waves(any ? wave_inclusive_sum(count_ones(sure) | count_ones(tied) << 16) : 0);
    if (any) {
      const lane_mask earlier = (lane_mask{1} << lane_id()) - 1;
      const bool any_tied = ballot(tied != 0) != 0;
      unsigned place = (before & 0xffff) + lesser(before >> 16, ties);
      unsigned ties_seen = before >> 16;
      for_rows<Items>(mine.rows, [&](unsigned i) {
        bool kept = (sure >> i & 1) != 0;
        if (any_tied) {
          const lane_mask tying = ballot((tied >> i & 1) != 0);
          kept = kept || ((tied >> i & 1) != 0 && ties_seen + count_lanes(tying & earlier) < ties);
          ties_seen += count_lanes(tying);
        }
        const lane_mask keeping = ballot(kept);
        if (keeping == 0) return;
        if (kept) candidates[place + count_lanes(keeping & earlier)] = positions[i];
        place += count_lanes(keeping);
      });
    }
    held = (total & 0xffff) + lesser(total >> 16, ties);
  }

  static WAVESORT_DEVICE unsigned waves() { return blockDim.x / wave_size; }

  static WAVESORT_DEVICE unsigned shift_of(const window& within) {
    return excess(bit_length(within.high - within.low), bit_length(blockDim.x * own_bins) - 1);
  }

  storage& shared_;
  unsigned turn_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
