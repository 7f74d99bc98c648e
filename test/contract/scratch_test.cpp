#include <gtest/gtest.h>

#include "support/instances/radix_instance.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

/// Ascending: every count up to 2,000, then steps of 1% and the neighbours of the powers of two, up to the limit.
const std::vector<i64>& item_counts() {
  static const std::vector<i64> counts = [] {
    constexpr i64 limit = i64{1} << 38;
    std::vector<i64> all;
    for (i64 n = 0; n < limit; n += n < 2000 ? 1 : n / 100) all.push_back(n);
    for (i64 power = 2048; power <= limit; power *= 2) all.insert(all.end(), {power / 2 + 1, power - 1, power});
    std::sort(all.begin(), all.end());
    return all;
  }();
  return counts;
}

struct size_query {
  sort_family family;
  bool double_buffered;
  i64 n;
  i64 segments;
};

std::size_t asked_size(const sorter& sort, const size_query& query) {
  sort_call call;
  call.double_buffered = query.double_buffered;
  call.n = query.n;
  call.segments = query.segments;
  require(sort.run(call));
  return call.scratch_bytes;
}

/// Lays the scratch out as a call with the default Config does. Asking a public function would compile its kernels,
/// which is too slow to do for every pair of sizes.
template <class Key, class Value, bool DoubleBuffers = false>
std::size_t laid_out_size(const size_query& query) {
  if constexpr (!DoubleBuffers) {
    if (query.double_buffered) return laid_out_size<Key, Value, true>(query);
  }
  const detail::in_out<const Key*, Key*, DoubleBuffers> keys{{"keys_in", {}}, {"keys_out", {}}};
  const std::conditional_t<std::is_void_v<Value>, detail::keys_only,
                           detail::in_out<const Value*, Value*, DoubleBuffers>>
      values{};
  if (query.family == sort_family::segmented) {
    const i64* const offsets = nullptr;
    const segments shape{query.n, query.segments, offsets, offsets};
    return detail::scratch_of(detail::radix_sort<default_config>{}, shape.groups, keys, values);
  }
  const detail::whole_array array(query.n);
  return query.family == sort_family::msb
             ? detail::scratch_of(detail::radix_sort<detail::as_msb<default_config>>{}, array, keys, values)
             : detail::scratch_of(detail::radix_sort<default_config>{}, array, keys, values);
}

/// Every form of call that has the default Config, on `n` items.
std::vector<size_query> default_queries(i64 n) {
  std::vector<size_query> queries;
  for (const bool double_buffered : {false, true}) {
    queries.push_back({sort_family::automatic, double_buffered, n, 0});
    queries.push_back({sort_family::msb, double_buffered, n, 0});
    for (const i64 segments : {i64{1}, i64{33}, n / 257, n}) {
      queries.push_back({sort_family::segmented, double_buffered, n, segments});
    }
  }
  return queries;
}

using size_function = std::size_t (*)(const size_query&);

testing::AssertionResult is_within_bound(size_function size_of, std::size_t key_bytes, std::size_t value_bytes) {
  std::vector<std::size_t> before(default_queries(0).size(), 1);
  for (const i64 n : item_counts()) {
    const std::vector<size_query> queries = default_queries(n);
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const size_query& query = queries[i];
      const u64 data = static_cast<u64>(n) * (key_bytes + value_bytes);
      const u64 bound = (query.double_buffered ? 0 : data) + std::max(data * 15 / 100, static_cast<u64>(n)) +
                        16 * static_cast<u64>(query.segments) + (4 << 20);
      const std::size_t size = size_of(query);
      if (size > bound || size < before[i]) {
        return testing::AssertionFailure()
               << n << " keys of " << key_bytes << " bytes with values of " << value_bytes << ", in family "
               << static_cast<int>(query.family) << " and " << query.segments << " segments, take " << size
               << " bytes, outside [" << before[i] << ", " << bound << ']';
      }
      before[i] = size;
    }
  }
  return testing::AssertionSuccess();
}

template <class Key, class... Values>
void expect_within_bound() {
  const std::pair<size_function, std::size_t> forms[] = {{laid_out_size<Key, void>, 0},
                                                         {laid_out_size<Key, Values>, sizeof(Values)}...};
  for (const auto& [size_of, value_bytes] : forms) EXPECT_TRUE(is_within_bound(size_of, sizeof(Key), value_bytes));
}

template <class... Keys>
void expect_within_bound_for_each_key() {
  (expect_within_bound<Keys, u8, u32, payload<5, 1>, u64, payload<9, 1>, payload<10, 2>, payload<11, 1>, u128,
                       payload<32, 16>, payload<300, 4>>(),
   ...);
}

TEST(ScratchSize, IsWithinTheBoundForEveryKeyAndValueSize) {
  expect_within_bound_for_each_key<u8, u16, u32, float, u64, u128>();
}

TEST(ScratchSize, IsWhatTheLayoutGives) {
  const std::pair<const char*, size_function> instances[] = {{"tuned_u32", laid_out_size<u32, void>},
                                                             {"tuned_u64_u32", laid_out_size<u64, u32>}};
  for (const auto& [instance, size_of] : instances) {
    for (const sorter& sort : sorters_of(instance)) {
      for (const i64 n : item_counts()) {
        for (const size_query& query : default_queries(n)) {
          if (query.family != sort.family) continue;
          ASSERT_EQ(asked_size(sort, query), size_of(query)) << sort << " on " << n;
        }
      }
    }
  }
}

TEST(ScratchSize, IsNeverZeroAndNeverFalls) {
  for (const sorter& sort : all_sorters()) {
    for (const bool double_buffered : {false, true}) {
      std::size_t before = 1;
      for (const i64 n : item_counts()) {
        const std::size_t size = asked_size(sort, {sort.family, double_buffered, n, 1000});
        ASSERT_GE(size, before) << sort << " on " << n;
        before = size;
      }
    }
  }
}

// A caller sizes one scratch for its largest call.
TEST(ScratchSize, NeverFallsAsSegmentsAreAdded) {
  for (const sorter& sort : sorters_where([](const sorter& each) { return each.is_segmented(); })) {
    for (const i64 n : {1000, 100'000, 100'000'000}) {
      std::size_t before = 1;
      for (const i64 segments : item_counts()) {
        const std::size_t size = asked_size(sort, {sort.family, false, n, segments});
        ASSERT_GE(size, before) << sort << " on " << n << " items in " << segments;
        before = size;
      }
    }
  }
}

TEST(ScratchSize, DoesNotDependOnThePointers) {
  for (const sorter& sort : sorters_of("tiny_u64_u32")) {
    for (const storage_plan storage : all_storage_plans) {
      const sort_trial trial(sort, {.n = 1000, .storage = storage, .misaligned = true});
      sort_call call = trial.call();
      call.scratch = nullptr;
      call.scratch_bytes = 0;
      require(sort.run(call));
      EXPECT_EQ(call.scratch_bytes, trial.scratch().bytes()) << sort;
      EXPECT_TRUE(call.keys == trial.call().keys) << sort;
      EXPECT_TRUE(trial.is_untouched());
    }
  }
}

// The patterns set each flag of a look-back word.
TEST(Scratch, MayHoldAnything) {
  for (const sorter& sort : sorters_of("tiny_u64_u32")) {
    const sort_case input{.n = 1500, .keys = distribution::heavy_buckets, .order = {.end_bit = 24}};
    sort_trial trial(sort, input);
    for (const unsigned pattern : {0x00U, 0x41U, 0x81U, 0xffU}) {
      trial.load(input);
      trial.scratch().fill(static_cast<std::byte>(pattern));
      EXPECT_TRUE(trial.run()) << "scratch full of " << pattern;
    }
  }
}

TEST(Scratch, MayBeSharedByCallsInARowAtAnyAlignment) {
  const sorter_list family = sorters_of("tiny_u64_u32");
  const device_buffer scratch(std::size_t{1} << 20);
  const owned_stream stream;
  random_source random;
  std::vector<sort_trial> trials;
  for (std::size_t i = 0; i < 12; ++i) {
    const sorter& sort = family[i % family.size()];
    trials.emplace_back(sort, random_case(sort, 2000, random));
  }
  for (sort_trial& trial : trials) {
    sort_call call = trial.call();
    const u64 skew = random.below(256);
    call.scratch = scratch.data() + skew;
    call.scratch_bytes = scratch.bytes() - skew;
    call.stream = stream.get();
    require(trial.enqueue(call));
  }
  stream.wait();
  for (const sort_trial& trial : trials) EXPECT_TRUE(trial.is_sorted());
  EXPECT_TRUE(scratch.guards_intact());
}

}  // namespace
}  // namespace wavesort::test
