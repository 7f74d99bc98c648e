// Merge path: a search for where one thread's share of a stable merge starts, and a serial merge from there. Among
// equal keys, those of the first sorted run come first. Neither public function reads outside its runs, whatever the
// comparator returns.
#pragma once

#include <wavesort/core/network.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/core/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Implements `serial_merge`. It sets the first `count` items, of which any past the end of both runs are meaningless,
/// and returns the index at which it stopped in the first run. With `Overreads` it takes fewer instructions, but may
/// read and compare up to `Items` keys past the end of a run.
template <bool Overreads = false, class KeyAt, class Index, class Key, class Source, unsigned Items, class Count,
          class Less>
WAVESORT_DEVICE Index merge_items(KeyAt key_at, Index a, Index a_end, Index b, Index b_end, Key (&merged)[Items],
                                  Source (&sources)[Items], Count count, Less& less) {
  Key a_key = copy_bits<Key>(u8{0});
  Key b_key = a_key;
  if (a < a_end) a_key = key_at(a);
  if (b < b_end) b_key = key_at(b);
  WAVESORT_UNROLL
  for (unsigned i = 0; i < Items; ++i) {
    const bool from_b = Overreads ? (unsigned{a >= a_end} | (unsigned{b < b_end} & (less(b_key, a_key) ? 1U : 0U))) != 0
                                  : a >= a_end || (b < b_end && less(b_key, a_key));
    if (is_valid(i, count)) {
      merged[i] = choose(from_b, b_key, a_key);
      sources[i] = static_cast<Source>(from_b ? b : a);
    }
    if (Overreads && i + 1 < Items && !from_b) a_key = key_at(a + 1);
    if (Overreads && i + 1 < Items && from_b) b_key = key_at(b + 1);
    a += unsigned{!from_b};
    b += unsigned{from_b};
    if (!Overreads && i + 1 < Items && !from_b && a < a_end) a_key = key_at(a);
    if (!Overreads && i + 1 < Items && from_b && b < b_end) b_key = key_at(b);
  }
  return a;
}

/// An unsigned type that holds any non-negative value of the types `Counts`.
template <class... Counts>
using index_for = std::conditional_t<((sizeof(+Counts{}) <= 4) && ...), u32, u64>;

template <class Index, count_like Count>
WAVESORT_DEVICE Index as_index(Count count) {
  return clamp_count<~Index{0}, Index>(count);
}

}  // namespace detail

/// Returns how many of the first `diagonal` items of the merge of the sorted runs `a` and `b` come from `a`. A negative
/// count is treated as zero, and `diagonal` is clamped to the total length.
template <detail::indexable A, detail::indexable B, detail::count_type CountA, detail::count_like CountB,
          detail::count_like Diagonal, class Less = less<>>
WAVESORT_DEVICE CountA merge_path(A a, CountA a_count, B b, CountB b_count, Diagonal diagonal, Less less = {}) {
  using index = detail::index_for<CountA, CountB, Diagonal>;
  const auto taken = detail::as_index<index>(diagonal);
  const index last = detail::lesser(taken, detail::as_index<index>(a_count));
  const index first = detail::lesser(detail::excess(taken, detail::as_index<index>(b_count)), last);
  return static_cast<CountA>(detail::first_where<2>(first, last, [&](index i) {
    return less(b[static_cast<std::ptrdiff_t>(taken - 1 - i)], a[static_cast<std::ptrdiff_t>(i)]);
  }));
}

/// Merges the sorted runs [`a`, `a_end`) and [`b`, `b_end`) of `keys`. Writes the first `Items` keys to `merged`, and
/// their indices in `keys` to `sources`. If the runs hold fewer, the rest of both arrays is unchanged. A negative index
/// is treated as zero, and a run that ends before it begins is empty.
template <detail::indexable Range, detail::count_like A, detail::count_like AEnd, detail::count_like B,
          detail::count_like BEnd, detail::plain_data Key, detail::count_type Source, unsigned Items,
          class Less = less<>>
WAVESORT_DEVICE void serial_merge(Range keys, A a, AEnd a_end, B b, BEnd b_end, Key (&merged)[Items],
                                  Source (&sources)[Items], Less less = {}) {
  using index = detail::index_for<A, AEnd, B, BEnd>;
  const auto a_from = detail::as_index<index>(a);
  const auto a_to = detail::as_index<index>(a_end);
  const auto b_from = detail::as_index<index>(b);
  const auto b_to = detail::as_index<index>(b_end);
  const unsigned count = detail::clamp_count<Items>(detail::excess(a_to, a_from)) +
                         detail::clamp_count<Items>(detail::excess(b_to, b_from));
  const auto key_at = [&](index i) -> decltype(auto) { return keys[static_cast<std::ptrdiff_t>(i)]; };
  detail::merge_items(key_at, a_from, a_to, b_from, b_to, merged, sources, count, less);
}

}  // namespace wavesort::inline WAVESORT_RELEASE
