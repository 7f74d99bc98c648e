// The numbers of the sort across ranks.
#pragma once

#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct mpi_settings {
  /// MPI 3 counts a message's bytes in an `int`.
  u64 longest_message = u64{1} << 30;
  /// Through host memory, each direction has `messages_in_flight` pinned buffers of up to this size.
  u64 longest_staged_message = u64{2} << 20;
  /// Merging more runs than this takes longer than sorting them.
  unsigned most_merged_runs = 16;
  bool assumes_device_memory = false;  ///< instead of asking MPI
};

template <class Config>
inline constexpr mpi_settings mpi_settings_of{};

inline constexpr unsigned messages_in_flight = 4;

/// A round of the search for splitters cuts each one's window into this many parts. More save rounds, until the counts
/// of all of them make a message that is bound by bandwidth and not by latency.
constexpr unsigned splitter_ways(u64 ranks) { return ranks <= 16 ? 256 : ranks <= 128 ? 64 : 16; }

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
