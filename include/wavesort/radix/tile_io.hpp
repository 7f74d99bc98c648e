// Loads and prefetches a tile's keys and values. A `Layout` (core/layout.hpp) says which positions each thread holds,
// and a *row* is one item from each thread. The `expect_` functions are prefetch hints.
#pragma once

#include <wavesort/core/layout.hpp>
#include <wavesort/launch/gather.hpp>
#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Loads this thread's keys of the tile that starts at `offset` in `range`. Elements of `keys` that `layout` leaves
/// unused get a filler that is safe to encode.
///
/// The whole array is always assigned, because a partly assigned one would hold its registers throughout the kernel's
/// loop.
template <unsigned RowBatch = 4, class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_keys(const Job& job, item_range range, u64 offset, const Layout& layout,
                               typename Job::key (&keys)[Items]) {
  typename Job::key filler{};
  if constexpr (!Job::safe_on_any_bits) {
    if (layout.rows != 0) filler = job.keys.at(range.where, range.begin + offset).get(0);
  }
  WAVESORT_UNROLL
  for (auto& key : keys) key = filler;
  const auto from = job.keys.at(range.where, range.begin + offset + layout.position(0));
  for_held<Items, RowBatch>(layout, [&](unsigned i) { keys[i] = from.get(layout.position(i) - layout.position(0)); });
}

/// Whether the values on side `from` are generated from the items' positions, as in an argsort. They must be integers.
template <class Job>
WAVESORT_DEVICE bool generates_values(const Job& job, side from) {
  return are_positions(job.values, from);
}

template <class Job>
WAVESORT_DEVICE typename Job::piece position_as_value(u64 position) {
  return copy_bits<typename Job::piece>(position);  // the low bytes, on a little-endian GPU
}

/// As `load_keys`, for one piece of each value.
template <unsigned RowBatch = 4, class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_values(const Job& job, item_range range, u64 offset, const Layout& layout, unsigned part,
                                 typename Job::piece (&values)[Items]) {
  if (generates_values(job, range.where)) {
    for_rows<Items, RowBatch>(layout.rows,
                              [&](unsigned i) { values[i] = position_as_value<Job>(offset + layout.position(i)); });
  } else {
    const auto from = job.values.at(range.where, range.begin + offset + layout.position(0));
    for_held<Items, RowBatch>(layout,
                              [&](unsigned i) { values[i] = from.get(layout.position(i) - layout.position(0), part); });
  }
}

/// The staging buffer in shared memory. The keys and then each piece of the values use it in turn, which doubles the
/// tile that fits.
template <class Job, unsigned Capacity>
union tile_stage {
  typename Job::key keys[Capacity];
  typename Job::piece values[Job::has_values ? Capacity : 1];
};

template <unsigned Threads, class Item, class View>
WAVESORT_DEVICE void expect_items(const View& items, unsigned count) {
  constexpr auto items_per_line = ceil_div<unsigned>(128, sizeof(Item));
  WAVESORT_NO_UNROLL
  for (unsigned i = opaque(threadIdx.x) * items_per_line; i < count; i += Threads * items_per_line)
    items.prefetch_at(i);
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

/// The same hint for the values. It does nothing for values of several pieces.
template <unsigned Threads, class Job>
WAVESORT_DEVICE void expect_values([[maybe_unused]] const Job& job, [[maybe_unused]] const range_tile& tile) {
  if constexpr (Job::value_pieces == 1) {
    if (generates_values(job, tile.range.where)) return;
    expect_items<Threads, typename Job::piece>(job.values.at(tile.range.where, tile.range.begin + tile.offset),
                                               tile.count);
  }
}

/// Whether stability cannot be observed, because there are no values and equal keys have equal bits.
template <class Job>
WAVESORT_DEVICE bool ties_have_no_order(const Job& job) {
  return !Job::has_values && job.order.is_one_to_one();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
