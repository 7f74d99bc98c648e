// A close look at staged keys that repeat, or that have crowded their bins.
#pragma once

#include <wavesort/radix/on_chip/staged_range.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// All but `heavy_count` and `unsorted` leave out the keys that equal the heavy one.
template <class Code>
struct key_survey {
  Code least = ~Code{0};
  Code greatest = 0;
  Code ones = 0;   ///< the bits that some code has
  Code zeros = 0;  ///< and those that some code lacks
  u32 heavy_count = 0;
  u32 repeats = 0;    ///< neighbours that are equal: in shuffled keys, about as many as a typical key has copies
  u32 closest = ~0U;  ///< the lowest bit in which two neighbours first differ
  u32 unsorted = 0;

  WAVESORT_DEVICE void include(Code code) {
    least = lesser(least, code);
    greatest = larger(greatest, code);
    ones |= code;
    zeros |= ~code;
  }

  /// Joins the surveys of a wave's lanes.
  WAVESORT_DEVICE void join_wave() {
    WAVESORT_NO_UNROLL
    for (unsigned mask = 1; mask < wave_size; mask *= 2) {
      const key_survey other = item_across<wave_size>(*this, mask);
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

  /// Brings a heavy key that lies apart from the others, as padding does, near to them.
  [[nodiscard]] WAVESORT_DEVICE Code clamped(Code code) const { return lesser(larger(code, least), greatest); }

  /// Codes that straddle a power of two, as small signed numbers do, differ in all their bits. Less this, they differ
  /// in one bit more than their span has.
  [[nodiscard]] WAVESORT_DEVICE Code origin() const { return least & ~low_bits<Code>(bit_length(greatest - least)); }
  [[nodiscard]] WAVESORT_DEVICE Code varying_bits() const {
    return ones & zeros & low_bits<Code>(bit_length(greatest - least) + 1);
  }
};

/// Leaves the survey in `of_wave[0]`, with the range of codes widened if `heavy` lies outside it. An eighth is
/// enough to give it leading bits of its own.
template <class Range, class Surveys>
WAVESORT_DEVICE void survey_keys(const Range& range, typename Range::code heavy, Surveys& of_wave) {
  using code = typename Range::code;
  const unsigned share =
      ceil_div(range.count, Range::threads()) | 1;  // odd, so that the lanes read from different banks
  const unsigned first = lesser(threadIdx.x * share, range.count);
  const unsigned end = lesser(first + share, range.count);
  const auto code_at = [&](unsigned position) { return range.code_at(position); };
  key_survey<code> survey;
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
    // Codes have no bits below the range, and one that stands for the heavy key should have none either.
    const unsigned apart = larger(excess(bit_length(survey.greatest - survey.least), 4), range.job.order.begin_bit);
    const code gap = code{1} << lesser(apart, bits_in<code> - 1);
    if (heavy < survey.least) heavy = survey.least - lesser(survey.least - heavy, gap);
    if (heavy > survey.greatest) heavy = survey.greatest + lesser(heavy - survey.greatest, gap);
    survey.include(heavy);
    if (threadIdx.x == 0) of_wave[0] = survey;
  }
  __syncthreads();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
