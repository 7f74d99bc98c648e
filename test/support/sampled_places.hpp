// Where the sorts with tiny tiles sample their keys, so that a test can mislead them.
#pragma once

#include <vector>
#include <wavesort/radix/plan/key_sample.hpp>

#include "support/keys.hpp"

namespace wavesort::test {

/// A block of 64 threads holds this many samples. It takes them all from an array, and from a range of over 1,536
/// items.
inline constexpr unsigned tiny_sample_bits = 8;

inline std::vector<std::size_t> sampled_places(std::size_t n) {
  std::vector<std::size_t> places(1U << tiny_sample_bits);
  for (unsigned i = 0; i < places.size(); ++i) places[i] = detail::sampled_position(i, tiny_sample_bits, n);
  return places;
}

/// A bell of floats with a few NaNs, infinities and other extremes, none of which is sampled.
inline key_vector floats_with_unsampled_extremes(std::size_t n) {
  random_source random;
  key_vector keys = make_keys(key_type_of<float>(), distribution::measured, n, random);
  const auto is_ordinary = [](u128 key) {
    const auto exponent = static_cast<int>(key >> 23 & 0xff) - 127;
    return exponent > -20 && exponent < 20;
  };
  for (const std::size_t place : sampled_places(n)) {
    while (!is_ordinary(keys[place])) keys[place] = random.pick(keys);
  }
  return keys;
}

}  // namespace wavesort::test
