// The tuning constants of the distributed sort across MPI ranks.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct mpi_settings {
  /// MPI 3 counts a message's bytes in an `int`.
  u64 longest_message = u64{1} << 30;
  /// When messages are staged through host memory, each direction has `messages_in_flight` pinned buffers of up to this
  /// size.
  u64 longest_staged_message = u64{2} << 20;
  /// Merging more sorted runs than this takes longer than sorting their items again.
  unsigned max_merged_runs = 16;
  bool assumes_device_memory = false;  ///< assume that MPI accepts device pointers, instead of querying it
};

template <class Config>
inline constexpr mpi_settings mpi_settings_of{};

inline constexpr unsigned messages_in_flight = 4;

/// Each round of the search for splitters divides every splitter's window of codes into this many parts. More parts
/// save rounds, until the message with all their counts is bound by bandwidth instead of latency.
constexpr unsigned splitter_search_parts(u64 ranks) { return ranks <= 16 ? 256 : ranks <= 128 ? 64 : 16; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
