// One thread's share of a stable merge: where it starts, and the items from there on. Of equal keys, those of the first
// run come first. Neither function reads outside its runs, whatever the comparator answers.
#pragma once

#include <wavesort/core/network.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort {
namespace detail {

/// `merge_path`, where `b_first(i, j)` says whether item j of the second run is less than item i of the first.
template <class Index, class BFirst>
WAVESORT_DEVICE Index bisect_diagonal(Index a_count, Index b_count, Index diagonal, BFirst b_first) {
  Index low = excess(diagonal, b_count);
  Index high = lesser(diagonal, a_count);
  while (low < high) {
    const auto middle = static_cast<Index>(low + (high - low) / 2);
    if (b_first(middle, static_cast<Index>(diagonal - 1 - middle))) {
      high = middle;
    } else {
      low = static_cast<Index>(middle + 1);
    }
  }
  return low;
}

/// The same by steps that `span` alone sets, which is at least the length of the shorter run. Lanes that share it read
/// one item of one run for most of the way, and items of the other that lie as far apart as their diagonals.
template <class BFirst>
WAVESORT_DEVICE unsigned step_along_diagonal(unsigned a_count, unsigned b_count, unsigned diagonal, unsigned span,
                                             BFirst b_first) {
  unsigned low = excess(diagonal, b_count);
  const unsigned high = lesser(diagonal, a_count);
  for (; span != 0; span /= 2) {
    const unsigned next = low + (span - span / 2);
    if (next <= high && !b_first(next - 1, diagonal - next)) low = next;
  }
  return low;
}

/// `serial_merge`, which sets the first `count` items. Those that it sets past the end of both runs mean nothing.
/// Returns where it stopped in the first run.
template <class Range, class Key, unsigned Items, class Count, class Less>
WAVESORT_DEVICE unsigned merge_items(Range& keys, unsigned a, unsigned a_end, unsigned b, unsigned b_end,
                                     Key (&merged)[Items], unsigned (&sources)[Items], Count count, Less& less) {
  Key a_key = copy_bits<Key>(u8{0});
  Key b_key = a_key;
  if (a < a_end) a_key = keys[a];
  if (b < b_end) b_key = keys[b];
  WAVESORT_UNROLL
  for (unsigned i = 0; i < Items; ++i) {
    const bool from_b = a >= a_end || (b < b_end && less(b_key, a_key));
    if (is_valid(i, count)) {
      merged[i] = choose(from_b, b_key, a_key);
      sources[i] = from_b ? b : a;
    }
    a += from_b ? 0U : 1U;
    b += from_b ? 1U : 0U;
    if (i + 1 < Items && !from_b && a < a_end) a_key = keys[a];
    if (i + 1 < Items && from_b && b < b_end) b_key = keys[b];
  }
  return a;
}

}  // namespace detail

/// How many of the first `diagonal` items of the merge of the sorted runs `a` and `b` come from `a`. `diagonal` is from
/// 0 to `a_count + b_count`.
template <detail::indexable A, detail::indexable B, detail::count_type Index, class Less = less<>>
WAVESORT_DEVICE Index merge_path(A a, Index a_count, B b, std::type_identity_t<Index> b_count,
                                 std::type_identity_t<Index> diagonal, Less less = {}) {
  return detail::bisect_diagonal(a_count, b_count, diagonal, [&](Index i, Index j) {
    return less(b[static_cast<std::ptrdiff_t>(j)], a[static_cast<std::ptrdiff_t>(i)]);
  });
}

/// Takes the first `Items` keys of the merge of the sorted runs [`a`, `a_end`) and [`b`, `b_end`) of `keys`, with the
/// index that each had. If the runs hold fewer, the rest of `merged` and `sources` stays as it is.
template <detail::indexable Range, detail::trivially_copyable Key, unsigned Items, class Less = less<>>
WAVESORT_DEVICE void serial_merge(Range keys, unsigned a, unsigned a_end, unsigned b, unsigned b_end,
                                  Key (&merged)[Items], unsigned (&sources)[Items], Less less = {}) {
  detail::merge_items(keys, a, a_end, b, b_end, merged, sources, (a_end - a) + (b_end - b), less);
}

}  // namespace wavesort
