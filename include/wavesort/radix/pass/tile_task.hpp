// The description of one task of the partition kernel: all that a block needs to move one tile.
#pragma once

#include <wavesort/radix/pass/look_back.hpp>
#include <wavesort/radix/pass/move_items.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job>
struct tile_task {
  item_move move;
  unsigned digit;
  range_tile tile;
  look_back offsets;
  typename Job::wide_code* splitters;  ///< in device memory, if the map has any
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
