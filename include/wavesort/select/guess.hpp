// Guesses a code that a group's head does not exceed.
#pragma once

#include <wavesort/select/selector.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Each thread draws `rows` keys and keeps the best. The guess is the one of those that has the place `rank`. At least
/// `rank` keys are as good, so the rank never needs to pass the length of the head.
class bound_sample {
 public:
  unsigned rows;  ///< zero where a guess would let in too many to be worth making
  unsigned rank = 0;

  WAVESORT_HOST_DEVICE bound_sample(u32 length, unsigned wanted, unsigned threads, unsigned most_rows)
      : rows(ceil_div(length, threads)), length_(length) {
    if (rows > most_rows || 2 * wanted > threads) {
      rows = lesser(lesser(larger(rows / keys_a_bound_sample, least_sampled_rows), most_rows), length / (2 * wanted));
    }
    if (rows < 2 || length <= least_sampled_rows * threads) {
      rows = 0;
      return;
    }
    const unsigned size = rows * threads;
    if (size < length) stratum_ = ~u32{0} / size;
    const float expected = static_cast<float>(wanted) * static_cast<float>(size) / static_cast<float>(length);
    rank = lesser(lesser(static_cast<unsigned>(expected + bound_margin(expected)), wanted), threads);
  }

  /// One key is drawn from each of equal strata, unless all are. A multiple of the golden ratio picks it.
  [[nodiscard]] WAVESORT_HOST_DEVICE u32 position(unsigned i) const {
    const auto part_of = [](u32 whole, u32 fraction) { return static_cast<u32>(u64{whole} * fraction >> 32); };
    return part_of(length_, i * stratum_ + part_of(stratum_, i * 0x9e37'79b9));
  }

  /// Returns a code that the keys within the guess are below. Where it falls on a common key, as on the `-inf` of
  /// masked logits, that key is left out. All the threads call together.
  template <class Code, unsigned MostThreads, unsigned Items, class CodeAt>
  WAVESORT_DEVICE Code guess(block_selector<Code, MostThreads, Items>& block, const CodeAt& code_at) const {
    const unsigned thread = opaque(threadIdx.x);
    Code best[]{~Code{0}};
    const auto draw = [&](auto position_of) {
      for_rows<Items>(rows, [&](unsigned row) {
        best[0] = lesser(best[0], code_at(position_of(lesser(row, rows - 1) * blockDim.x + thread)));
      });
    };
    if (stratum_ == 0) {
      draw([&](unsigned i) { return i < length_ ? i : thread; });
    } else {
      draw([&](unsigned i) { return position(i); });
    }
    const auto within = block.narrowed({blockDim.x, 1}, best, rank, rank / 16, false);
    const bool is_common = within.inside - within.wanted > blockDim.x / common_part;
    return is_common || within.high == ~Code{0} ? within.high : within.high + 1;
  }

 private:
  u32 length_;
  u32 stratum_ = 0;  ///< as a fraction of 2^32
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
