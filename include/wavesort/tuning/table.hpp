// The numbers of the work on sorted keys and on tables.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tile in which runs are numbered. It is large, as that of a scan is.
constexpr tile_shape run_shape(std::size_t item_bytes) {
  if (item_bytes <= 4) return {256, 32, 4};
  return {512, item_bytes <= 8 ? 16U : item_bytes <= 16 ? 8U : 1U, item_bytes <= 16 ? 2U : 1U};
}

/// The rounds that sort strings a word at a time, before a comparator takes what still ties. Each costs a dozen
/// launches whether or not it has work, and a comparator is slow only on long runs.
constexpr unsigned string_rounds(u64 rows) { return larger(static_cast<unsigned>(std::bit_width(rows)) / 5, 1); }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
