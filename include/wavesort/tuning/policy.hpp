// The types of the radix sort's tuning tables, which are in hopper.hpp and portable.hpp.
#pragma once

#include <wavesort/core/config.hpp>
#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// On-chip sorts come in several size classes, so that a short range does not tie up a large block.
inline constexpr unsigned bucket_classes = 6;
/// The last class that a table lists. Every GPU of the table's family can run it.
inline constexpr unsigned largest_class = 4;
/// A class with twice the threads of `largest_class`, for a GPU that can give one block all of a multiprocessor's
/// shared memory.
inline constexpr unsigned doubled_class = 5;

struct sort_policy {
  tile_shape pass;
  tile_shape bucket[bucket_classes];
  /// The ranking threads of the pipelined pass and their maximum items, which is a multiple of 4. Zero threads means
  /// that the pass is not pipelined.
  tile_shape pipelined{};
};

/// The policy for keys and value pieces of up to these sizes. The first row that is wide enough is used, or else the
/// last.
struct tuning_row {
  unsigned key_bytes;
  unsigned value_bytes;
  sort_policy policy;
};

WAVESORT_HOST_DEVICE constexpr unsigned capacity_of(tile_shape shape) { return shape.threads * shape.items; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
