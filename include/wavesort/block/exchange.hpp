// Block-wide load, store and exchange. They move a tile between memory, blocked order and striped order. Item i of
// thread t is position `t * Items + i` in blocked order, and `i * threads + t` in striped order.
//
// All the block's threads call together. `valid` is optional and is clamped to the tile. Positions from `valid` on are
// neither read nor written, and an item that would be filled from such a position is left unchanged.
#pragma once

#include <wavesort/block/static_memory.hpp>
#include <wavesort/core/layout.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// A tile in shared memory, indexed by position. If each thread has a multiple of 32 bytes, blocked access would cause
/// bank conflicts, so such a tile is padded after each 128-byte row. If the padding does not fit and the tile is
/// `Tight` (see block/static_memory.hpp), each row is rotated instead, which uses the same banks for a little more
/// arithmetic.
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
    if constexpr (rotates) position = opaque(position);  // otherwise each address holds a register in all passes
    const unsigned padded_position = position + position / row * gap;
    return items[rotates ? position / row * row + padded_position % row : padded_position];
  }
};

/// The loads, stores and copies from which the three classes below are built.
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

/// Rearranges a block's items between blocked and striped order, through shared memory. Item i of thread t is position
/// `t * Items + i` in blocked order, and `i * threads + t` in striped order. Only the first `valid` positions move.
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

/// Loads a tile of `Items` items per thread. Memory is always read in striped order, which coalesces.
template <detail::plain_data T, unsigned DimX, unsigned Items, unsigned DimY = 1, unsigned DimZ = 1>
class block_load : public detail::tile_mover<T, DimX, Items, DimY, DimZ> {
  using base = detail::tile_mover<T, DimX, Items, DimY, DimZ>;

 public:
  WAVESORT_DEVICE explicit block_load(typename base::storage& shared) : shared_(shared) {}

  /// Loads the first `valid` items of `from`, so that item i of thread t is `from[t * Items + i]`.
  template <detail::indexable Range, detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void blocked(Range from, T (&items)[Items], Valid valid = {}) {
    base::copy(from, shared_, valid);
    __syncthreads();
    base::template read<detail::item_order::blocked>(shared_, items, valid);
  }

  /// Loads the first `valid` items of `from`, so that item i of thread t is `from[i * threads + t]`. It needs no
  /// storage.
  template <detail::indexable Range, detail::optional_count Valid = detail::whole_tile>
  static WAVESORT_DEVICE void striped(Range from, T (&items)[Items], Valid valid = {}) {
    base::template read<detail::item_order::striped>(from, items, valid);
  }

 private:
  typename base::storage& shared_;
};

/// Stores a tile of `Items` items per thread. Memory is always written in striped order, which coalesces.
template <detail::plain_data T, unsigned DimX, unsigned Items, unsigned DimY = 1, unsigned DimZ = 1>
class block_store : public detail::tile_mover<T, DimX, Items, DimY, DimZ> {
  using base = detail::tile_mover<T, DimX, Items, DimY, DimZ>;

 public:
  WAVESORT_DEVICE explicit block_store(typename base::storage& shared) : shared_(shared) {}

  /// Stores item i of thread t to `to[t * Items + i]`, if that position is below `valid`.
  template <detail::writable_with<T> Range, detail::optional_count Valid = detail::whole_tile>
  WAVESORT_DEVICE void blocked(Range to, const T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::blocked>(shared_, items, valid);
    __syncthreads();
    base::copy(shared_, to, valid);
  }

  /// Stores item i of thread t to `to[i * threads + t]`, if that position is below `valid`. It needs no storage.
  template <detail::writable_with<T> Range, detail::optional_count Valid = detail::whole_tile>
  static WAVESORT_DEVICE void striped(Range to, const T (&items)[Items], Valid valid = {}) {
    base::template write<detail::item_order::striped>(to, items, valid);
  }

 private:
  typename base::storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
