// The search for the first index at which a predicate holds. Once it holds it must go on holding. Whatever it answers,
// no probe and no result leaves the interval.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Moves each `at[s]` to the first index in [`at[s]`, `at[s] + span`) for which `holds(s, index)`, or to that end. A
/// step cuts each interval `Ways` ways, with all the probes in flight at once. `span` alone sets the steps, so lanes
/// that share it stay together. From `last` on, the predicate is taken to hold, and is not asked.
template <unsigned Ways, class Index, unsigned Searches, class Predicate>
WAVESORT_DEVICE void search_together(Index (&at)[Searches], std::type_identity_t<Index> span, Predicate holds,
                                     Index last = ~Index{0}) {
  WAVESORT_NO_UNROLL
  for (; span != 0; span /= Ways) {
    const Index left = span / Ways;
    WAVESORT_UNROLL
    for (unsigned s = 0; s < Searches; ++s) {
      const Index from = at[s];
      WAVESORT_UNROLL
      for (unsigned way = 1; way < Ways; ++way) {
        const Index cut = from + (Ways == 2 ? span - left : lesser(way * (left + 1), span - left));
        if (cut <= last && !holds(s, cut - 1)) at[s] = cut;
      }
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

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
