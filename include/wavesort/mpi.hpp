// Stable radix sorts across the ranks of an MPI communicator. Link `wavesort::mpi` for them.
//
// The outputs, read in rank order, are the stable sort of the inputs read in rank order. A call is collective, waits
// for the device, and cannot be captured in a graph. If it fails on one rank, it returns that rank's error on all of
// them.
#pragma once

#include <wavesort/distributed/call.hpp>

namespace wavesort::inline WAVESORT_RELEASE::mpi {

/// The lengths of this rank's input and output. A single integer sets both. Summed over all the ranks, the two lengths
/// must be equal.
struct counts {
  counts(detail::any_count in, detail::any_count out) : groups{in.value, out.value} {}
  template <detail::count_type Count>
  counts(Count n) : counts(n, n) {}

  detail::rank_counts groups;
};

/// Sorts the keys of all the ranks as one array. Every rank passes the same key type and the same order.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t sort_keys(MPI_Comm communicator, KeysIn keys_in, KeysOut keys_out, counts n,
                                          const How& how = {}) {
  detail::sort_report unread;
  return detail::sort_across<Config>(communicator, detail::options_from<options>(how), n.groups,
                                     detail::keys_of(keys_in, keys_out), detail::keys_only{}, unread);
}

/// Like `sort_keys`, and moves each value with its key.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t sort_pairs(MPI_Comm communicator, KeysIn keys_in, KeysOut keys_out, ValuesIn values_in,
                                           ValuesOut values_out, counts n, const How& how = {}) {
  detail::sort_report unread;
  return detail::sort_across<Config>(communicator, detail::options_from<options>(how), n.groups,
                                     detail::keys_of(keys_in, keys_out), detail::values_of(values_in, values_out),
                                     unread);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::mpi
