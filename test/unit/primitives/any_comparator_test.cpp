// `less` and `greater` order every float, and no warp or block sort loses an item whatever its comparator answers.
#include <limits>
#include <numeric>
#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/odd_even_merge_sort.hpp>

#include "support/float_order.hpp"
#include "support/unruly_order.hpp"
#include "unit/primitives/fixture.hpp"

namespace wavesort::test::unruly_sorts {
namespace {

TEST(LessAndGreater, AreStrictWeakOrdersOnEveryFloat) { check_every_float_order(); }

TEST(LessAndGreater, PutNansLastAmongMixedTypes) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  static_assert(less<>{}(1.0F, nan) && greater<>{}(1.0F, nan) && !less<float>{}(-0.0F, 0.0F));
  EXPECT_TRUE(less<>{}(1.0, nan) && greater<>{}(1, nan) && less<>{}(1, 1.5F) && greater<>{}(2.0, 1.5F));
  EXPECT_FALSE(less<>{}(nan, 1.0) || greater<>{}(nan, 1));
}

enum class entry : u8 { whole_pairs, counted_pairs, keys, runs, in_shared_memory };

template <class Sort, unsigned Items, entry Entry>
__global__ void sort_unruly(u32* all_keys, u32* all_values, unruly_order order) {
  __shared__ typename Sort::storage shared;
  const unsigned first = threadIdx.x * Items;
  u32 keys[Items];
  u32 values[Items];
  for (unsigned i = 0; i < Items; ++i) keys[i] = all_keys[first + i];
  for (unsigned i = 0; i < Items; ++i) values[i] = first + i;
  Sort sort(shared);
  if constexpr (Entry == entry::whole_pairs) sort.sort(keys, values, order);
  if constexpr (Entry == entry::counted_pairs) sort.sort(keys, values, Sort::capacity * 7 / 8, order);
  if constexpr (Entry == entry::keys) sort.sort(keys, order);
  if constexpr (Entry == entry::runs) sort.sort_runs(keys, 4 * Items, order);
  if constexpr (Entry == entry::in_shared_memory) {
    __shared__ u32 staged[Sort::capacity];
    for (unsigned i = 0; i < Items; ++i) staged[first + i] = keys[i];
    Sort::sort_shared(staged, Sort::capacity, order);
    for (unsigned i = 0; i < Items; ++i) keys[i] = staged[first + i];
  }
  for (unsigned i = 0; i < Items; ++i) all_keys[first + i] = keys[i];
  for (unsigned i = 0; i < Items; ++i) all_values[first + i] = values[i];
}

void check_rules(void (*kernel)(u32*, u32*, unruly_order), unsigned threads, unsigned items, bool pairs) {
  const std::vector<u32> before = random_words(std::size_t{threads} * items);
  const device_array<unsigned> calls(std::vector<unsigned>{0});
  for (const misrule rule : all_misrules) {
    SCOPED_TRACE(testing::Message() << threads << " x " << items << ", rule " << static_cast<int>(rule));
    const device_array<u32> keys(before);
    const device_array<u32> values(before.size());
    run_blocks(kernel, 1, dim3(threads), keys.data(), values.data(), {rule, calls.data()});
    const std::vector<u32> after = keys.read();
    EXPECT_TRUE(std::is_permutation(before.begin(), before.end(), after.begin()));
    if (pairs) {
      EXPECT_TRUE(is_permutation_of(before, after, values.read()));
    }
  }
}

template <template <class, unsigned, unsigned, class, unsigned, unsigned> class Sort>
void check_block_rules() {
  check_rules(sort_unruly<Sort<u32, 150, 3, u32, 1, 1>, 3, entry::counted_pairs>, 150, 3, true);
  check_rules(sort_unruly<Sort<u32, 256, 2, u32, 1, 1>, 2, entry::whole_pairs>, 256, 2, true);
  check_rules(sort_unruly<Sort<u32, 128, 1, void, 1, 1>, 1, entry::keys>, 128, 1, false);
}

TEST(BlockMergeSort, LosesNoItemWhateverTheComparatorAnswers) { check_block_rules<block_merge_sort>(); }
TEST(BlockOddEvenMergeSort, LosesNoItemWhateverTheComparatorAnswers) { check_block_rules<block_odd_even_merge_sort>(); }

/// In block b, only thread b does not begin where the thread before it ended.
__global__ void look_for_gap(unsigned* finders) {
  __shared__ detail::share_check<150> check;
  const unsigned t = threadIdx.x;
  if (check.finds_gap(t, 256, t != 0, t == blockIdx.x ? t + 1 : t, t + 1)) atomicAdd(&finders[blockIdx.x], 1U);
}

/// The same in a tight sort's storage, whose keys must be there afterwards.
__global__ void look_for_gap_over_keys(unsigned* finders) {
  __shared__ detail::tight_merge_sort_storage<u32, u32, 150, 1> shared;
  const unsigned t = threadIdx.x;
  shared.keys[t] = ~t;
  if (shared.check.finds_gap(t, 256, t != 0, t == blockIdx.x ? t + 1 : t, t + 1)) atomicAdd(&finders[blockIdx.x], 1U);
  if (shared.keys[t] != ~t) atomicAdd(&finders[blockIdx.x], 1000U);
}

// An unruly comparator leaves gaps everywhere, so one between two waves would hide among the others.
TEST(BlockMergeSort, FindsALoneGapAtAnyThread) {
  for (const auto kernel : {look_for_gap, look_for_gap_over_keys}) {
    const device_array<unsigned> finders(std::vector<unsigned>(151));
    run_blocks(kernel, finders.size(), dim3(150), finders.data());
    std::vector<unsigned> expected(finders.size(), 150);
    expected.front() = expected.back() = 0;
    EXPECT_EQ(finders.read(), expected);
  }
}

TEST(BlockBitonicSort, LosesNoItemWhateverTheComparatorAnswers) {
  check_block_rules<block_bitonic_sort>();
  check_rules(sort_unruly<block_bitonic_sort<u32, 70, 3>, 3, entry::in_shared_memory>, 70, 3, false);
}

TEST(WarpBitonicSort, LosesNoItemWhateverTheComparatorAnswers) {
  check_rules(sort_unruly<warp_bitonic_sort<u32, 8, 3, u32>, 3, entry::counted_pairs>, 64, 3, true);
  check_rules(sort_unruly<warp_bitonic_sort<u32, 32, 2>, 2, entry::keys>, 64, 2, false);
  check_rules(sort_unruly<warp_bitonic_sort<u32, 32, 2>, 2, entry::runs>, 64, 2, false);
}

}  // namespace
}  // namespace wavesort::test::unruly_sorts
