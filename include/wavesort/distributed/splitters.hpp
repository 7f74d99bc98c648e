// Exact splitting, as in a histogram sort: finds where to cut each rank's sorted keys so that every rank receives
// exactly its output count. Each splitter is a k-ary search over the codes, with one all-reduce per round for all of
// them.
#pragma once

#include <wavesort/distributed/team.hpp>
#include <wavesort/tuning/mpi.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The state of one search: the window of codes [`low`, `high`] that holds the item at position `target` of the global
/// sorted order.
struct splitter {
  u64 target;
  u128 low;
  u128 high;
  u64 all_below;    ///< the number of keys below `low`, on all the ranks
  u64 own_below;    ///< the same on this rank alone
  u64 own_through;  ///< the number of this rank's keys up to and including `high`

  /// Whether the search is done: the cut is at the start of the window, or the window holds a single code.
  [[nodiscard]] bool is_settled() const { return low == high || all_below == target; }

  /// The last code of part `i`, when the window is divided into `ways` parts.
  [[nodiscard]] u128 probe(unsigned i, unsigned ways) const {
    return low + lesser((i + 1) * ((high - low) / ways + 1) - 1, high - low);
  }

  /// Narrows the window to the part that holds the target. `all` and `own` count the keys up to and including each
  /// probe, on all the ranks and on this one.
  void narrow(const u64* all, const u64* own, unsigned ways) {
    unsigned part = 0;
    while (part + 1 < ways && all[part] <= target) ++part;
    const splitter before = *this;
    if (part != 0) *this = {target, before.probe(part - 1, ways) + 1, high, all[part - 1], own[part - 1], own_through};
    if (part + 1 == ways) return;
    high = before.probe(part, ways);
    own_through = own[part];
  }
};

/// `counts[r]` is the number of items that rank r must receive. This rank has `n` keys, and no key has a code above
/// `greatest`. `count_through(probes)` returns, for each probe, how many of this rank's keys have a code no greater.
///
/// Returns the position in this rank's keys at which each rank's share begins, followed by `n`. If any rank fails, the
/// result is meaningless on every rank. Each round narrows every window by at least four bits, so a code of b bits
/// takes at most b / 4 rounds.
template <class CountThrough>
std::vector<u64> find_splits(rank_team& team, const std::vector<u64>& counts, u64 n, u128 greatest,
                             CountThrough count_through) {
  u64 total = 0;
  for (const u64 count : counts) total += count;
  std::vector<splitter> splitters;
  splitters.reserve(counts.size());
  for (u64 target = 0; const u64 count : counts) {
    splitters.push_back(target == total ? splitter{target, 0, 0, total, n, n} : splitter{target, 0, greatest, 0, 0, n});
    target += count;
  }

  const unsigned ways = splitter_search_parts(team.ranks());
  for (;;) {
    std::vector<u128> probe_codes;
    for (const splitter& each : splitters) {
      for (unsigned i = 0; i + 1 < ways && !each.is_settled(); ++i) probe_codes.push_back(each.probe(i, ways));
    }
    if (probe_codes.empty()) break;
    std::vector<u64> own = count_through(probe_codes);
    own.push_back(team.ok() ? 0 : 1);
    const std::vector<u64> all = team.all_reduce_sum(own);
    if (all.back() != 0) return std::vector<u64>(counts.size() + 1);
    for (std::size_t first = 0; splitter & each : splitters) {
      if (each.is_settled()) continue;
      each.narrow(&all[first], &own[first], ways);
      first += ways - 1;
    }
  }

  // Of equal keys, those of earlier ranks come first.
  std::vector<u64> splits(splitters.size());
  for (std::size_t i = 0; i < splits.size(); ++i) splits[i] = splitters[i].own_through - splitters[i].own_below;
  const std::vector<u64> earlier = team.exclusive_sum(splits);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const splitter& each = splitters[i];
    splits[i] = each.own_below + lesser(excess(each.target - each.all_below, earlier[i]), splits[i]);
  }
  splits.push_back(n);
  return splits;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
