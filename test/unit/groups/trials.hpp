// Runs a check on random shapes of some kinds.
#pragma once

#include <gmock/gmock.h>

#include "support/shape_checks.hpp"
#include "support/sizes.hpp"

namespace wavesort::test {

/// Groups have up to `longest` items on a CPU. A GPU gets more trials, and some groups that are far longer.
template <class... Shapes, class Check>
void for_shapes(u64 trials, std::size_t longest, Check check) {
  random_source random;
  for (u64 trial = 0; trial < (on_cpu ? 1 : 4) * trials * test_scale() && !testing::Test::HasFailure(); ++trial) {
    (check(Shapes(on_cpu || trial % 8 != 0 ? longest : 30 * longest, random), random), ...);
  }
}

}  // namespace wavesort::test
