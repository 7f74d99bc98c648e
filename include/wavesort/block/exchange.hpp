// Moves a block's items between memory, blocked order and striped order. See core/layout.hpp for those.
//
// All the block's threads call together. Where a call takes `valid`, which is clamped to the tile, positions from there
// on are neither read nor written, and an item whose new position is among them stays as it is.
#pragma once

#include <wavesort/block/static_memory.hpp>
#include <wavesort/core/layout.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// A tile in shared memory, indexed by position. In blocked order a multiple of 32 bytes a thread would put the lanes
/// of a wave in a few banks, so such a tile skips a bank after each row of banks. A `Tight` one that has
/// no room for the gaps rotates each row instead, which gives the same banks for a little more arithmetic.
template <class T, unsigned Threads, unsigned Items, bool Tight = false>
struct staged_tile {
  static constexpr bool padded = Items * sizeof(T) % 32 == 0 && is_power_of_two(sizeof(T)) && sizeof(T) <= 16;
  static constexpr unsigned row = padded ? 128 / sizeof(T) : 1;
  static constexpr unsigned gap = padded ? larger<std::size_t>(4 / sizeof(T), 1) : 0;
  static constexpr unsigned with_gaps = Threads * Items + (Threads * Items - 1) / row * gap;
  static constexpr bool rotates = Tight && with_gaps * sizeof(T) > static_memory_limit;
  static constexpr unsigned length = rotates ? ceil_div(Threads * Items, row) * row : with_gaps;

  alignas(larger(alignof(T), 16)) uninitialized_array<T, length> items;

  WAVESORT_DEVICE T& operator[](unsigned position) {
    if constexpr (rotates) position = opaque(position);  // or each address keeps a register for all the passes
    const unsigned skipping = position + position / row * gap;
    return items[rotates ? position / row * row + skipping % row : skipping];
  }
};

/// What the three classes below share: one step of a copy, for the whole block.
template <class T, unsigned DimX, unsigned Items, unsigned DimY, unsigned DimZ>
class tile_mover {
 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage = staged_tile<T, DimX * DimY * DimZ, Items>;

 protected:
  /// Calls `body(i, position)` for each of this thread's items whose position in that order is valid.
  template <item_order Order, class Valid, class Body>
  static WAVESORT_DEVICE void for_items(Valid valid, Body body) {
    const tile_layout<Order, DimX * DimY * DimZ, Items> layout(flat_thread_id<DimX, DimY, DimZ>(), valid);
    for_held<Items>(layout, [&](unsigned i) { body(i, layout.position(i)); });
  }

  template <item_order Order, class Range, class Valid>
  static WAVESORT_DEVICE void read(Range& from, T (&items)[Items], Valid valid) {
    for_items<Order>(valid, [&](unsigned i, unsigned position) { items[i] = from[position]; });
  }

  template <item_order Order, class Range, class Valid>
  static WAVESORT_DEVICE void write(Range& to, const T (&items)[Items], Valid valid) {
    for_items<Order>(valid, [&](unsigned i, unsigned position) { to[position] = items[i]; });
  }

  template <class From, class To, class Valid>
  static WAVESORT_DEVICE void copy(From& from, To& to, Valid valid) {
    for_items<item_order::striped>(valid, [&](unsigned /*i*/, unsigned position) {
      const T item = from[position];
      to[position] = item;
    });
  }
};

}  // namespace detail

template <detail::plain_data T, unsigned DimX, unsigned Items, unsigned DimY = 1, unsigned DimZ = 1>
class block_exchange : public detail::tile_mover<T, DimX, Items, DimY, DimZ> {
  using base = detail::tile_mover<T, DimX, Items, DimY, DimZ>;

 public:
  WAVESORT_DEVICE explicit block_exchange(typename base::storage& shared) : shared_(shared) {}

  template <detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void blocked_to_striped(T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::blocked>(shared_, items, valid);
    __syncthreads();
    base::template read<detail::item_order::striped>(shared_, items, valid);
  }

  template <detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void striped_to_blocked(T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::striped>(shared_, items, valid);
    __syncthreads();
    base::template read<detail::item_order::blocked>(shared_, items, valid);
  }

 private:
  typename base::storage& shared_;
};

/// Reads memory in striped order, which coalesces, for either order of the items. `striped` needs no storage.
template <detail::plain_data T, unsigned DimX, unsigned Items, unsigned DimY = 1, unsigned DimZ = 1>
class block_load : public detail::tile_mover<T, DimX, Items, DimY, DimZ> {
  using base = detail::tile_mover<T, DimX, Items, DimY, DimZ>;

 public:
  WAVESORT_DEVICE explicit block_load(typename base::storage& shared) : shared_(shared) {}

  template <detail::indexable Range, detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void blocked(Range from, T (&items)[Items], Valid valid = {}) {
    base::copy(from, shared_, valid);
    __syncthreads();
    base::template read<detail::item_order::blocked>(shared_, items, valid);
  }

  template <detail::indexable Range, detail::optional_count Valid = detail::whole_tile>
  static WAVESORT_DEVICE void striped(Range from, T (&items)[Items], Valid valid = {}) {
    base::template read<detail::item_order::striped>(from, items, valid);
  }

 private:
  typename base::storage& shared_;
};

/// Writes memory in striped order, which coalesces, for either order of the items. `striped` needs no storage.
template <detail::plain_data T, unsigned DimX, unsigned Items, unsigned DimY = 1, unsigned DimZ = 1>
class block_store : public detail::tile_mover<T, DimX, Items, DimY, DimZ> {
  using base = detail::tile_mover<T, DimX, Items, DimY, DimZ>;

 public:
  WAVESORT_DEVICE explicit block_store(typename base::storage& shared) : shared_(shared) {}

  template <detail::writable_with<T> Range, detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void blocked(Range to, const T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::blocked>(shared_, items, valid);
    __syncthreads();
    base::copy(shared_, to, valid);
  }

  template <detail::writable_with<T> Range, detail::optional_count Valid = detail::whole_tile>
  static WAVESORT_DEVICE void striped(Range to, const T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::striped>(to, items, valid);
  }

 private:
  typename base::storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
