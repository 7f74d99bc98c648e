// `merge_sort` and `merge`, against std::stable_sort and std::merge.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <wavesort/device/merge.hpp>

#include "support/keys.hpp"
#include "support/sizes.hpp"

namespace wavesort::test::merges {
namespace {

/// Small enough that a few thousand items take many passes, and a block's batch many tiles.
struct tiny : default_config {
  static constexpr tile_shape tile{64, 2, 1};
};

/// Has no default constructor, and a size that is no power of two. Only `high` takes part in the order.
struct record {
  u32 low;
  u32 high;
  u32 inverse;

  __host__ __device__ explicit record(u32 key) : low(key % 8), high(key / 8), inverse(~key) {}
};

struct by_high_part {
  __host__ __device__ bool operator()(const record& a, const record& b) const { return a.high > b.high; }
};

/// Carries state, and ties keys that differ.
struct by_quotient {
  u32 divisor;

  __host__ __device__ bool operator()(u32 a, u32 b) const { return a / divisor < b / divisor; }
};

struct alignas(32) parcel {
  u32 words[72];

  explicit parcel(u32 seed) { std::iota(std::begin(words), std::end(words), seed * 100); }
};

/// An iterator over memory that runs backwards from `last`.
template <class T>
struct backwards {
  T* last;

  __host__ __device__ T& operator[](std::ptrdiff_t i) const { return last[-i]; }
};

/// An iterator whose items exist nowhere: `first`, `first + step`, ...
struct counting {
  u64 first;
  u64 step;

  __host__ __device__ u64 operator[](std::ptrdiff_t i) const { return first + static_cast<u64>(i) * step; }
};

/// An output that cannot be read. It counts the items that are not their position, and of the rest, those at a multiple
/// of 1,024.
struct position_checker {
  unsigned* tallies;

  struct slot {
    unsigned* tallies;
    u64 position;

    __device__ slot& operator=(u64 item) {
      if (item != position || position % 1024 == 0) atomicAdd(&tallies[item != position ? 0 : 1], 1U);
      return *this;
    }
  };
  __host__ __device__ slot operator[](std::ptrdiff_t i) const { return {tallies, static_cast<u64>(i)}; }
};

template <class T>
std::vector<T> converted(const std::vector<u32>& words) {
  return std::vector<T>(words.begin(), words.end());
}

std::vector<u32> positions(std::size_t n) {
  std::vector<u32> all(n);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

std::vector<u32> words_of(distribution kind, std::size_t n) {
  random_source random(n);
  return make_keys<u32>(kind, n, random);
}

/// The order that a stable sort gives `keys`, or a merge if they are two sorted runs.
template <class Key, class Less>
std::vector<u32> sorted_order(const std::vector<Key>& keys, Less less) {
  std::vector<u32> order = positions(keys.size());
  std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return less(keys[a], keys[b]); });
  return order;
}

template <class T>
testing::AssertionResult holds(const device_array<T>& array, const std::vector<T>& items,
                               const std::vector<u32>& order) {
  if (!array.guards_intact()) return testing::AssertionFailure() << "a guard was overwritten";
  const byte_vector bytes = array.buffer().read();
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (std::memcmp(&bytes[i * sizeof(T)], &items[order[i]], sizeof(T)) != 0) {
      return testing::AssertionFailure() << "item " << i << " of " << order.size() << " is not input " << order[i];
    }
  }
  return testing::AssertionSuccess();
}

/// The keys and the values of one call, at their elements' alignment and no more.
template <class Key, class Value>
struct arrays {
  std::vector<Key> keys;
  std::vector<Value> values = converted<Value>(positions(keys.size()));
  device_array<Key> keys_in{keys, 1};
  device_array<Value> values_in{values, 3};
  device_array<Key> keys_out{keys.size(), 3};
  device_array<Value> values_out{keys.size(), 1};

  /// `in_place` says where the result should be. If it is apart, the inputs should be as they were.
  void expect(const std::vector<u32>& order, bool in_place = false) const {
    EXPECT_TRUE(holds(keys_in, keys, in_place ? order : positions(keys.size())));
    EXPECT_TRUE(holds(values_in, values, in_place ? order : positions(keys.size())));
    if (in_place) return;
    EXPECT_TRUE(holds(keys_out, keys, order));
    EXPECT_TRUE(holds(values_out, values, order));
  }
};

submission either_submission(std::size_t n) { return n % 2 == 0 ? submission::direct : submission::captured; }

template <class Config, class Key, class Value, class Less>
void check_sort(distribution kind, std::size_t n, Less less, bool in_place) {
  SCOPED_TRACE(std::string(name_of(kind)) + (in_place ? ", in place" : ""));
  const arrays<Key, Value> data{converted<Key>(words_of(kind, n))};
  submit_with_scratch(either_submission(n), [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort<Config>(scratch, bytes, data.keys_in.data(), (in_place ? data.keys_in : data.keys_out).data(),
                              data.values_in.data(), (in_place ? data.values_in : data.values_out).data(), n, less,
                              stream);
  });
  data.expect(sorted_order(data.keys, less), in_place);
}

/// The input's first `n_a` items are one run, and the rest are the other.
template <class Config, class Key, class Value, class Less>
void check_merge(distribution kind, std::size_t n_a, std::size_t n_b, Less less) {
  SCOPED_TRACE(std::string(name_of(kind)) + ", " + std::to_string(n_a) + " and " + std::to_string(n_b));
  const std::vector<Key> unsorted = converted<Key>(words_of(kind, n_a + n_b));
  const std::vector<u32> order = sorted_order(unsorted, less);
  std::vector<Key> runs;
  for (const bool first : {true, false}) {
    for (const u32 i : order) {
      if ((i < n_a) == first) runs.push_back(unsorted[i]);
    }
  }
  const arrays<Key, Value> data{runs};
  submit_with_scratch(either_submission(n_a), [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge<Config>(scratch, bytes, data.keys_in.data(), data.keys_in.data() + n_a, data.keys_out.data(),
                         data.values_in.data(), data.values_in.data() + n_a, data.values_out.data(), n_a, n_b, less,
                         stream);
  });
  data.expect(sorted_order(runs, less));
}

constexpr std::size_t large = on_cpu ? 40'001 : 5'000'001;

TEST(MergeSort, IsStableRoundEveryTileAndRunBoundary) {
  for (const std::size_t n : {0U, 1U, 2U, 127U, 128U, 129U, 256U, 257U, 384U, 511U, 513U, 1025U, 3000U}) {
    for (const bool in_place : {false, true})
      check_sort<tiny, record, u32>(distribution::shared_prefix, n, by_high_part{}, in_place);
  }
}

TEST(MergeSort, IsStableOnEveryDistribution) {
  for (const distribution kind : all_distributions) check_sort<tiny, record, u32>(kind, 1500, by_high_part{}, false);
}

TEST(MergeSort, SortsPairsInItsTunedShape) {
  for (const std::size_t n : {std::size_t{100}, std::size_t{20'000}, large}) {
    check_sort<default_config, u32, u32>(distribution::uniform, n, by_quotient{1 << 20}, n == large);
  }
}

TEST(MergeSort, ReplaysAGraphOnNewKeys) {
  const device_array<u32> in(large);
  const device_array<u32> out(large);
  std::size_t bytes = 0;
  require(merge_sort(nullptr, bytes, in.data(), out.data(), large));
  const device_buffer scratch(bytes);
  captured_graph graph(
      [&](hipStream_t stream) { return merge_sort(scratch.data(), bytes, in.data(), out.data(), large, {}, stream); });
  for (const distribution kind : {distribution::uniform, distribution::reversed}) {
    const std::vector<u32> keys = words_of(kind, large);
    in.buffer().write(keys.data());
    graph.replay();
    EXPECT_TRUE(holds(out, keys, sorted_order(keys, by_quotient{1})));
  }
}

TEST(MergeSort, MovesLargeValuesInPlaceThroughIterators) {
  for (const std::size_t n : {100U, 200U, 700U}) {
    const arrays<u32, parcel> data{words_of(distribution::few_values, n)};
    const backwards<u32> keys{data.keys_in.data() + n - 1};
    const backwards<parcel> values{data.values_in.data() + n - 1};
    submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
      return merge_sort<tiny>(scratch, bytes, keys, keys, values, values, n, greater<>{}, stream);
    });
    // A stable descending sort, seen from the other end, is a stable ascending one.
    data.expect(sorted_order(data.keys, by_quotient{1}), true);
  }
}

TEST(MergeSort, ScratchIsOneCopyAndNeverFalls) {
  std::size_t last = 1;
  for (u64 n = 0; n < u64{1} << 37; n = n * 3 / 2 + 1) {
    u32* const none = nullptr;
    std::size_t bytes = 0;
    require(merge_sort(nullptr, bytes, none, none, none, none, n, by_quotient{1}));
    EXPECT_GE(bytes, last);
    EXPECT_LE(bytes, 8 * n + 1024);
    last = bytes;
  }
}

TEST(MergeSort, ReportsItsStagesWhenDebugging) {
  const device_array<float> keys(std::vector<float>(200, 1));
  testing::internal::CaptureStdout();
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort<tiny>(scratch, bytes, keys.data(), keys.data(), 200, {}, stream, true);
  });
  const std::string report = testing::internal::GetCapturedStdout();
  EXPECT_NE(report.find("sort tiles: 2 blocks of 64 threads"), std::string::npos) << report;
  EXPECT_NE(report.find("merge: "), std::string::npos) << report;
}

TEST(Merge, TakesTiesFromTheFirstRun) {
  for (const std::size_t n_a : {0U, 1U, 128U, 191U, 2000U}) {
    for (const std::size_t n_b : {0U, 1U, 128U, 1500U})
      check_merge<tiny, record, u32>(distribution::shared_prefix, n_a, n_b, by_high_part{});
  }
  for (const distribution kind : all_distributions) check_merge<tiny, record, u32>(kind, 700, 901, by_high_part{});
}

TEST(Merge, MergesPairsInItsTunedShape) {
  check_merge<default_config, u32, u32>(distribution::uniform, large / 3, large, by_quotient{1 << 20});
}

/// Merges the even numbers below `n`, which is even, with the odd ones.
void check_computed_merge(u64 n) {
  const device_array<unsigned> tallies(std::vector<unsigned>{0, 0});
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge<tiny>(scratch, bytes, counting{0, 2}, counting{1, 2}, position_checker{tallies.data()}, n / 2, n / 2,
                       {}, stream);
  });
  EXPECT_EQ(tallies.read(), (std::vector<unsigned>{0, static_cast<unsigned>((n + 1023) / 1024)}));
}

TEST(Merge, WritesToAnOutputThatCannotBeRead) { check_computed_merge(100'002); }

testing::AssertionResult refused(hipError_t error, const char* cause) {
  if (error == hipErrorInvalidValue && std::strstr(last_error_message(), cause) != nullptr)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << hipGetErrorName(error) << ": " << last_error_message();
}

TEST(MergeErrors, AreRefusedBeforeAnythingIsWritten) {
  const std::vector<u32> keys = words_of(distribution::uniform, 400);
  const device_array<u32> array(keys);
  const device_buffer memory(4096);
  void* const scratch = memory.data();
  std::size_t bytes = memory.bytes();
  std::size_t too_few = 16;
  u32* const a = array.data();
  u32* const none = nullptr;
  const by_quotient less{1};
  EXPECT_TRUE(refused(merge_sort(scratch, too_few, a, a, 100), "scratch is too small"));
  EXPECT_TRUE(refused(merge_sort(scratch, bytes, a, a, -1), "n is -1"));
  EXPECT_TRUE(refused(merge_sort(nullptr, bytes, a, a, ~u64{0}), "or more"));
  EXPECT_TRUE(refused(merge_sort(scratch, bytes, a, none, 100), "keys_out is null"));
  EXPECT_TRUE(refused(merge_sort(scratch, bytes, a, a + 99, 100), "overlaps keys_out"));
  EXPECT_TRUE(refused(merge_sort(scratch, bytes, a, a, a + 100, a + 50, 100, less), "overlaps values_out"));
  EXPECT_TRUE(refused(merge_sort(a, bytes, a, a, 100), "overlaps scratch"));
  EXPECT_TRUE(refused(merge(scratch, too_few, a, a, a + 200, 50, 50), "scratch is too small"));
  EXPECT_TRUE(refused(merge(scratch, bytes, a, a, a + 200, 50, -2), "n_b is -2"));
  EXPECT_TRUE(refused(merge(nullptr, bytes, a, a, a, u64{1} << 38, 1), "n_a + n_b"));
  EXPECT_TRUE(refused(merge(scratch, bytes, a, none, a + 200, 50, 50), "keys_b is null"));
  EXPECT_TRUE(refused(merge(scratch, bytes, a, a + 200, a, 50, 50), "overlaps keys_out"));
  EXPECT_TRUE(refused(merge(scratch, bytes, a, a, a + 100, a, a, a + 199, 50, 50, less), "overlaps values_out"));
  EXPECT_EQ(merge_sort(scratch, bytes, none, none, 0), hipSuccess);
  EXPECT_EQ(merge(scratch, bytes, none, none, none, 0, 0), hipSuccess);
  require(hipDeviceSynchronize());
  EXPECT_TRUE(holds(array, keys, positions(keys.size())));
}

// The first case takes a GPU compiler too long, and the others the emulator.
#if defined(WAVESORT_EMULATOR)

struct wide_key {
  u64 words[64]{};

  explicit wide_key(u32 key) { words[63] = key; }
  __host__ __device__ bool operator<(const wide_key& other) const { return words[63] < other.words[63]; }
};

TEST(MergeSort, SortsKeysOfTheGreatestSize) {
  const std::vector<wide_key> keys = converted<wide_key>(words_of(distribution::few_values, 300));
  const device_array<wide_key> array(keys);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort(scratch, bytes, array.data(), array.data(), keys.size(), {}, stream);
  });
  EXPECT_TRUE(holds(array, keys, sorted_order(keys, less<>{})));
}

#else

constexpr u64 huge = (u64{1} << 32) + 12'346;

TEST(Merge, CountsPast32Bits) {
  if (on_cpu) GTEST_SKIP() << "the interpreter would take hours";
  check_computed_merge(2 * huge);
}

/// Either fills `keys` with each of 0 to `huge / 2 - 1` twice, out of order, or counts those that are not sorted so.
__global__ void visit_huge(u32* keys, unsigned* wrong) {
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < huge; i += u64{gridDim.x} * blockDim.x) {
    if (wrong == nullptr) keys[i] = static_cast<u32>(i * 1'000'003 % huge / 2);
    if (wrong != nullptr && keys[i] != i / 2) *wrong = 1;
  }
}

TEST(MergeSort, CountsPast32Bits) {
  static_assert(std::gcd(huge, u64{1'000'003}) == 1);
  std::size_t available = 0;
  std::size_t total = 0;
  require(hipMemGetInfo(&available, &total));
  if (available < 9 * huge) GTEST_SKIP() << "this takes 39 GB of device memory";
  const device_array<u32> keys(huge);
  const device_array<unsigned> wrong(std::vector<unsigned>{0});
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    if (scratch != nullptr) hipLaunchKernelGGL(visit_huge, dim3(4096), dim3(256), 0, stream, keys.data(), nullptr);
    return merge_sort(scratch, bytes, keys.data(), keys.data(), huge, {}, stream);
  });
  hipLaunchKernelGGL(visit_huge, dim3(4096), dim3(256), 0, nullptr, keys.data(), wrong.data());
  require(hipGetLastError());
  EXPECT_EQ(wrong.read()[0], 0U);
}

#endif

}  // namespace
}  // namespace wavesort::test::merges
