#include "support/random.hpp"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace wavesort::test {

u64 number_from_environment(const char* name, u64 otherwise) {
  const char* const text = std::getenv(name);
  if (text == nullptr || *text == '\0') return otherwise;
  char* end = nullptr;
  const u64 number = std::strtoull(text, &end, 0);
  if (*end != '\0') throw std::invalid_argument(std::string(name) + " must be a number, but is " + text);
  return number;
}

u64 test_seed() {
  static const u64 seed = [] {
    const u64 chosen = number_from_environment("WAVESORT_SEED", 1);
    std::printf("Random inputs come from WAVESORT_SEED=%" PRIu64 "\n", chosen);
    return chosen;
  }();
  return seed;
}

u64 test_scale() { return std::max<u64>(number_from_environment("WAVESORT_TEST_SCALE", 1), 1); }

u64 random_source::length_up_to(u64 most) {
  const u64 top = most >> below(static_cast<u64>(std::bit_width(most | 1)));
  return top - below(top / 2 + 2) % (top + 1);
}

}  // namespace wavesort::test
