// The blocked and striped arrangements, which say which positions of a tile each thread holds. *Row* i of a tile is
// item i of every thread.
#pragma once

#include <wavesort/core/sort_interface.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Item i of thread t is position `t * Items + i` in blocked order, and `i * Threads + t` in striped order.
enum class item_order : u8 { blocked, striped };

template <class Valid>
concept optional_count = count_type<Valid> || std::same_as<Valid, whole_tile>;

template <item_order Order, unsigned Threads, unsigned Items>
struct tile_layout {
  static_assert(Items >= 1, "wavesort: a tile needs at least one item a thread");
  static_assert(Threads >= 1 && Threads <= 1024, "wavesort: a block has 1 to 1,024 threads");
  static constexpr unsigned stride = Order == item_order::striped ? Threads : 1;

  unsigned rows = Items;  ///< an upper bound on `held`, the same in every thread
  unsigned held = Items;  ///< this thread's items are [0, held)
  /// The position of item 0. Without `opaque`, a kernel that loops over tiles keeps every position in its own register.
  unsigned first = opaque(first_of(threadIdx.x));

  WAVESORT_DEVICE tile_layout() {}  // NOLINT(modernize-use-equals-default): it must be device code
  WAVESORT_DEVICE explicit tile_layout(unsigned count)
      : rows(ceil_div(count, stride)), held(ceil_div(excess(count, first_of(threadIdx.x)), stride)) {}
  /// For a block of any dimensions. `valid` is clamped to the tile, and `rows` stays at `Items`.
  template <optional_count Valid>
  WAVESORT_DEVICE tile_layout(unsigned thread, [[maybe_unused]] Valid valid) : first(first_of(thread)) {
    if constexpr (count_type<Valid>) held = ceil_div(excess(clamp_count<Threads * Items>(valid), first), stride);
  }

  static WAVESORT_DEVICE unsigned first_of(unsigned thread) {
    return Order == item_order::striped ? thread : thread * Items;
  }
  [[nodiscard]] WAVESORT_DEVICE unsigned position(unsigned i) const { return i * stride + first; }
};

template <unsigned Threads, unsigned Items>
using striped_layout = tile_layout<item_order::striped, Threads, Items>;

/// Calls `body(i)` for each item that this thread holds. Compilers put a branch around each call, so a hot loop is
/// faster if it uses `for_rows` and ignores the extra items.
template <unsigned Items, unsigned Batch = 4, class Layout, class Body>
WAVESORT_DEVICE void for_held(const Layout& layout, Body body) {
  for_rows<Items, Batch>(layout.rows, [&](unsigned i) {
    if (i < layout.held) body(i);
  });
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
