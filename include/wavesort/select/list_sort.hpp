// Ranks the candidates in a block's list (see candidates.hpp) by a bucket sort. A counting pass distributes them into
// bins, and then each candidate counts the better candidates in its own bin.
#pragma once

#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The bins are defined in up to three ways, each of which is tried only if the one before crowds a bin:
///
///     even          they divide the candidates' span of codes evenly
///     interpolated  the even bins' histogram estimates each candidate's rank, which suits any smooth distribution
///     sampled       they lie between splitters, as in a sample sort. A splitter has a position, so it separates ties
///
/// `Block` is a `radix_select`, whose bins must be zero. The whole block must call `run`.
template <class Block, class Shape>
class list_sort {
  using code = typename Block::code;
  using candidate = typename Block::candidate;
  static constexpr unsigned items = Block::listed_per_thread;
  static constexpr unsigned own_bins = select_bins_per_thread;
  static constexpr unsigned threads_per_splitter = 4;

 public:
  struct storage {
    candidate splitters[Shape::shape.threads / threads_per_splitter];
  };

  /// The ranks that a call of `run` needs.
  struct rank_range {
    unsigned first_exact;  ///< the candidates of lower ranks may take those ranks in any order
    unsigned end;
  };

  /// The block's list must hold `size` candidates, and a barrier must have followed their writing.
  WAVESORT_DEVICE list_sort(Block& block, storage& shared, unsigned size, rank_range wanted)
      : block_(block), shared_(shared), size_(size), wanted_(wanted) {}

  static WAVESORT_DEVICE code_span<code> unknown_span() { return {~code{0}, 0}; }

  /// Calls `put(rank, position, code)` for each wanted rank. All the codes lie in `codes`, unless that is
  /// `unknown_span()`, and all the positions are below `positions`. It does not clear the block's bins afterwards.
  template <class Put>
  WAVESORT_DEVICE void run(code_span<code> codes, u32 positions, Put put) {
    const bool has_bins = size_ > larger(longest_list_without_bins(blockDim.x), wanted_.first_exact);
    if (has_bins) distribute(codes, positions);
    WAVESORT_NO_UNROLL
    for (unsigned index = opaque(threadIdx.x); index < size_; index += blockDim.x) {
      const candidate entry = block_.list()[index];
      const unsigned bin = has_bins ? bin_of_entry()[index] : 0;
      const unsigned start = has_bins ? block_.bins()[bin] : 0;
      if (start >= wanted_.end) break;
      const unsigned end = has_bins ? end_of(bin) : size_;
      const unsigned rank = end <= wanted_.first_exact ? index : start + count_before(entry, start, end);
      if (rank < wanted_.end) put(rank, entry.position(), entry.code());
    }
  }

 private:
  enum class binning : u8 { even, interpolated, sampled };

  /// Turns a candidate into a 32-bit fraction of the list's range, which never decreases as the candidate grows. Any
  /// bits that the span of the codes leaves over are filled from the position.
  struct fraction_map {
    code low;
    unsigned code_bits;
    unsigned unused_position_bits;

    WAVESORT_DEVICE u32 operator()(const candidate& each) const {
      const auto leading = static_cast<u32>((each.code() - low) >> excess(code_bits, 32));
      return static_cast<u32>((u64{leading} << 32 | each.position() << unused_position_bits) >> lesser(code_bits, 32));
    }
  };

  static WAVESORT_DEVICE unsigned bins() { return blockDim.x * own_bins; }
  static WAVESORT_DEVICE unsigned splitters() { return blockDim.x / threads_per_splitter; }
  static WAVESORT_DEVICE unsigned number_of(unsigned row) { return row * blockDim.x + threadIdx.x; }

  [[nodiscard]] WAVESORT_DEVICE u16* bin_of_entry() const { return reinterpret_cast<u16*>(block_.extra()); }
  [[nodiscard]] WAVESORT_DEVICE unsigned end_of(unsigned bin) const {
    return bin + 1 < bins() ? block_.bins()[bin + 1] : size_;
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned rows() const { return ((size_ - 1) >> (bit_length(blockDim.x) - 1)) + 1; }

  template <class Body>
  WAVESORT_DEVICE void for_mine(Body body) const {
    for_rows<items, 2>(rows(), [&](unsigned i) {
      if (number_of(i) < size_) body(i);
    });
  }

  /// Puts the list in order of bin, and leaves the start of each bin in the block's bins.
  WAVESORT_DEVICE void distribute(code_span<code> all, u32 positions) {
    candidate mine[items]{};
    for_rows<items, 2>(rows(), [&](unsigned i) { mine[i] = block_.list()[lesser(number_of(i), size_ - 1)]; });
    if (all.low > all.high) {
      for_rows<items, 2>(
          rows(), [&](unsigned i) { all = {lesser(all.low, mine[i].code()), larger(all.high, mine[i].code())}; });
      all = block_.totals.reduce_span(all);
    }
    const fraction_map fraction_of{all.low, bit_length(all.high - all.low), 32 - bit_length(positions)};
    const unsigned bin_bits = bit_length(bins()) - 1;

    u32 bin_offsets[items]{};  // the bin in the low half, and the offset within that bin in the high half
    for_rows<items, 2>(rows(), [&](unsigned i) { bin_offsets[i] = fraction_of(mine[i]) >> (32 - bin_bits); });
    WAVESORT_NO_UNROLL
    for (binning way = binning::even;;) {
      for_mine([&](unsigned i) { bin_offsets[i] += atomicAdd(block_.bins() + bin_offsets[i], 1U) << 16; });
      const unsigned limit = way == binning::even ? crowded_even_bin : splitters() + crowded_bin_margin;
      if (!scan_bins(limit) || way == binning::sampled) break;
      way = way == binning::even ? binning::interpolated : binning::sampled;
      if (way == binning::interpolated) {
        for_mine([&](unsigned i) {
          const unsigned bin = bin_offsets[i] & 0xffff;
          const unsigned start = block_.bins()[bin];
          const unsigned rank = start + __umulhi(fraction_of(mine[i]) << bin_bits, end_of(bin) - start);
          bin_offsets[i] = size_ > bins() ? rank / 2 : rank;
        });
        __syncthreads();
      } else {
        choose_splitters();
        for_mine([&](unsigned i) { bin_offsets[i] = splitters_before(mine[i]); });
      }
      block_.clear_own_bins();
      __syncthreads();
    }
    for_mine([&](unsigned i) {
      const auto bin = static_cast<u16>(bin_offsets[i]);
      const unsigned index = block_.bins()[bin] + (bin_offsets[i] >> 16);
      block_.list()[index] = mine[i];
      bin_of_entry()[index] = bin;
    });
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned count_before(const candidate& entry, unsigned first, unsigned end) const {
    constexpr unsigned batch = 4;
    const candidate* const list = block_.list();
    unsigned count = 0;
    WAVESORT_NO_UNROLL
    for (; first + batch <= end; first += batch)
      unrolled<batch>([&](unsigned i) { count += list[first + i] < entry ? 1U : 0U; });
    unrolled<batch - 1>([&](unsigned i) { count += first + i < end && list[first + i] < entry ? 1U : 0U; });
    return count;
  }

  /// Replaces the bins' counts by their exclusive prefix sums. Returns whether a bin that must be ranked has more than
  /// `limit` candidates.
  WAVESORT_DEVICE bool scan_bins(unsigned limit) {
    __syncthreads();
    u32* const own = block_.bins() + opaque(threadIdx.x) * own_bins;
    u32 counts[own_bins];
    u32 sum = 0;
    unrolled<own_bins>([&](unsigned i) { sum += counts[i] = own[i]; });
    u32 start = block_.totals.across_threads(sum).before;
    bool is_crowded = false;
    unrolled<own_bins>([&](unsigned i) {
      own[i] = start;
      is_crowded |= (counts[i] > limit) & (start < wanted_.end) & (start + counts[i] > wanted_.first_exact);
      start += counts[i];
    });
    return barrier_any(is_crowded);
  }

  /// This is called only if a bin was crowded, so there are more candidates than splitters, and the samples are
  /// distinct. A few threads share the ranking of each sample.
  WAVESORT_DEVICE void choose_splitters() {
    // Stratified sampling. The offset in each stratum follows the golden ratio, because equal offsets would give a
    // biased sample of periodic keys.
    const unsigned number = opaque(threadIdx.x) / threads_per_splitter;
    const unsigned share = opaque(threadIdx.x) % threads_per_splitter;
    const unsigned bits = bit_length(splitters()) - 1;
    const candidate sample = block_.list()[(number * size_ >> bits) + __umulhi(number * 0x9e37'79b9U, size_ >> bits)];
    if (share == 0) shared_.splitters[number] = sample;
    __syncthreads();
    u32 rank = 0;
    WAVESORT_NO_UNROLL
    for (unsigned first = share; first < splitters(); first += 4 * threads_per_splitter) {
      unrolled<4>([&](unsigned i) { rank += shared_.splitters[first + i * threads_per_splitter] < sample ? 1U : 0U; });
    }
    for (unsigned distance = 1; distance < threads_per_splitter; distance *= 2) rank += shuffle_xor(rank, distance);
    __syncthreads();
    if (share == 0) shared_.splitters[rank] = sample;
    __syncthreads();
  }

  /// The number of splitters, not counting the first, that do not follow the candidate.
  [[nodiscard]] WAVESORT_DEVICE unsigned splitters_before(const candidate& each) const {
    unsigned bin = 0;
    // Without `opaque`, nvcc unrolls this loop once for every bit of a word.
    WAVESORT_NO_UNROLL
    for (unsigned stride = splitters() / 2; stride != 0; stride = opaque(stride / 2))
      bin += each < shared_.splitters[bin + stride] ? 0 : stride;
    return bin;
  }

  Block& block_;
  storage& shared_;
  unsigned size_;
  rank_range wanted_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
