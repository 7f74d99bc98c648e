// Runs every kernel in its default shape. Shapes go by the width of an item, so there is one sort for each common
// width. CI also reads the compiler's report on this file, for spills and for kernels that it lacks.
#include <gtest/gtest.h>

#include <numeric>
#include <wavesort/wavesort.hpp>

#include "support/select_trial.hpp"
#include "support/shape_checks.hpp"
#include "support/table_trial.hpp"
#include "support/top_p_trial.hpp"

namespace wavesort::test::kernels {
struct always_sampled : default_config {};
}  // namespace wavesort::test::kernels

template <>
inline constexpr wavesort::detail::table_settings
    wavesort::detail::table_settings_of<wavesort::test::kernels::always_sampled>{0};

namespace wavesort::test::kernels {
namespace {

/// Where each item of `keys` comes from once every group is sorted.
std::vector<std::size_t> sources_of(const key_type& type, const key_vector& keys, const std::vector<group>& groups) {
  std::vector<std::size_t> sources(keys.size());
  std::iota(sources.begin(), sources.end(), 0);
  for (const auto [first, length, step] : groups) {
    key_vector own(length);
    for (std::size_t i = 0; i < length; ++i) own[i] = keys[first + i * step];
    const std::vector<std::size_t> order = stable_order(type, own, {.nans = nan_order::last});
    for (std::size_t i = 0; i < length; ++i) sources[first + i * step] = first + order[i] * step;
  }
  return sources;
}

/// Whether `buffer` holds the items of `before` that `sources` names.
bool holds(const device_buffer& buffer, const byte_vector& before, const std::vector<std::size_t>& sources) {
  const std::size_t bytes = before.size() / sources.size();
  byte_vector expected(before.size());
  for (std::size_t i = 0; i < sources.size() && bytes != 0; ++i) {
    std::memcpy(&expected[i * bytes], &before[sources[i] * bytes], bytes);
  }
  return buffer.read() == expected && buffer.guards_intact();
}

/// `sort(keys, values, n)` sorts the groups in place.
template <class Key, class Value = void, class Sort>
void expect_sorts(distribution kind, const std::vector<group>& groups, Sort sort) {
  const std::size_t n = groups.back().first + (groups.back().length - 1) * groups.back().step + 1;
  SCOPED_TRACE(std::string(name_of(kind)) + ", " + std::to_string(n) + " items");
  constexpr key_type type = key_type_of<Key>();
  random_source random(n);
  const key_vector keys = make_keys(type, kind, n, random);
  const byte_vector packed = pack_keys(type, keys);
  byte_vector values;
  if constexpr (!std::is_void_v<Value>) values = make_values(sizeof(Value), n);
  const device_buffer device_keys(packed.size());
  const device_buffer device_values(values.size());
  device_keys.write(packed.data());
  device_values.write(values.data());
  require(sort(reinterpret_cast<Key*>(device_keys.data()), reinterpret_cast<Value*>(device_values.data()), n));
  require(synchronize());
  const std::vector<std::size_t> sources = sources_of(type, keys, groups);
  EXPECT_TRUE(holds(device_keys, packed, sources));
  EXPECT_TRUE(holds(device_values, values, sources));
}

template <class Config = default_config>
constexpr auto sort_array = []<class Value>(auto* keys, [[maybe_unused]] Value* values, std::size_t n) {
  if constexpr (std::is_void_v<Value>) {
    return sort_keys<Config>(keys, keys, n);
  } else {
    return sort_pairs<Config>(keys, keys, values, values, n);
  }
};

using enum distribution;

/// The short ways, and then a sweep for each kind of key.
template <class Key, class Value>
void expect_sorts_arrays(std::initializer_list<distribution> kinds) {
  for (const std::size_t n : {100U, 5000U, 30'000U}) expect_sorts<Key, Value>(uniform, groups_of({n}), sort_array<>);
  for (const distribution kind : kinds) expect_sorts<Key, Value>(kind, groups_of({150'001}), sort_array<>);
}

struct alignas(16) wide_value {
  u32 words[8];
};

struct never_waiting : default_config {
  static constexpr auto algorithm = radix_algorithm::lsd_multi_level;
};

TEST(EveryKernel, SortsArraysOf2Bytes) { expect_sorts_arrays<u16, void>({uniform, sorted}); }
TEST(EveryKernel, SortsArraysOf4Bytes) { expect_sorts_arrays<u32, void>({uniform, few_values, padded_ids, reversed}); }
TEST(EveryKernel, SortsArraysOf8Bytes) { expect_sorts_arrays<float, u32>({measured, relu, edges, sorted_tail}); }
TEST(EveryKernel, SortsArraysOf12Bytes) { expect_sorts_arrays<u64, u32>({uniform, heavy_buckets, user_days, zipf}); }
TEST(EveryKernel, SortsWideValues) { expect_sorts_arrays<u32, wide_value>({timestamps}); }

TEST(EveryKernel, SortsWithoutWaiting) {
  expect_sorts<u64, u32>(uniform, groups_of({20'001}), sort_array<never_waiting>);
  expect_sorts<u64, u32>(shared_prefix, groups_of({20'001}), [](u64* keys, u32* values, std::size_t n) {
    return sort_pairs<never_waiting>(keys, keys, values, values, n, {.end_bit = 24});
  });
}

TEST(EveryKernel, SortsSegments) {
  std::vector<std::size_t> lengths;
  for (std::size_t length = 0; length < 60'000; length += 1 + length / 3) lengths.push_back(length);
  std::vector<int> offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  const device_array<int> bounds(offsets);
  for (const distribution kind : {measured, masked_logits, few_values}) {
    expect_sorts<float, u32>(kind, groups_of(lengths), [&](float* keys, u32* values, std::size_t n) {
      return sort_pairs(keys, keys, values, values, segments{n, lengths.size(), bounds.data(), bounds.data() + 1});
    });
  }
}

TEST(EveryKernel, ReportsABadSegment) {
  const device_array<int> bounds(std::vector{0, 3, 7});
  const device_array<float> keys(6);
  const device_array<u32> values(6);
  const std::string fault = fault_of([&](hipStream_t stream) {
    return sort_pairs(keys.data(), keys.data(), values.data(), values.data(),
                      segments{6, 2, bounds.data(), bounds.data() + 1}, {.stream = stream});
  });
  EXPECT_EQ(fault, "segment 1 ends at 7, past n = 6");
}

TEST(EveryKernel, AllocatesInAGraphOnlyWhereThatIsSafe) {
  const device_array<u32> keys(100'000);
  hipError_t error = hipSuccess;
  const captured_graph graph([&](hipStream_t stream) {
    error = sort_keys(keys.data(), keys.data(), keys.size(), {.stream = stream});
    return hipSuccess;
  });
  EXPECT_EQ(error, graphs_can_allocate() ? hipSuccess : hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(graph.operations() != 0, graphs_can_allocate());
}

TEST(EveryKernel, SortsPaddedRows) {
  for (const std::size_t length : {20U, 200U, 700U, 3000U, 20'000U}) {
    expect_sorts<float, u32>(measured, groups_of({length, length, length}, 5),
                             [&](float* keys, u32* values, std::size_t) {
                               return sort_pairs(keys, keys, values, values, rows{3, length, length + 5});
                             });
  }
}

TEST(EveryKernel, SortsAlongAnAxis) {
  constexpr std::size_t length = 300;
  constexpr std::size_t inner = 7;
  std::vector<group> lines(2 * inner);
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = {i / inner * length * inner + i % inner, length, inner};
  expect_sorts<float, u32>(measured, lines, [&](float* keys, u32* values, std::size_t) {
    return sort_pairs(keys, keys, values, values, axis{2, length, inner});
  });
}

// Few segments go by their numbers, and many are classified. The longest is cut.
TEST(EveryKernel, Selects) {
  random_source random;
  const some_segments few(groups_of({7, 200, 900, 5000, 270'000}));
  std::vector<std::size_t> lengths(300, 9);
  lengths.insert(lengths.end(), {0, 200, 900, 5000, 20'000});
  const some_segments many(groups_of(lengths));
  const key_vector keys = make_keys(key_type_of<float>(), masked_logits, few.in_size, random);
  for (const selection::request& asked :
       std::vector<selection::request>{{.k = 50}, {.k = 700, .sorted = false}, {.k = 4100}, {.fraction = 0.5}}) {
    EXPECT_TRUE(selection::select_trial<float>(keys, few.in, asked).selects<default_config>(few.shape()));
    if (asked.k < 100) {
      EXPECT_TRUE(selection::select_trial<float>(keys, many.in, asked).selects<default_config>(many.shape()));
    }
    for (const std::size_t length : {30U, 20'000U}) {
      EXPECT_TRUE(selection::select_trial<float>(keys, rows_of(2, length, length + 1), asked)
                      .selects<default_config>(rows{2, length, length + 1}));
    }
  }
  for (const distribution kind : {measured, two_values}) {
    EXPECT_TRUE(selection::select_trial<float>(make_keys(key_type_of<float>(), kind, 1500, random),
                                               rows_of(5, 300, 300), {.k = 8})
                    .selects<default_config>(rows{5, 300}));
  }
}

TEST(EveryKernel, SelectsAlongAnAxis) {
  random_source random;
  const key_vector keys = make_keys(key_type_of<float>(), measured, 2100, random);
  for (const std::size_t k : {40U, 701U}) {
    EXPECT_TRUE(selection::select_trial<float>(keys, {{0, 700, 3}, {1, 700, 3}, {2, 700, 3}}, {.k = k}, 3)
                    .selects<default_config>(axis{1, 700, 3}));
  }
  EXPECT_TRUE(selection::select_trial<float>(keys, {{0, 50, 3}, {1, 50, 3}, {2, 50, 3}}, {.k = 4}, 3)
                  .selects<default_config>(axis{1, 50, 3}));
}

TEST(EveryKernel, FindsNuclei) {
  random_source random;
  for (const std::size_t length : {0U, 100U, 3000U, 30'000U, 270'000U}) {
    const selection::top_p_trial<bfloat16> data(make_keys(key_type_of<bfloat16>(), relu, length, random), {{0, length}},
                                                {0.9F});
    EXPECT_TRUE(data.selects<default_config>(rows{1, length}));
  }
}

TEST(EveryKernel, SelectsInSegmentsThatOverlap) {
  random_source random;
  for (const auto& windows : {rows_of(260, 257, 1), rows_of(2, 30'000, 1)}) {
    const some_segments listed(windows);
    const key_vector keys = make_keys(key_type_of<float>(), measured, listed.in_size, random);
    for (const selection::request& asked : std::vector<selection::request>{{.k = 50}, {.fraction = 0.5}}) {
      EXPECT_TRUE(selection::select_trial<float>(keys, windows, asked).selects<default_config>(listed.shape()));
    }
  }
}

// Over 5 MB each, so that their ordinary sort does not fit the bound on scratch.
TEST(EveryKernel, SortsInLittleMemory) {
  expect_sorts<float, u32>(relu, groups_of({700'001}), [](float* keys, u32* values, std::size_t n) {
    return low_memory_sort_pairs(keys, values, n);
  });
  expect_sorts<u32, wide_value>(zipf, groups_of({150'001}), [](u32* keys, wide_value* values, std::size_t n) {
    return low_memory_sort_pairs(keys, values, n);
  });
}

TEST(EveryKernel, SortsBatches) {
  const std::vector<group> buffers = groups_of({1, 300, 4096, 9001});
  const device_array<int> lengths(std::vector{1, 300, 4096, 9001});
  const auto pointers_into = [&]<class T>(T* items) {
    std::vector<T*> pointers(buffers.size());
    for (std::size_t i = 0; i < buffers.size(); ++i) pointers[i] = items + buffers[i].first;
    return device_array<T*>(pointers);
  };
  expect_sorts<u64, u32>(zipf, buffers, [&](u64* keys, u32* values, std::size_t) {
    const auto key_pointers = pointers_into(keys);
    const auto value_pointers = pointers_into(values);
    require(batched_sort_pairs(key_pointers.data(), value_pointers.data(), lengths.data(), 4));
    return synchronize();
  });
  expect_sorts<float>(measured, buffers, [&](float* keys, void*, std::size_t) {
    const auto key_pointers = pointers_into(keys);
    require(batched_sort_keys(key_pointers.data(), lengths.data(), 4));
    return synchronize();
  });
}

TEST(EveryKernel, SortsByMerging) {
  const auto keys_alone = [](auto* keys, void*, std::size_t n) {
    submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
      return merge_sort(scratch, bytes, keys, keys, n, {}, stream);
    });
    return hipSuccess;
  };
  for (const std::size_t length : {1000U, 40'001U}) {
    expect_sorts<u32>(uniform, groups_of({length}), keys_alone);
    expect_sorts<float>(measured, groups_of({length}), keys_alone);
    expect_sorts<float>(edges, groups_of({length}), keys_alone);
    expect_sorts<double, u32>(edges, groups_of({length}), [](double* keys, u32* values, std::size_t n) {
      submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
        return merge_sort(scratch, bytes, keys, keys, values, values, n, {}, stream);
      });
      return hipSuccess;
    });
  }
}

TEST(EveryKernel, Merges) {
  constexpr std::size_t half_length = 20'001;
  random_source random;
  std::vector<u32> runs = make_keys<u32>(zipf, 2 * half_length, random);
  std::sort(runs.begin(), runs.begin() + half_length);
  std::sort(runs.begin() + half_length, runs.end());
  const device_array<u32> in(runs);
  const device_array<u32> out(runs.size());
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge(scratch, bytes, in.data(), in.data() + half_length, out.data(), half_length, half_length, {}, stream);
  });
  std::sort(runs.begin(), runs.end());
  EXPECT_TRUE(out.read() == runs);
}

/// The sums are small integers, which a float holds exactly.
template <class T>
void expect_scans() {
  random_source random;
  std::vector<T> items(100'001);
  for (T& item : items) item = static_cast<T>(random.below(100));
  const device_array<T> array(items);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, array.data(), array.data(), items.size(), {}, stream);
  });
  std::partial_sum(items.begin(), items.end(), items.begin());
  EXPECT_TRUE(array.read() == items);
}

TEST(EveryKernel, ScansInOnePass) { expect_scans<u32>(); }
TEST(EveryKernel, ScansInLevels) { expect_scans<float>(); }

// `./run sanitizers` runs these too.
class EveryKernelByShape : public testing::Test {
 protected:
  random_source random;
  some_segments listed{groups_of({0, 1, 5, 9, 70, 256, 257, 600, 1100, 2100, 9000, 17'000}, 1)};
};

TEST_F(EveryKernelByShape, SortsByAComparator) { expect_sorts_by<sorted_by::pairs, u32>(listed, random); }
TEST_F(EveryKernelByShape, ScansAndReduces) { test::expect_scans<1>(listed, random); }
TEST_F(EveryKernelByShape, GathersAndScatters) { expect_moves(listed, random); }

TEST_F(EveryKernelByShape, ReducesSegmentsThatOverlap) {
  std::vector<group> windows = rows_of(300, 600, 1);
  windows.push_back({0, 33'000});
  expect_reduces<1>(some_segments(windows), random);
  expect_reduces<1>(some_segments(rows_of(3, 40'000, 1)), random);
}

TEST_F(EveryKernelByShape, Searches) {
  expect_finds_bounds<float>(listed, random);
  expect_finds_bounds<float>(some_segments(groups_of({0, 7, 5000})), random, 1024);
  expect_finds_runs<float>(some_array(25'000), random);
}

TEST_F(EveryKernelByShape, GroupsColumns) {
  constexpr std::size_t n = 5000;
  std::vector<std::string> strings(n);
  for (std::string& each : strings) each = std::string(random.below(60), 'a') + 'b';
  table_trial table(n, random);
  table.add_strings<int>(strings);
  table.add_numbers<std::int16_t>();
  table.add_numbers<double>();
  table.expect_groups<default_config>(some_array(n));
}

TEST_F(EveryKernelByShape, SortsOneColumn) {
  const some_array array(3000);
  table_trial table(array.in_size, random);
  table.add_numbers<std::int16_t>();
  table.expect_groups<default_config>(array);
  table.add_numbers<float>();
  table.expect_groups<default_config>(array);
}

TEST_F(EveryKernelByShape, FollowsLongStrings) {
  std::vector<std::string> strings(20, std::string(6000, 'm'));
  for (std::string& each : strings) each[random.below(each.size())] = random.one_in(2) ? 'a' : 'z';
  table_trial table(strings.size(), random);
  table.add_strings<int>(strings);
  table.expect_groups<default_config>(some_array(strings.size()));
}

TEST_F(EveryKernelByShape, TakesTheTopRowsOfColumns) {
  const some_array array(5000);
  table_trial table(array.in_size, random);
  table.add_numbers_of<std::int16_t>(50, true);
  table.add_numbers_of<double>(1000, true);
  table.expect_top_rows<always_sampled>(array, 10);
}

TEST_F(EveryKernelByShape, WalksAnAxis) {
  test::expect_scans<1>(some_axis(2, 3, 70), random);
  test::expect_scans<1>(some_axis(2, 700, 3), random);
  test::expect_scans<1>(some_axis(1, 100, 70), random);
  expect_moves(some_axis(2, 50, 7), random);
  expect_group_ids(listed, random);
}

}  // namespace
}  // namespace wavesort::test::kernels
