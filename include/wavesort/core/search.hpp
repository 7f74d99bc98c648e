// Binary and k-ary search for the partition point: the first index at which a predicate is true. The predicate should
// be false and then true. Even if it is not, every probe and the result stay within the interval.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Runs several searches at once. Sets each `at[s]` to the first index in [`at[s]`, `at[s] + span`) for which
/// `holds(s, index)`, or to the end of that interval.
///
/// Each step divides every interval into `Ways` parts, with all the probes in flight together. The number of steps
/// depends only on `span`, so lanes with the same `span` do not diverge. Indices from `last` on count as true without a
/// probe.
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
