// Moves a tile's keys and values between device memory, registers and shared memory.
#pragma once

#include <wavesort/core/layout.hpp>
#include <wavesort/launch/gather.hpp>
#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Loads the keys that `layout` gives this thread, of the tile that starts `offset` into `range`. The others get bits
/// that the codec can take.
///
/// Every register array here is set in full: one that is set only in some rows stays live round a kernel's whole loop.
template <unsigned Step = 4, class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_keys(const Job& job, item_range range, u64 offset, const Layout& layout,
                               typename Job::key (&keys)[Items]) {
  typename Job::key filler{};
  if constexpr (!Job::takes_any_bits) {
    if (layout.rows != 0) filler = job.keys.at(range.where, range.begin + offset).get(0);
  }
  WAVESORT_UNROLL
  for (auto& key : keys) key = filler;
  const auto from = job.keys.at(range.where, range.begin + offset + layout.position(0));
  for_held<Items, Step>(layout, [&](unsigned i) { keys[i] = from.get(layout.position(i) - layout.position(0)); });
}

/// Whether the values on side `from` are positions, which only an integer can be.
template <class Job>
WAVESORT_DEVICE bool generates_values(const Job& job, side from) {
  return are_positions(job.values, from);
}

template <class Job>
WAVESORT_DEVICE typename Job::piece position_as_value(u64 position) {
  return copy_bits<typename Job::piece>(position);  // the low bytes, on a little-endian GPU
}

/// As `load_keys`, for one piece of each value.
template <unsigned Step = 4, class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_values(const Job& job, item_range range, u64 offset, const Layout& layout, unsigned part,
                                 typename Job::piece (&values)[Items]) {
  if (generates_values(job, range.where)) {
    for_rows<Items, Step>(layout.rows,
                          [&](unsigned i) { values[i] = position_as_value<Job>(offset + layout.position(i)); });
  } else {
    const auto from = job.values.at(range.where, range.begin + offset + layout.position(0));
    for_held<Items, Step>(layout,
                          [&](unsigned i) { values[i] = from.get(layout.position(i) - layout.position(0), part); });
  }
}

/// Keys and then each piece of the values take turns in one buffer, which doubles the tile that fits.
template <class Job, unsigned Capacity>
union tile_stage {
  typename Job::key keys[Capacity];
  typename Job::piece values[Job::has_values ? Capacity : 1];
};

template <unsigned Threads, class Item, class View>
WAVESORT_DEVICE void expect_items(const View& items, unsigned count) {
  constexpr auto a_line = ceil_div<unsigned>(128, sizeof(Item));
  WAVESORT_NO_UNROLL
  for (unsigned i = opaque(threadIdx.x) * a_line; i < count; i += Threads * a_line) items.expect(i);
}

/// Some consecutive items of a range, and the side that they go to.
struct range_tile {
  item_range range;
  u64 offset;
  unsigned count;
  side target;
};

/// How many items ahead a block that is alone on its multiprocessor prefetches, where tiles have `count` items.
WAVESORT_DEVICE u64 prefetch_distance(unsigned count) { return u64{gridDim.x / prefetch_grid_divisor} * count; }

/// A hint that the keys of `tile` will soon be read. The block's `Threads` threads call together.
template <unsigned Threads, class Job>
WAVESORT_DEVICE void expect_keys(const Job& job, const range_tile& tile) {
  expect_items<Threads, typename Job::key>(job.keys.at(tile.range.where, tile.range.begin + tile.offset), tile.count);
}

/// The same for values of one piece.
template <unsigned Threads, class Job>
WAVESORT_DEVICE void expect_values([[maybe_unused]] const Job& job, [[maybe_unused]] const range_tile& tile) {
  if constexpr (Job::value_pieces == 1) {
    if (generates_values(job, tile.range.where)) return;
    expect_items<Threads, typename Job::piece>(job.values.at(tile.range.where, tile.range.begin + tile.offset),
                                               tile.count);
  }
}

/// Whether nothing could tell in what order equal keys come out.
template <class Job>
WAVESORT_DEVICE bool ties_have_no_order(const Job& job) {
  return !Job::has_values && job.order.is_one_to_one();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
