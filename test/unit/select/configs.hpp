// Configs whose limits are within the emulator's reach, and random cases on both sides of them.
#pragma once

#include <wavesort/device/select.hpp>

#include "support/keys.hpp"
#include "support/machine.hpp"
#include "support/shapes.hpp"
#include "support/sizes.hpp"

namespace wavesort::test::selection {

/// A block reads 512 keys at a time, lists 256, and sorts a head of up to 128. A group may be chunked past 1,024 keys
/// for such a head, and past 2,048 otherwise. Over 128 segments are classified. The radix sort holds 384 on chip.
struct tiny : default_config {
  static constexpr tile_shape tile{128, 5};
  static constexpr tile_shape on_chip{128, 3};
  static constexpr unsigned small_segment = 64;
};

/// 32 bits are trusted to count 1,501 items, as they otherwise are 2^31. Its blocks have one or two waves, which halves
/// the limits of `tiny`.
struct short_pieces : tiny {
  static constexpr tile_shape tile{64, 5};
  static constexpr detail::plan_settings settings() { return {.small_segment = small_segment, .reach = 3001}; }
};

}  // namespace wavesort::test::selection

template <>
inline constexpr wavesort::detail::plan_settings
    wavesort::detail::settings_of<wavesort::test::selection::short_pieces> =
        wavesort::test::selection::short_pieces::settings();

namespace wavesort::test::selection {

template <class Key>
key_vector keys_of(distribution kind, std::size_t n, random_source& random) {
  return make_keys(key_type_of<Key>(), kind, n, random);
}

/// As often on either side of a limit as anywhere else.
inline std::size_t near_a_limit(std::initializer_list<std::size_t> limits, std::size_t most, random_source& random) {
  return random.one_in(2) ? random.length_up_to(most) : limits.begin()[random.below(limits.size())] + random.below(2);
}

inline std::size_t random_length(random_source& random) {
  return near_a_limit({64, 256, 384, 512, 1024, 2048, 3900}, 6000, random);
}

/// Either a few of any length, or enough to be classified, most of which are small.
inline std::vector<group> random_segments(random_source& random) {
  std::vector<group> groups(random.one_in(4) ? 128 + random.below(200) : 1 + random.below(8));
  std::size_t n = 0;
  for (group& each : groups) {
    each = {n + random.below(3),
            groups.size() > 8 && !random.one_in(60) ? random.length_up_to(66) : random_length(random)};
    n = each.first + each.length;
  }
  random.shuffle(groups);
  return groups;
}

inline submission either_way(random_source& random) {
  return random.one_in(5) ? submission::captured : submission::direct;
}
inline u64 trials(u64 on_a_cpu) { return (on_cpu ? on_a_cpu : 10 * on_a_cpu) * test_scale(); }

}  // namespace wavesort::test::selection
