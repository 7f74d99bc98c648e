// Finds where each rank's sorted keys must be cut, so that every rank gets exactly its count.
#pragma once

#include <wavesort/distributed/team.hpp>
#include <wavesort/tuning/mpi.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The window of codes that holds the item at the place `target` of the whole order.
struct splitter {
  u64 target;
  u128 low;
  u128 high;
  u64 all_below;  ///< the keys below `low`, on all the ranks
  u64 own_below;
  u64 own_through;  ///< this rank's keys up to `high`

  /// What is still wanted from the window is then nothing, or some of its equal keys.
  [[nodiscard]] bool is_settled() const { return low == high || all_below == target; }

  /// The last code of part `i` of the window.
  [[nodiscard]] u128 probe(unsigned i, unsigned ways) const {
    return low + lesser((i + 1) * ((high - low) / ways + 1) - 1, high - low);
  }

  /// `all` and `own` count the keys up to each probe.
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

/// `counts` has the items that each rank is to get. This one has `n` keys, and no key has a code above `greatest`.
/// `count_through(probes)` gives how many of them have a code up to each.
///
/// Returns where each rank's share of them begins, and then `n`. If any rank fails, it means nothing on all of them. A
/// round takes at least four bits off every window, so there are at most a quarter as many as a code has bits.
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

  const unsigned ways = splitter_ways(team.ranks());
  for (;;) {
    std::vector<u128> probes;
    for (const splitter& each : splitters) {
      for (unsigned i = 0; i + 1 < ways && !each.is_settled(); ++i) probes.push_back(each.probe(i, ways));
    }
    if (probes.empty()) break;
    std::vector<u64> own = count_through(probes);
    own.push_back(team.ok() ? 0 : 1);
    const std::vector<u64> all = team.summed(own);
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
  const std::vector<u64> earlier = team.summed_before(splits);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const splitter& each = splitters[i];
    splits[i] = each.own_below + lesser(excess(each.target - each.all_below, earlier[i]), splits[i]);
  }
  splits.push_back(n);
  return splits;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
