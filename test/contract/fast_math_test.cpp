// Compiled with fast math, under which the compiler may assume away NaNs, infinities, denormals and the sign of zero.
// It must not use the table of sorters: those were compiled without, and would bring their own copies of these kernels.
#include <gtest/gtest.h>

#include "support/float_order.hpp"
#include "support/instances/radix_instance.hpp"
#include "support/sampled_places.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

TEST(FastMath, ChangesNoOrder) {
#if !defined(__FAST_MATH__)
  ADD_FAILURE() << "this file was not compiled with -ffast-math";
#endif
  sorter_list list;
  radix_instance<tiny_config, float>::add_all(list, "fast_math_f32");
  for (const sorter& sort : list) {
    for (const std::size_t n : {50U, 300U, 1500U}) {
      EXPECT_TRUE(sorts(sort, {.n = n, .keys = distribution::edges}));
      EXPECT_TRUE(sorts(sort, {.n = n, .keys = distribution::edges, .order = {.descending = true}}));
      EXPECT_TRUE(sorts(sort, {.n = n}));
    }
  }
}

TEST(FastMath, ChangesNeitherLessNorGreater) { check_every_float_order(); }

// A map by value is the one place where keys meet floating-point arithmetic.
TEST(FastMath, SweepsOneOrTwoDigitsByValue) {
  sorter_list list;
  radix_instance<tiny_config, float>::add<sort_family::msb>(list, "fast_math_f32");
  for (const auto& [n, swept] : {std::pair{2000U, "1 of 4 digits"}, std::pair{500'000U, "2 of 4 digits"}}) {
    for (const bool descending : {false, true}) {
      sort_trial trial(list.front(),
                       {.n = n, .given_keys = floats_with_unsampled_extremes(n), .order = {.descending = descending}});
      const std::string report = trial.debug_report();
      EXPECT_PRED_FORMAT2(testing::IsSubstring, swept, report);
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "by value", report);
      EXPECT_TRUE(trial.is_sorted());
    }
  }
}

}  // namespace
}  // namespace wavesort::test
