// The *terms* of a call: the types, order and counts that the ranks exchange and check before any item moves.
#pragma once

#include <wavesort/call/checks.hpp>
#include <wavesort/core/key_traits.hpp>
#include <wavesort/distributed/team.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Identifies a type, with the same number in every build. It distinguishes built-in types that order differently, and
/// other types only by their size.
template <class T>
constexpr u64 type_tag() {
  constexpr u64 kind = std::same_as<T, no_value>                      ? 0
                       : float_key<T>                                 ? 1
                       : std::same_as<T, bool>                        ? 5
                       : !integer_key<T>                              ? 2
                       : std::is_signed_v<T> || std::same_as<T, i128> ? 3
                                                                      : 4;
  return (infinity_bits<T> ^ sizeof(T) << 20) + (kind << 16);
}

struct rank_terms {
  static constexpr std::array shared_names{"the key type", "the value type", "descending",
                                           "begin_bit",    "end_bit",        "nans"};

  std::array<u64, shared_names.size()> shared;  ///< must be the same on every rank
  u64 in;
  u64 out;
  u64 longest_message;
};

/// Checks that the ranks agree, and that the total input and output lengths match. Every rank gets the same result.
[[nodiscard]] inline hipError_t check_terms(const std::vector<rank_terms>& all) {
  u64 in = 0;
  u64 out = 0;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    for (std::size_t i = 0; i < rank_terms::shared_names.size(); ++i) {
      if (all[rank].shared[i] != all[0].shared[i])
        return fail(hipErrorInvalidValue, "rank %zu: %s is not the same as on rank 0", rank,
                    rank_terms::shared_names[i]);
    }
    in += all[rank].in;
    out += all[rank].out;
  }
  if (in == out) return hipSuccess;
  std::size_t rank = 0;
  while (all[rank].in == all[rank].out) ++rank;
  return fail(hipErrorInvalidValue,
              "rank %zu is the first whose counts differ, and the totals do too: %" PRIu64 " items go in and %" PRIu64
              " come out",
              rank, in, out);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
