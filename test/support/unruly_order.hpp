// Comparators that are no order at all, and the check that a sort by one has lost nothing.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <vector>
#include <wavesort/core/utility.hpp>

namespace wavesort::test {

enum class misrule : std::uint8_t { plain_floats, or_equal, always, never, cyclic, hashed, fickle, rarely_fickle };

inline constexpr std::array all_misrules{misrule::plain_floats, misrule::or_equal,     misrule::always,
                                         misrule::never,        misrule::cyclic,       misrule::hashed,
                                         misrule::fickle,       misrule::rarely_fickle};

/// The rule is data, so that all the rules share one kernel.
struct unruly_order {
  misrule rule;
  unsigned* calls;  ///< in device memory; the fickle rules answer by it

  __device__ static unsigned hash(unsigned word) {
    word = (word ^ word >> 15) * 0x9e37'79b1U;
    return (word ^ word >> 13) * 0x9e37'79b1U >> 8;
  }

  __device__ bool operator()(unsigned a, unsigned b) const {
    switch (rule) {
      case misrule::plain_floats:  // about one key in a hundred is a NaN
        return detail::copy_bits<float>(a % 101 == 0 ? ~0U : a / 4) <
               detail::copy_bits<float>(b % 101 == 0 ? ~0U : b / 4);
      case misrule::or_equal:
        return a % 64 <= b % 64;
      case misrule::cyclic:
        return (a % 3 + 1) % 3 == b % 3;
      case misrule::hashed:
        return hash(hash(a) + b) % 2 == 0;
      case misrule::fickle:
        return hash(atomicAdd(calls, 1U)) % 2 == 0;
      case misrule::rarely_fickle:
        return (a < b) != (hash(atomicAdd(calls, 1U)) % 512 == 0);
      default:
        return rule == misrule::always;
    }
  }

  /// A member of this name must not make the library take a short cut.
  static constexpr bool never_ties = true;
};

/// Whether `sources` has each position once, and each of `keys` is the one that `before` had at its source.
inline testing::AssertionResult is_permutation_of(const std::vector<unsigned>& before,
                                                  const std::vector<unsigned>& keys,
                                                  const std::vector<unsigned>& sources) {
  std::vector<bool> seen(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (sources[i] >= before.size() || seen[sources[i]] || keys[i] != before[sources[i]]) {
      return testing::AssertionFailure() << "item " << i << " of " << before.size() << " is " << keys[i] << ", from "
                                         << sources[i];
    }
    seen[sources[i]] = true;
  }
  return testing::AssertionSuccess();
}

}  // namespace wavesort::test
