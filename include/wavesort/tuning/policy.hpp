// What a tuning table holds.
#pragma once

#include <wavesort/core/config.hpp>
#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// On-chip sorts come in several sizes, so that a short range does not tie up a large block.
inline constexpr unsigned bucket_classes = 6;
/// The last class of a table, which every GPU of its family can run.
inline constexpr unsigned largest_class = 4;
/// Two blocks of that class as one, for a GPU that gives a block all of a multiprocessor's shared memory.
inline constexpr unsigned doubled_class = 5;

struct sort_policy {
  tile_shape pass;
  tile_shape bucket[bucket_classes];
  /// The ranking threads of the pipelined pass and their most items, a multiple of 4. No threads means no such pass.
  tile_shape pipelined{};
};

/// Serves keys and value pieces of up to these sizes. The first row that fits is taken, else the last.
struct tuning_row {
  unsigned key_bytes;
  unsigned value_bytes;
  sort_policy policy;
};

WAVESORT_HOST_DEVICE constexpr unsigned capacity_of(tile_shape shape) { return shape.threads * shape.items; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
