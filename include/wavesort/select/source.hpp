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

  /// Calls `body(start, stretch, codes)` for each tile of [`first`, `end`). A tile would just fill the `Selector`.
  template <class Selector, class Body>
  WAVESORT_DEVICE void for_tiles(u32 first, u32 end, Body body) const {
    constexpr unsigned rows = Selector::items;
    const unsigned tile = Selector::capacity();
    WAVESORT_NO_UNROLL
    for (; first < end; first += tile) {
      const u32 ahead = first + tile + opaque(threadIdx.x) * ceil_div<u32>(128, sizeof(typename Job::key));
      if (ahead < lesser(length(), first + 2 * tile)) keys_.expect(ahead);
      const typename Selector::stretch mine(lesser(end - first, tile), rows);
      typename Job::key keys[rows];
      const auto from = job_.keys.at(items_.where, items_.begin + first + mine.first);
      if (mine.count == tile) {
        unrolled<rows>([&](unsigned i) { keys[i] = from.get(i * wave_size); });
      } else {
        const typename Job::key filler = keys_.get(first);
        const unsigned held = mine.held();
        unrolled<rows>([&](unsigned i) { keys[i] = i < held ? from.get(i * wave_size) : filler; });
      }
      code codes[rows];
      unrolled<rows>([&](unsigned i) { codes[i] = job_.order(keys[i]); });
      body(first, mine, codes);
    }
  }

  /// Makes candidates of the keys from `first` on whose codes lie from `low` to `high`, and returns where it stopped:
  /// at `end`, after `tiles`, or for lack of room. The waves wait for each other only once, so `tiles` grows while few
  /// keys pass. A barrier must come before the candidates are read.
  template <class Selector>
  WAVESORT_DEVICE u32 admit(Selector& block, u32 first, u32 end, code low, code high, unsigned& tiles) const {
    const unsigned room = Selector::capacity();
    end = lesser(end, first + tiles * room);
    for_tiles<Selector>(first, end, [&](u32 start, const auto& mine, const auto& codes) {
      block.mark(mine, codes, start - first, low, high);
    });
    const unsigned before = block.held;
    block.add_marked(first, end - first, ceil_div(end - first, room));
    if (3 * (block.held - before) <= room) tiles = lesser(2 * tiles, Selector::most_marked_tiles);
    if (block.held <= room) return end;
    tiles = 1;
    block.held = room;
    __syncthreads();
    return block.candidates[room - 1] + 1;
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
