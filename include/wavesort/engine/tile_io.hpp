// Which items of a tile a thread holds.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::detail {

/// Item i of thread t is position `i * Threads + t`.
template <unsigned Threads, unsigned Items>
struct striped_layout {
  unsigned rows = Items;  ///< the same in every thread
  unsigned held = Items;  ///< this thread's items are [0, held)
  /// Opaque, or a kernel that loops over tiles keeps every position in a register of its own.
  unsigned first = opaque(threadIdx.x);

  WAVESORT_DEVICE striped_layout() {}  // NOLINT(modernize-use-equals-default): it must be device code
  WAVESORT_DEVICE explicit striped_layout(unsigned count)
      : rows(ceil_div(count, Threads)), held(ceil_div(excess(count, threadIdx.x), Threads)) {}

  [[nodiscard]] WAVESORT_DEVICE unsigned position(unsigned i) const { return i * Threads + first; }
};

/// Compilers branch round each item here, so a hot loop does better to work on all its rows and ignore the extra ones.
template <unsigned Items, unsigned Step = 4, class Layout, class Body>
WAVESORT_DEVICE void for_held(const Layout& layout, Body body) {
  for_rows<Items, Step>(layout.rows, [&](unsigned i) {
    if (i < layout.held) body(i);
  });
}

}  // namespace wavesort::detail
