// The keys that a block selects from, and how those that it keeps are written.
#pragma once

#include <wavesort/radix/tile_io.hpp>
#include <wavesort/select/selector.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job, class Shape>
using selector_for = block_selector<typename Job::wide_code, Shape::shape.threads, Shape::shape.items>;

/// Consecutive keys of the input, or the candidates that chunks have left in the spare array with their positions.
template <class Job>
class select_source {
  using code = typename Job::wide_code;

 public:
  /// `offset` is the position of the first key in its group.
  WAVESORT_DEVICE select_source(const Job& job, item_range items, u64 offset)
      : job_(job), items_(items), offset_(offset), keys_(job.keys.at(items.where, items.begin)) {}

  [[nodiscard]] WAVESORT_DEVICE u32 length() const { return static_cast<u32>(items_.length); }
  WAVESORT_DEVICE code operator()(u32 i) const { return job_.order(keys_.get(i)); }

  /// Calls `body(first, stretch, codes)` for each tile from `first` on, while that returns true. Returns where the next
  /// tile begins. A tile is as long as the `Selector` has room for.
  template <class Selector, class Body>
  WAVESORT_DEVICE u32 for_tiles(u32 first, Body body) const {
    constexpr unsigned rows = Selector::items;
    const unsigned tile = Selector::capacity();
    bool goes_on = true;
    WAVESORT_NO_UNROLL
    for (; goes_on && first < length(); first += tile) {
      const u32 ahead = first + tile + opaque(threadIdx.x) * ceil_div<u32>(128, sizeof(typename Job::key));
      if (ahead < lesser(length(), first + 2 * tile)) keys_.expect(ahead);
      const typename Selector::stretch mine(lesser(length() - first, tile), rows);
      typename Job::key keys[rows];
      if (mine.count == tile) {
        const auto from = job_.keys.at(items_.where, items_.begin + first + mine.index(0));
        unrolled<rows>([&](unsigned i) { keys[i] = from.get(i * wave_size); });
      } else {
        unrolled<rows>([&](unsigned i) { keys[i] = keys_.get(first + mine.at(i)); });
      }
      code codes[rows];
      unrolled<rows>([&](unsigned i) { codes[i] = job_.order(keys[i]); });
      goes_on = body(first, mine, codes);
    }
    return first;
  }

  /// Copies item `i`, with its position, to `place` on side `to`.
  WAVESORT_DEVICE void put(u32 i, side to, u64 place) const {
    if (to == side::spare || job_.wants_keys) job_.keys.at(to, place).set(0, keys_.get(i));
    if constexpr (Job::has_values) {
      auto position = position_as_value<Job>(offset_ + i);
      if (items_.where != side::input) position = job_.values.at(side::spare, items_.begin).get(i);
      job_.values.at(to, place).set(0, position);
    }
  }

 private:
  const Job& job_;
  item_range items_;
  u64 offset_;
  typename decltype(Job::keys)::view keys_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
