// `merge_sort` and `merge` order NaNs, and lose no item whatever their comparator answers.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <wavesort/device/merge.hpp>

#include "support/device.hpp"
#include "support/random.hpp"
#include "support/sizes.hpp"
#include "support/unruly_order.hpp"

namespace wavesort::test::any_comparator {
namespace {

struct two_waves : default_config {
  static constexpr tile_shape tile{128, 1, 1};
};

constexpr std::size_t many_tiles = on_cpu ? 12'001 : 300'001;

std::vector<u32> count_up(std::size_t n) {
  std::vector<u32> all(n);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

/// Random keys with their positions as values.
struct numbered_keys {
  std::vector<u32> before;
  device_array<u32> keys{before};
  device_array<u32> values{count_up(before.size())};
  device_array<u32> keys_out{before.size()};
  device_array<u32> values_out{before.size()};
  device_array<unsigned> calls{std::vector<unsigned>{0}};
};

std::vector<u32> drawn(std::size_t n) {
  random_source random(n);
  std::vector<u32> words(n);
  for (u32& word : words) word = static_cast<u32>(random());
  return words;
}

void expect_permutation(const std::vector<u32>& before, const device_array<u32>& keys,
                        const device_array<u32>& values) {
  EXPECT_TRUE(is_permutation_of(before, keys.read(), values.read()));
  EXPECT_TRUE(keys.guards_intact() && values.guards_intact());
}

template <class Config>
void check_unruly_sort(misrule rule, std::size_t n, bool in_place) {
  SCOPED_TRACE(testing::Message() << "rule " << static_cast<int>(rule) << (in_place ? ", in place" : ""));
  const numbered_keys data{drawn(n)};
  const device_array<u32>& keys_out = in_place ? data.keys : data.keys_out;
  const device_array<u32>& values_out = in_place ? data.values : data.values_out;
  submit_with_scratch(in_place ? submission::direct : submission::captured,
                      [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
                        return merge_sort<Config>(scratch, bytes, data.keys.data(), keys_out.data(), data.values.data(),
                                                  values_out.data(), n, unruly_order{rule, data.calls.data()}, stream);
                      });
  expect_permutation(data.before, keys_out, values_out);
}

TEST(MergeSort, LosesNoItemWhateverTheComparatorAnswers) {
  for (const misrule rule : all_misrules) {
    for (const std::size_t n : {6U, 128U, 250U, 500U, 1000U, 3001U}) check_unruly_sort<two_waves>(rule, n, n % 3 != 2);
    check_unruly_sort<default_config>(rule, many_tiles, true);
  }
}

/// Can be written and not read.
struct sink {
  u32* items;

  struct slot {
    u32* item;

    __device__ slot& operator=(u32 word) {
      *item = word;
      return *this;
    }
  };
  __host__ __device__ slot operator[](std::ptrdiff_t i) const { return {items + i}; }
};

/// The first `n_a` keys are one input and the rest are the other.
template <class Config, class Output, class Less>
void check_any_merge(const numbered_keys& data, std::size_t n_a, Less less) {
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge<Config>(scratch, bytes, data.keys.data(), data.keys.data() + n_a, Output{data.keys_out.data()},
                         data.values.data(), data.values.data() + n_a, Output{data.values_out.data()}, n_a,
                         data.before.size() - n_a, less, stream);
  });
  expect_permutation(data.before, data.keys_out, data.values_out);
}

TEST(Merge, LosesNoItemWhateverTheComparatorAnswers) {
  for (const misrule rule : all_misrules) {
    for (const std::size_t n : {std::size_t{100}, std::size_t{300}, std::size_t{900}, many_tiles}) {
      SCOPED_TRACE(testing::Message() << "rule " << static_cast<int>(rule));
      const numbered_keys data{drawn(n)};
      check_any_merge<two_waves, sink>(data, n / 3, unruly_order{rule, data.calls.data()});
    }
  }
}

TEST(Merge, LosesNoItemOfUnsortedInputs) {
  for (const std::size_t n : {std::size_t{100}, 3 * many_tiles}) {
    check_any_merge<default_config, u32*>(numbered_keys{drawn(n)}, n / 2, less<>{});
  }
}

template <class Less>
void check_nans_last(Less order, float direction, unsigned nans_in, unsigned values) {
  random_source random;
  std::vector<float> keys(3000);
  for (float& key : keys) {
    key = (random.one_in(nans_in) ? NAN : static_cast<float>(random.below(values))) * (random.one_in(2) ? 1.0F : -1.0F);
  }
  std::vector<u32> expected = count_up(keys.size());
  const auto place = [&](u32 i) { return std::isnan(keys[i]) ? INFINITY : keys[i] * direction; };
  std::stable_sort(expected.begin(), expected.end(), [&](u32 a, u32 b) { return place(a) < place(b); });
  const device_array<float> sorted(keys);
  const device_array<u32> sources(count_up(keys.size()));
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort<two_waves>(scratch, bytes, sorted.data(), sorted.data(), sources.data(), sources.data(),
                                 keys.size(), order, stream);
  });
  ASSERT_EQ(sources.read(), expected);
  const device_array<float> alone(keys);
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort(scratch, bytes, alone.data(), alone.data(), keys.size(), order, stream);
  });
  for (const std::vector<float>& after : {sorted.read(), alone.read()}) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      ASSERT_EQ(detail::copy_bits<u32>(after[i]), detail::copy_bits<u32>(keys[expected[i]]));
    }
  }
}

TEST(MergeSort, PutsNansLastAndTiesTheZeros) {
  check_nans_last(less<>{}, 1, 20, 50);
  check_nans_last(less<>{}, 1, 3, 500);
  check_nans_last(less<>{}, 1, 500, 3);
  check_nans_last(greater<float>{}, -1, 20, 50);
}

}  // namespace
}  // namespace wavesort::test::any_comparator
