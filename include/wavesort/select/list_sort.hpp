// Ranks the candidates in a block's list (see radix_select.hpp) by a bucket sort. One counting pass distributes them
// into bins, and then each candidate counts the better candidates in its own bin.
#pragma once

#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// At first the bins divide the candidates' span of codes evenly. If that overfills a bin, sampled splitters define the
/// bins instead, as in a sample sort. Splitters include a position, so they also separate equal codes. The whole block
/// must call `run`.
template <class Code, class Shape>
class list_sort {
  using block = radix_select<Code, u32, Shape>;
  static constexpr unsigned items = block::listed_per_thread;
  static constexpr unsigned own_bins = select_bins_per_thread;
  static constexpr unsigned threads_per_splitter = 4;

  /// No two candidates are equal, because their positions differ.
  struct candidate {
    Code code;
    u32 position;

    WAVESORT_DEVICE bool operator<(const candidate& other) const {
      if constexpr (sizeof(Code) == sizeof(u32)) {
        return (u64{code} << 32 | position) < (u64{other.code} << 32 | other.position);
      } else {
        return position < other.position ? code <= other.code : code < other.code;
      }
    }
  };

 public:
  struct storage {
    candidate splitters[Shape::shape.threads / threads_per_splitter];
  };

  /// The block's list must hold `size` positions in ascending order, and a barrier must have followed their writing.
  WAVESORT_DEVICE list_sort(block& selecting, storage& shared, unsigned size)
      : block_(selecting), shared_(shared), size_(size) {}

  /// Calls `put(rank, position)` for each rank below `wanted`. It does not clear the block's bins afterwards.
  template <class Source, class Put>
  WAVESORT_DEVICE void run(const Source& source, unsigned wanted, Put put) {
    candidate mine[items]{};
    code_span<Code> own{~Code{0}, 0};
    for_rows<items, 2>(rows(), [&](unsigned i) {
      const u32 position = positions()[lesser(number_of(i), size_ - 1)];
      mine[i] = {source.code_at(position), position};
      own = {lesser(own.low, mine[i].code), larger(own.high, mine[i].code)};
    });
    const code_span<Code> all = block_.totals.reduce_span(own);
    low_ = all.low;
    shift_ = block::bin_shift(all.high - all.low);

    u32 bin_offsets[items]{};  // the bin in the high half, and the offset within that bin in the low half
    WAVESORT_NO_UNROLL
    for (;;) {
      for_mine([&](unsigned i) {
        const unsigned bin = bin_of(mine[i]);
        bin_offsets[i] = bin << 16 | atomicAdd(block_.bins() + bin, 1U);
      });
      if (!scan_bins(wanted) || by_splitters_) break;
      choose_splitters(source);
    }
    for_mine([&](unsigned i) {
      const unsigned index = block_.bins()[bin_offsets[i] >> 16] + (bin_offsets[i] & 0xffff);
      codes()[index] = mine[i].code;
      positions()[index] = mine[i].position;
    });
    __syncthreads();

    WAVESORT_NO_UNROLL
    for (unsigned index = opaque(threadIdx.x); index < size_; index += blockDim.x) {
      const candidate entry = at(index);
      const unsigned bin = bin_of(entry);
      const unsigned start = block_.bins()[bin];
      if (start >= wanted) break;
      const unsigned end = bin + 1 < blockDim.x * own_bins ? block_.bins()[bin + 1] : size_;
      const unsigned rank = start + count_before(entry, start, end);
      if (rank < wanted) put(rank, entry.position);
    }
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE Code* codes() const { return block_.template area<Code>(); }
  [[nodiscard]] WAVESORT_DEVICE u32* positions() const { return block_.listed_positions(); }
  [[nodiscard]] WAVESORT_DEVICE candidate at(unsigned index) const { return {codes()[index], positions()[index]}; }

  static WAVESORT_DEVICE unsigned splitters() { return blockDim.x / threads_per_splitter; }
  static WAVESORT_DEVICE unsigned number_of(unsigned row) { return row * blockDim.x + opaque(threadIdx.x); }
  [[nodiscard]] WAVESORT_DEVICE unsigned rows() const { return ((size_ - 1) >> (bit_length(blockDim.x) - 1)) + 1; }

  template <class Body>
  WAVESORT_DEVICE void for_mine(Body body) const {
    for_rows<items, 2>(rows(), [&](unsigned i) {
      if (number_of(i) < size_) body(i);
    });
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned bin_of(const candidate& each) const {
    if (!by_splitters_) return static_cast<unsigned>((each.code - low_) >> shift_);
    unsigned bin = 0;
    // Without `opaque`, nvcc unrolls this loop once for every bit of a word.
    WAVESORT_NO_UNROLL
    for (unsigned stride = splitters() / 2; stride != 0; stride = opaque(stride / 2))
      bin += each < shared_.splitters[bin + stride] ? 0 : stride;
    return bin;
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned count_before(const candidate& entry, unsigned first, unsigned end) const {
    unsigned count = 0;
    WAVESORT_NO_UNROLL
    for (unsigned other = first; other < end; ++other) count += at(other) < entry ? 1U : 0U;
    return count;
  }

  /// Replaces the bins' counts by their exclusive prefix sums. Returns whether a bin with a wanted rank is crowded.
  WAVESORT_DEVICE bool scan_bins(unsigned wanted) {
    __syncthreads();
    u32* const bins = block_.bins() + opaque(threadIdx.x) * own_bins;
    u32 counts[own_bins];
    u32 sum = 0;
    unrolled<own_bins>([&](unsigned i) { sum += counts[i] = bins[i]; });
    u32 start = block_.totals.across_threads(sum).before;
    bool is_crowded = false;
    unrolled<own_bins>([&](unsigned i) {
      bins[i] = start;
      is_crowded = is_crowded || (start < wanted && counts[i] > splitters() + crowded_bin_margin);
      start += counts[i];
    });
    return barrier_any(is_crowded);
  }

  /// This is called only if a bin was crowded, so there are more candidates than splitters, and the samples are
  /// distinct.
  template <class Source>
  WAVESORT_DEVICE void choose_splitters(const Source& source) {
    by_splitters_ = true;
    block_.clear_own_bins();
    const unsigned thread = opaque(threadIdx.x);
    candidate sample{};
    if (thread < splitters()) {
      // Stratified sampling. The offset in each stratum follows the golden ratio, because equal offsets would give a
      // biased sample of periodic keys.
      const unsigned bits = bit_length(splitters()) - 1;
      const u32 position = positions()[(thread * size_ >> bits) + __umulhi(thread * 0x9e37'79b9U, size_ >> bits)];
      shared_.splitters[thread] = sample = {source.code_at(position), position};
    }
    __syncthreads();
    unsigned rank = 0;
    WAVESORT_NO_UNROLL
    for (unsigned i = 0; i < splitters() && thread < splitters(); ++i) rank += shared_.splitters[i] < sample ? 1U : 0U;
    __syncthreads();
    if (thread < splitters()) shared_.splitters[rank] = sample;
    __syncthreads();
  }

  block& block_;
  storage& shared_;
  unsigned size_;
  Code low_ = 0;
  unsigned shift_ = 0;
  bool by_splitters_ = false;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
