// The forms that options and arrays may take.
#include <gtest/gtest.h>

#include <numeric>
#include <wavesort/wavesort.hpp>

#include "support/instances/radix_instance.hpp"

namespace wavesort::test::arguments {
namespace {

TEST(Options, TakeBitNumbersOfAnyTypeAndReadAsUnsigned) {
  std::size_t begin = 3;
  int end = 20;
  options how{.begin_bit = begin++, .end_bit = end++};
  how.end_bit += 2;
  const unsigned& width = how.end_bit - how.begin_bit;
  EXPECT_EQ(width, 19U);
  EXPECT_TRUE(options{}.end_bit == all_bits);
  EXPECT_TRUE((options{true, {}, 8}.begin_bit == 0U));
  EXPECT_NE(scratch_bytes<u32>(10, how), 0U);

  EXPECT_EQ(scratch_bytes<u32>(10, {.end_bit = -1}), 0U);
  EXPECT_STREQ(last_error_message(), "the bit range's end_bit is negative");
  EXPECT_EQ(scratch_bytes<u32>(10, {.begin_bit = std::int8_t{-3}}), 0U);
  EXPECT_STREQ(last_error_message(), "the bit range's begin_bit is negative");
  EXPECT_EQ(scratch_bytes<u32>(10, {.end_bit = (u64{1} << 32) + 8}), 0U);
}

TEST(Options, TakeScratchAsASpanOrAPointerAndASize) {
  std::array<std::byte, 8> memory{};
  void* const untyped = memory.data();
  const auto bytes = static_cast<int>(std::span<std::byte>(memory).size());
  for (const options& how : {options{.scratch = memory}, options{.scratch = std::span<std::byte>(memory)},
                             options{.scratch = {memory.data(), memory.size()}}, options{.scratch = {untyped, bytes}},
                             options{.scratch = {memory.data(), bytes}}}) {
    const std::span<std::byte> span = how.scratch;
    EXPECT_TRUE(span.data() == untyped && how.scratch.size() == 8);
  }
}

TEST(Options, AnswerScratchNeededForNullPointersAndDoNothingElse) {
  float* const keys = nullptr;
  u32* const values = nullptr;
  std::size_t needed = 0;
  const rows shape{3, 5000, 6000};
  require(sort_pairs<tiny_config>(keys, keys, values, values, shape, {.scratch_needed = &needed}));
  EXPECT_EQ(needed, (scratch_bytes<float, u32, tiny_config>(shape)));
  require(argsort<tiny_config>(keys, values, shape, {.scratch_needed = &needed}));
  EXPECT_EQ(needed, (argsort_scratch_bytes<float, u32, tiny_config>(shape)));
  EXPECT_EQ(argsort<tiny_config>(keys, values, rows{-1, 5}, {.scratch_needed = &needed}), hipErrorInvalidValue);
}

TEST(Options, PutNaNsAsTheGreatestValue) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const device_array<float> keys(std::vector<float>{1, nan, std::numeric_limits<float>::infinity(), -nan, 0});
  const device_array<u32> indices(5);
  for (const bool descending : {false, true}) {
    require(
        argsort<tiny_config>(keys.data(), indices.data(), 5, {.descending = descending, .nans = nan_order::greatest}));
    require(synchronize());
    EXPECT_EQ(indices.read(), (descending ? std::vector<u32>{1, 3, 2, 0, 4} : std::vector<u32>{4, 0, 2, 1, 3}));
  }
}

struct with_own_members : default_config {
  static constexpr const char* reach = "far";
  static constexpr int chain_bits = -1;
  static constexpr bool short_limits = true;
};

TEST(Config, MayHaveMembersOfAnyName) {
  static_assert(with_own_members::reach[0] == 'f' && with_own_members::chain_bits < 0 &&
                with_own_members::short_limits);
  EXPECT_EQ((scratch_bytes<u32, void, with_own_members>(1 << 24)), scratch_bytes<u32>(1 << 24));
}

TEST(Spans, AreSortedAndCheckedLikePointers) {
  const device_array<float> keys(std::vector<float>{3, 1, 2, 0, -1});
  const device_array<u32> values(std::vector<u32>{0, 1, 2, 3, 4});
  const device_array<int> offsets(std::vector<int>{0, 3});
  const device_buffer scratch(1 << 16);
  std::size_t bytes = scratch.bytes();
  const std::span three(keys.data(), 3);
  const std::span<u32, 5> five(values.data(), 5);
  const std::span one(offsets.data() + 1, 1);
  const auto refusal = [](hipError_t error) {
    return std::string(error == hipErrorInvalidValue ? last_error_message() : "");
  };
  const std::string too_small = " is too small: it has 12 bytes and this call needs 20";
  EXPECT_EQ(refusal(sort_pairs<tiny_config>(three, three, five, five, 5)), "keys_in" + too_small);
  EXPECT_EQ(refusal(argsort<tiny_config>(keys.data(), five.first(3), 5)), "indices" + too_small);
  EXPECT_EQ(refusal(merge_sort<tiny_config>(scratch.data(), bytes, keys.data(), three, 5)), "keys_out" + too_small);
  EXPECT_EQ(refusal(merge<tiny_config>(scratch.data(), bytes, three, three, three, 5, 0)), "keys_a" + too_small);
  EXPECT_EQ(refusal(inclusive_scan(scratch.data(), bytes, five, five.first(3), 5)), "out" + too_small);
  EXPECT_EQ(refusal(argsort<tiny_config>(three, five, segments{3, 2, offsets.data(), one})),
            "ends is too small: it has 4 bytes and this call needs 8");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "overlaps",
                      refusal(sort_pairs<tiny_config>(three, three, five, five.subspan(1), 3)));

  require(
      sort_pairs<tiny_config>(std::span<const float>(three), three, five, five, segments{3, 1, offsets.data(), one}));
  require(synchronize());
  EXPECT_EQ(keys.read(), (std::vector<float>{1, 2, 3, 0, -1}));
  EXPECT_EQ(values.read(), (std::vector<u32>{1, 2, 0, 3, 4}));
}

TEST(WideValues, AreMovedOnceAndOnlyAsFarAsACountOnTheDevice) {
  using wide = std::array<u32, 9>;
  constexpr u32 live = 1500;
  std::vector<u32> keys(2000);
  std::vector<wide> values(keys.size());
  for (u32 i = 0; i < keys.size(); ++i) values[i].fill(keys[i] = static_cast<u32>(scramble(i)));
  const device_array<u32> device_keys(keys);
  const device_array<wide> device_values(values);
  const device_array<u32> count(std::vector<u32>{live});
  require(sort_pairs<tiny_config>(device_keys.data(), device_keys.data(), device_values.data(), device_values.data(),
                                  device_count{count.data(), keys.size()}));
  require(synchronize());
  std::sort(values.begin(), values.begin() + live);
  EXPECT_TRUE(device_values.read() == values);
}

template <class T>
struct reversed {
  const T* last;
  __host__ __device__ T operator[](std::ptrdiff_t i) const { return last[-i]; }
};

struct never_waiting : tiny_config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
};

/// Sorts `keys` with their positions, from reverse iterators over their own outputs or, if `crossed`, each other's.
template <class Sort>
void expect_sorted_over_itself(const std::vector<u32>& keys, unsigned end_bit, Sort sort, bool crossed = false) {
  const std::size_t n = keys.size();
  std::vector<u32> order(n);
  std::iota(order.begin(), order.end(), 0U);
  const device_array<u32> keys_in(std::vector<u32>(keys.rbegin(), keys.rend()));
  const device_array<u32> values_in(std::vector<u32>(order.rbegin(), order.rend()));
  const device_array<u32>& device_keys = crossed ? values_in : keys_in;
  const device_array<u32>& values = crossed ? keys_in : values_in;
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return sort(scratch, bytes, reversed<u32>{keys_in.data() + n - 1}, device_keys.data(),
                reversed<u32>{values_in.data() + n - 1}, values.data(), n, stream);
  });
  if (end_bit != 0) std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return keys[a] < keys[b]; });
  EXPECT_TRUE(values.read() == order) << n << " items";
  for (u32& each : order) each = keys[each];
  EXPECT_TRUE(device_keys.read() == order) << n << " items";
}

template <class Config>
void expect_radix_sorted_over_itself(const std::vector<u32>& keys, unsigned end_bit = 32, bool crossed = false) {
  const auto sort = [=](void* scratch, std::size_t& bytes, auto keys_in, u32* keys_out, auto values_in, u32* values_out,
                        std::size_t n, hipStream_t stream) {
    return radix_sort_pairs<Config>(scratch, bytes, keys_in, keys_out, values_in, values_out, n, 0, end_bit, stream);
  };
  expect_sorted_over_itself(keys, end_bit, sort, crossed);
}

void expect_merge_sorted_over_itself(const std::vector<u32>& keys, bool crossed) {
  const auto sort = [](void* scratch, std::size_t& bytes, auto keys_in, u32* keys_out, auto values_in, u32* values_out,
                       std::size_t n, hipStream_t stream) {
    return merge_sort<tiny_config>(scratch, bytes, keys_in, keys_out, values_in, values_out, n, {}, stream);
  };
  expect_sorted_over_itself(keys, 32, sort, crossed);
}

TEST(AnInputIterator, MayRunOverTheOtherOutput) {
  random_source random;
  for (const std::size_t n : {2U, 50U, 200U, 600U, 1100U}) {
    const std::vector<u32> keys = make_keys<u32>(distribution::uniform, n, random);
    expect_merge_sorted_over_itself(keys, true);
    expect_radix_sorted_over_itself<tiny_config>(keys, 32, true);
    expect_radix_sorted_over_itself<never_waiting>(keys, 32, true);
  }
}

/// Moves in three pieces.
struct triple {
  u32 words[3];
  bool operator==(const triple&) const = default;
};

/// Makes every piece of a value from both outputs.
struct from_both_outputs {
  const u32* keys;
  const triple* values;
  __host__ __device__ triple operator[](std::ptrdiff_t i) const {
    return {{values[i].words[2] + keys[i], values[i].words[0] + keys[i], values[i].words[1] + keys[i]}};
  }
};

TEST(AnInputIterator, MayMakeWideValuesFromBothOutputs) {
  random_source random;
  for (const std::size_t n : {50U, 200U, 1100U}) {
    const std::vector<u32> keys = make_keys<u32>(distribution::uniform, n, random);
    std::vector<triple> values(n);
    for (u32 i = 0; i < n; ++i) values[i] = {{i, 3 * i, 7 * i}};
    const device_array<u32> device_keys(keys);
    const device_array<triple> device_values(values);
    submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
      return radix_sort_pairs<tiny_config>(scratch, bytes, device_keys.data(), device_keys.data(),
                                           from_both_outputs{device_keys.data(), device_values.data()},
                                           device_values.data(), n, 0, 32, stream);
    });
    std::vector<u32> order(n);
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return keys[a] < keys[b]; });
    std::vector<triple> expected;
    expected.reserve(n);
    for (const u32 source : order) expected.push_back(from_both_outputs{keys.data(), values.data()}[source]);
    EXPECT_TRUE(device_values.read() == expected) << n << " items";
  }
}

TEST(AnInputIterator, MayRunOverTheOutputOfOneArray) {
  random_source random;
  for (const std::size_t n : {200U, 600U, 1100U, 2300U}) {
    for (const distribution kind :
         {distribution::all_equal, distribution::sorted, distribution::reversed, distribution::uniform}) {
      const std::vector<u32> keys = make_keys<u32>(kind, n, random);
      for (const unsigned end_bit : {0U, 32U}) {
        expect_radix_sorted_over_itself<tiny_config>(keys, end_bit);
        expect_radix_sorted_over_itself<never_waiting>(keys, end_bit);
      }
      expect_merge_sorted_over_itself(keys, false);
    }
  }
}

TEST(AnInputIterator, MayRunOverTheOutputOfALongArrayInOrder) {
  std::vector<u32> keys(detail::small_input + 300);
  std::iota(keys.begin(), keys.end(), 5U);
  expect_radix_sorted_over_itself<tiny_config>(keys);
}

}  // namespace
}  // namespace wavesort::test::arguments
