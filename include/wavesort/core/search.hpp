// The search for the first index at which a predicate holds. Once it holds it must go on holding. Whatever it answers,
// no probe and no result leaves the interval.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::detail {

/// Moves each `at[s]` to the first index in [`at[s]`, `at[s] + span`) for which `holds(s, index)`, or to that end. A
/// step cuts each interval `Ways` ways, with all the probes in flight at once. `span` alone sets the steps, so lanes
/// that share it stay together.
template <unsigned Ways, class Index, unsigned Searches, class Predicate>
WAVESORT_DEVICE void search_together(Index (&at)[Searches], std::type_identity_t<Index> span, Predicate holds) {
  WAVESORT_NO_UNROLL
  for (; span != 0; span /= Ways) {
    const Index left = span / Ways;
    const auto cut = [=](unsigned way) {
      return Ways == 2 ? (way != 0 ? span - left : 0) : lesser(way * (left + 1), span - left);
    };
    WAVESORT_UNROLL
    for (unsigned s = 0; s < Searches; ++s) {
      unsigned misses = 0;
      WAVESORT_UNROLL
      for (unsigned way = 1; way < Ways; ++way) misses += holds(s, at[s] + cut(way) - 1) ? 0U : 1U;
      at[s] += cut(misses);
    }
  }
}

/// The first index in [`first`, `last`) for which `holds`, or `last`.
template <unsigned Ways, class Index, class Predicate>
WAVESORT_DEVICE Index first_where(Index first, std::type_identity_t<Index> last, Predicate holds) {
  Index at[]{first};
  search_together<Ways>(at, excess(last, first), [&](unsigned /*search*/, Index index) { return holds(index); });
  return at[0];
}

}  // namespace wavesort::detail
