// Statistics of a staged range's keys (staged_range.hpp), gathered if the keys repeat or the interpolation sort fails.
// The *heavy* key is one key that the caller suspects of being very common, such as padding.
#pragma once

#include <wavesort/radix/on_chip/staged_range.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Every member but `heavy_count` and `unsorted` ignores the keys that equal the heavy key.
template <class Code>
struct key_statistics {
  Code least = ~Code{0};
  Code greatest = 0;
  Code ones = 0;   ///< the bits that some code has
  Code zeros = 0;  ///< and those that some code lacks
  u32 heavy_count = 0;
  u32 repeats = 0;    ///< equal neighbours: in shuffled keys, about the number of copies of a typical key
  u32 closest = ~0U;  ///< the minimum, over unequal neighbours, of their highest differing bit
  u32 unsorted = 0;
  u32 moves_heavy = 0;  ///< whether `clamped` changes the heavy key

  WAVESORT_DEVICE void include(Code code) {
    least = lesser(least, code);
    greatest = larger(greatest, code);
    ones |= code;
    zeros |= ~code;
  }

  /// Reduces the statistics across a wave's lanes.
  WAVESORT_DEVICE void join_wave() {
    WAVESORT_NO_UNROLL
    for (unsigned mask = 1; mask < wave_size; mask *= 2) {
      const key_statistics other = shuffle_item_xor<wave_size>(*this, mask);
      least = lesser(least, other.least);
      greatest = larger(greatest, other.greatest);
      ones |= other.ones;
      zeros |= other.zeros;
      heavy_count += other.heavy_count;
      repeats += other.repeats;
      closest = lesser(closest, other.closest);
      unsorted |= other.unsorted;
    }
  }

  /// Moves a heavy key that lies far from the others, as padding does, close to them. The order is unchanged.
  [[nodiscard]] WAVESORT_DEVICE Code clamped(Code code) const { return lesser(larger(code, least), greatest); }

  /// Codes that straddle a power of two, as small signed numbers do, differ in all their bits. After this origin is
  /// subtracted, they differ in at most one bit more than their span has.
  [[nodiscard]] WAVESORT_DEVICE Code origin() const { return least & ~low_bits<Code>(bit_length(greatest - least)); }
  [[nodiscard]] WAVESORT_DEVICE Code varying_bits() const {
    return ones & zeros & low_bits<Code>(bit_length(greatest - least) + 1);
  }
};

/// Leaves the statistics in `of_wave[0]`. If `heavy` lies outside the range of the other codes, that range is widened
/// by up to an eighth, which is enough to give the heavy key leading bits of its own.
template <class Range, class Surveys>
WAVESORT_DEVICE void survey_keys(const Range& range, typename Range::code heavy, Surveys& of_wave) {
  using code = typename Range::code;
  const unsigned share =
      ceil_div(range.count, Range::threads()) | 1;  // odd, so that the lanes read from different banks
  const unsigned first = lesser(threadIdx.x * share, range.count);
  const unsigned end = lesser(first + share, range.count);
  const auto code_at = [&](unsigned position) { return range.code_at(position); };
  key_statistics<code> survey;
  code nearest = ~code{0};  // one less than the least difference that is not zero
  Range::for_neighbours(code_at(excess(first, 1)), first, end, code_at, [&](code before, code mine, unsigned position) {
    const u32 counts = position < end ? 1 : 0;
    if (mine < before) survey.unsorted = 1;
    if (mine == heavy) {
      survey.heavy_count += counts;
    } else {
      survey.include(mine);
      if (mine == before) survey.repeats += counts;
      nearest = lesser(nearest, (mine ^ before) - 1);
    }
  });
  survey.closest = bit_length(nearest + 1) - 1;
  survey.join_wave();
  if (lane_id() == 0) of_wave[threadIdx.x / wave_size] = survey;
  __syncthreads();
  if (wave_index() == 0) {
    survey = {};
    if (threadIdx.x < Range::threads() / wave_size) survey = of_wave[threadIdx.x];
    survey.join_wave();
    // Codes are zero below `begin_bit`, and the code that stands for the heavy key should be too.
    const unsigned apart = larger(excess(bit_length(survey.greatest - survey.least), 4), range.job.order.begin_bit);
    const code gap = code{1} << lesser(apart, bits_in<code> - 1);
    code moved = heavy;
    if (moved < survey.least) moved = survey.least - lesser(survey.least - moved, gap);
    if (moved > survey.greatest) moved = survey.greatest + lesser(moved - survey.greatest, gap);
    survey.include(moved);
    survey.moves_heavy = moved != heavy ? 1 : 0;
    if (threadIdx.x == 0) of_wave[0] = survey;
  }
  __syncthreads();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
