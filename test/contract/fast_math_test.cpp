// Compiled with fast math, under which the compiler may assume away NaNs, infinities, denormals and the sign of zero.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#pragma GCC optimize("fast-math")
#endif

#include <gtest/gtest.h>

#include <cmath>

#include "instances/radix_instance.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// No other file has this tile, so the linker cannot take these kernels from one.
struct fast_math_config : tiny_config {
  static constexpr tile_shape tile{64, 6};
};

TEST(FastMath, ChangesNoOrder) {
  const volatile float not_a_number = NAN;
  if (__builtin_isunordered(not_a_number, 0.0F)) GTEST_SKIP() << "this file was not compiled with -ffast-math";
  sorter_list list;
  radix_instance<fast_math_config, float>::add_all(list, "fast_math_f32");
  for (const sorter& sort : list) {
    for (const std::size_t n : {50U, 300U, 1500U}) {
      EXPECT_TRUE(sorts(sort, {.n = n, .keys = distribution::edges}));
      EXPECT_TRUE(sorts(sort, {.n = n, .keys = distribution::edges, .order = {.descending = true}}));
      EXPECT_TRUE(sorts(sort, {.n = n}));
    }
  }
}

}  // namespace
}  // namespace wavesort::test
