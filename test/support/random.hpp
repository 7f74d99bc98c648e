// Seeded randomness. WAVESORT_SEED sets the seed of the inputs, as it does that of the emulator's schedule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <wavesort/platform/platform.hpp>

namespace wavesort::test {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using i128 = __int128;

/// The environment variable's value, or `otherwise` if it is unset. Throws if it is not a number.
u64 number_from_environment(const char* name, u64 otherwise);

/// WAVESORT_SEED, or 1. The first call prints it.
u64 test_seed();

/// WAVESORT_TEST_SCALE, or 1: a factor on the number of random trials, for a long run.
u64 test_scale();

/// SplitMix64's output function: a bijection that scatters neighbouring numbers.
WAVESORT_HOST_DEVICE constexpr u64 scramble(u64 x) {
  x = (x ^ x >> 30) * 0xbf58'476d'1ce4'e5b9;
  x = (x ^ x >> 27) * 0x94d0'49bb'1331'11eb;
  return x ^ x >> 31;
}

/// Gives the same numbers with every standard library, which the distributions of <random> do not.
class random_source {
 public:
  /// Sources with different `salt` are independent.
  explicit random_source(u64 salt = 0) : state_(scramble(test_seed()) ^ scramble(~salt)) {}

  u64 operator()() { return scramble(state_ += 0x9e37'79b9'7f4a'7c15); }
  u128 wide() {
    const u128 high = (*this)();
    return high << 64 | (*this)();
  }

  /// From 0 to `bound - 1`.
  u64 below(u64 bound) { return (*this)() % bound; }
  bool one_in(u64 odds) { return below(odds) == 0; }

  /// From 0 to `most`, with each order of magnitude about as likely.
  u64 length_up_to(u64 most);

  template <class Range>
  auto pick(const Range& choices) {
    return choices[below(std::size(choices))];
  }

  template <class Range>
  void shuffle(Range& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  u64 state_;
};

}  // namespace wavesort::test
