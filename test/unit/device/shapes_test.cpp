// Padded rows, axes and counted segments, against one model: a list of groups, each with its places in memory.
#include <gtest/gtest.h>

#include <wavesort/device/sort.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/sizes.hpp"

namespace wavesort::test::shapes {
namespace {

/// Item i of the group is read at `in + i * step` and written at `out + i * step`.
struct placed_group {
  std::size_t in;
  std::size_t out;
  std::size_t length;
  std::size_t step = 1;
};

struct placement {
  std::vector<placed_group> groups;
  std::size_t extent;
  bool may_be_in_place = true;
};

placement of_rows(std::size_t count, std::size_t length, std::size_t in_stride, std::size_t out_stride) {
  placement all{{}, (count - 1) * std::max(in_stride, out_stride) + length, in_stride == out_stride};
  for (std::size_t row = 0; row < count; ++row) all.groups.push_back({row * in_stride, row * out_stride, length});
  return all;
}

placement of_axis(std::size_t outer, std::size_t length, std::size_t inner) {
  placement all{{}, outer * length * inner};
  for (std::size_t line = 0; line < outer * inner; ++line) {
    const std::size_t first = line / inner * length * inner + line % inner;
    all.groups.push_back({first, first, length, inner});
  }
  return all;
}

enum class call_kind : u8 { pairs, pairs_in_place, argsort, indices_only };
constexpr std::array call_kinds{call_kind::pairs, call_kind::pairs_in_place, call_kind::argsort,
                                call_kind::indices_only};

template <class T>
struct wrapped {
  T* items;
  __host__ __device__ T& operator[](std::ptrdiff_t i) const { return items[i]; }
};

/// `Range` is made from a pointer. The scratch is just what `scratch_needed` says.
template <class Config, template <class> class Range = std::add_pointer_t, class Shape>
testing::AssertionResult sorts_groups(const Shape& shape, const placement& places, call_kind kind,
                                      random_source& random) {
  constexpr key_type type = key_type_of<float>();
  const key_vector bits = make_keys(type, random.pick(all_distributions), places.extent, random);
  const std::vector<u32> keys = typed_keys<u32>(bits);
  std::vector<u32> values(places.extent);
  for (u32& value : values) value = static_cast<u32>(random());
  const bool in_place = kind == call_kind::pairs_in_place && places.may_be_in_place;
  const std::array<device_array<u32>, 4> arrays{device_array(keys), device_array(values), device_array(values),
                                                device_array(keys)};
  const device_array<u32>& keys_out = arrays[in_place ? 0 : 2];
  const device_array<u32>& values_out = arrays[in_place ? 1 : 3];

  options how{.descending = random.one_in(2), .nans = nan_order(random.below(4))};
  const auto sort = [&] {
    const Range<float> from{reinterpret_cast<float*>(arrays[0].data())};
    const Range<float> to{reinterpret_cast<float*>(keys_out.data())};
    const Range<u32> indices{values_out.data()};
    if constexpr (std::is_pointer_v<Range<u32>>) {
      if (kind == call_kind::indices_only) return argsort<Config>(from, indices, shape, how);
      if (kind == call_kind::argsort) return argsort<Config>(from, to, indices, shape, how);
    }
    return sort_pairs<Config>(from, to, Range<u32>{arrays[1].data()}, indices, shape, how);
  };
  std::vector<u32> expected_keys = keys_out.read();
  std::vector<u32> expected_values = values_out.read();
  submit_with_scratch(random.one_in(4) ? submission::captured : submission::direct,
                      [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
                        how.stream = stream;
                        how.scratch = {scratch, bytes};
                        how.scratch_needed = scratch == nullptr ? &bytes : nullptr;
                        return sort();
                      });

  for (const placed_group& group : places.groups) {
    key_vector line(group.length);
    for (std::size_t i = 0; i < group.length; ++i) line[i] = bits[group.in + i * group.step];
    std::size_t to = group.out;
    for (const std::size_t from : stable_order(type, line, detail::order_of(how))) {
      if (kind != call_kind::indices_only) expected_keys[to] = keys[group.in + from * group.step];
      expected_values[to] = kind >= call_kind::argsort ? static_cast<u32>(from) : values[group.in + from * group.step];
      to += group.step;
    }
  }
  const bool inputs_kept = in_place || (arrays[0].read() == keys && arrays[1].read() == values);
  if (keys_out.read() == expected_keys && values_out.read() == expected_values && inputs_kept &&
      keys_out.guards_intact() && values_out.guards_intact()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << places.groups.size() << " groups in " << places.extent << " items, call "
                                     << static_cast<int>(kind) << ", WAVESORT_SEED=" << test_seed();
}

template <class Config>
class Shapes : public testing::Test {
 protected:
  /// For a wave, a block and many blocks.
  static std::vector<std::size_t> lengths() {
    const std::size_t on_chip = block_capacities<Config, float, u32>().back();
    return {1, 5, 33, Config::small_segment, Config::small_segment + 1, on_chip + 1};
  }

  random_source random;
};

using shape_configs = testing::Types<tiny_config, default_config>;
TYPED_TEST_SUITE(Shapes, shape_configs);

TYPED_TEST(Shapes, PaddedRowsLeaveTheirPaddingAlone) {
  for (const std::size_t length : this->lengths()) {
    for (const call_kind kind : call_kinds) {
      const std::size_t count = length < 100 ? 70 : 3;
      const std::size_t in = length + this->random.below(3) * 7;
      const std::size_t out = kind == call_kind::pairs_in_place ? in : length + this->random.below(3) * 5;
      EXPECT_TRUE(
          sorts_groups<TypeParam>(rows{count, length, in, out}, of_rows(count, length, in, out), kind, this->random));
    }
  }
}

// One row that no block holds is sorted as a short array is, by one merge or by two.
TEST(Shapes, MayBeOneRow) {
  constexpr detail::short_array_limits limits = detail::settings_of<tiny_config>.short_limits;
  random_source random;
  for (const std::size_t length : {limits.one_merge, limits.two_merges, limits.two_merges + 1}) {
    const rows row{1, length, length + 7};
    const placement places = of_rows(1, length, length + 7, length + 7);
    for (const call_kind kind : call_kinds) EXPECT_TRUE(sorts_groups<tiny_config>(row, places, kind, random));
    EXPECT_TRUE((sorts_groups<tiny_config, wrapped>(row, places, call_kind::pairs_in_place, random)));
  }
}

TYPED_TEST(Shapes, AnAxisIsSortedWhateverLiesInside) {
  for (const std::size_t length : this->lengths()) {
    for (const call_kind kind : call_kinds) {
      const std::size_t inner = length > 300 ? 2 : this->random.pick(std::array{1U, 2U, 3U, 67U});
      const std::size_t outer = length * inner < 200 ? 45 : length > 1000 ? 1 : 2;
      EXPECT_TRUE(
          sorts_groups<TypeParam>(axis{outer, length, inner}, of_axis(outer, length, inner), kind, this->random));
    }
  }
}

TEST(Shapes, OfAnyProportionsAreTransposed) {
  random_source random;
  for (u64 trial = 0; trial < 25 * test_scale(); ++trial) {
    const std::size_t most = on_cpu ? 12'000 : 3'000'000;
    const std::size_t length = 1 + random.length_up_to(most / 4);
    const std::size_t inner = 2 + random.length_up_to(most / length);
    const std::size_t outer = 1 + random.length_up_to(most / length / inner);
    EXPECT_TRUE(sorts_groups<tiny_config>(axis{outer, length, inner}, of_axis(outer, length, inner),
                                          random.pick(call_kinds), random));
  }
}

TEST(Shapes, MayBeFarWiderOrTallerThanATileOfTheTranspose) {
  random_source random;
  for (const std::size_t few : {1U, 2U, 7U}) {
    EXPECT_TRUE(sorts_groups<tiny_config>(axis{1, few, 5000}, of_axis(1, few, 5000), call_kind::pairs, random));
  }
  EXPECT_TRUE(sorts_groups<tiny_config>(axis{1, 5000, 2}, of_axis(1, 5000, 2), call_kind::pairs, random));
}

TEST(Shapes, SmallRowsMayLieFurtherApartThanAnIndexReaches) {
  random_source random;
  for (const std::size_t stride : {700U, 3500U}) {
    EXPECT_TRUE(
        sorts_groups<short_reach_config>(rows{9, 5, stride, 6}, of_rows(9, 5, stride, 6), call_kind::pairs, random));
  }
}

TEST(Shapes, TakeIterators) {
  random_source random;
  for (const std::size_t length : {9U, 100U, 900U}) {
    for (const call_kind kind : {call_kind::pairs, call_kind::pairs_in_place}) {
      EXPECT_TRUE((sorts_groups<tiny_config, wrapped>(axis{2, length, 3}, of_axis(2, length, 3), kind, random)));
      EXPECT_TRUE(
          (sorts_groups<tiny_config, wrapped>(rows{3, length, 911}, of_rows(3, length, 911, 911), kind, random)));
    }
    EXPECT_TRUE((sorts_groups<tiny_config, wrapped>(rows{3, length, 905, length}, of_rows(3, length, 905, length),
                                                    call_kind::pairs, random)));
  }
}

TYPED_TEST(Shapes, SegmentsPastACountOnTheDeviceAreNotRead) {
  std::vector<int> offsets{0};
  for (const std::size_t length : this->lengths()) offsets.push_back(offsets.back() + static_cast<int>(length));
  while (offsets.size() <= 300) offsets.push_back(offsets.back() + static_cast<int>(this->random.below(9)));
  const auto n = static_cast<std::size_t>(offsets.back());
  for (const int live : {-1, 0, 6, 299, 300, 5000}) {
    const auto used = static_cast<std::size_t>(std::clamp(live, 0, 300));
    placement places{{}, n};
    std::vector<int> given(offsets.size(), 1 << 30);
    std::copy_n(offsets.begin(), used + 1, given.begin());
    for (std::size_t i = 0; i < used; ++i) {
      const auto begin = static_cast<std::size_t>(offsets[i]);
      places.groups.push_back({begin, begin, static_cast<std::size_t>(offsets[i + 1]) - begin});
    }
    const device_array<int> on_device(given);
    const device_array<short> count(std::vector<short>{static_cast<short>(live)});
    const segments shape{n, device_count{count.data(), 300}, on_device.data(), on_device.data() + 1};
    EXPECT_TRUE(sorts_groups<TypeParam>(shape, places, this->random.pick(call_kinds), this->random)) << live;
  }
}

TEST(RaggedRows, AreSortedUpToTheirLengths) {
  random_source random;
  for (const std::size_t stride : {1U, 64U, 65U, 300U, 1500U}) {
    for (const call_kind kind : call_kinds) {
      std::vector<short> lengths(stride < 100 ? 200 : 4);
      placement places{{}, lengths.size() * stride};
      for (std::size_t row = 0; row < lengths.size(); ++row) {
        lengths[row] = static_cast<short>(random.below(stride + stride / 4 + 4) - 2);
        const auto length = static_cast<std::size_t>(std::max<int>(lengths[row], 0));
        places.groups.push_back({row * stride, row * stride, std::min(length, stride)});
      }
      const device_array<short> on_device(lengths);
      EXPECT_TRUE(
          sorts_groups<tiny_config>(ragged_rows{lengths.size(), stride, on_device.data()}, places, kind, random));
    }
  }
}

TEST(Shapes, RowsMayBeSortedIntoTheirOwnPadding) {
  const device_array<float> matrix(std::vector<float>{2, 1, 0, 0, 4, 3, 0, 0});
  const device_array<u32> indices(8);
  require(argsort<tiny_config>(matrix.data(), matrix.data() + 2, indices.data(), rows{2, 2, 4}));
  require(synchronize());
  EXPECT_EQ(matrix.read(), (std::vector<float>{2, 1, 1, 2, 4, 3, 3, 4}));
}

TEST(Shapes, AreRefusedByName) {
  const device_array<float> keys(100);
  const device_array<u32> indices(100);
  const auto refusal = [&](const auto& shape, std::size_t out = 0) {
    const hipError_t error = argsort<tiny_config>(keys.data(), keys.data() + out, indices.data(), shape);
    return std::string(error == hipErrorInvalidValue ? last_error_message() : "");
  };
  const int* const none = nullptr;
  const std::pair<std::string, const char*> refusals[] = {
      {refusal(rows{4, 10, 9}), "a stride of 9 is less than the length of a row, 10"},
      {refusal(rows{4, 10, 10, 8}), "a stride of 8 is less than the length of a row, 10"},
      {refusal(rows{4, 10, 10, -1}), "the output's stride is -1"},
      {refusal(rows{4, 10, 10, 11}), "in place, their strides"},
      {refusal(rows{4, 10, 20}, 11), "overlaps keys_out"},
      {refusal(rows{1 << 20, 1, 1 << 20}), "are more than"},
      {refusal(ragged_rows{4, -1, none}), "the stride is -1"},
      {refusal(ragged_rows{1 << 20, 1 << 20, none}), "are more than"},
      {refusal(ragged_rows{1, (u64{1} << 32) + 1, none}), "too narrow"},
      {refusal(ragged_rows{4, 10, none}), "lengths is null"},
      {refusal(ragged_rows{4, 10, indices.data()}), "overlaps lengths"},
      {refusal(axis{2, 3, -4}), "inner is -4"},
      {refusal(axis{u64{1} << 32, 1, u64{1} << 32}), "are more than"},
      {refusal(axis{1 << 15, 1 << 15, 1 << 15}), "are more than"},
      {refusal(segments{10, device_count{none, 1}, indices.data(), indices.data()}), "overlaps begins"}};
  for (const auto& [message, words] : refusals) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, message);
  EXPECT_EQ(refusal(axis{0, 3, 4}) + refusal(axis{2, 0, 4}) + refusal(axis{2, 3, 0}) + refusal(rows{3, 0, 7}), "");
}

TEST(ArgsortAlone, NeedsNoScratchForRowsThatFitOnChip) {
  EXPECT_EQ((argsort_scratch_bytes<float, i64>(rows{65'536, 1024})), 256U);
  EXPECT_EQ((argsort_scratch_bytes<float, i64>(axis{65'536, 1024, 1})), 256U);
}

TEST(ArgsortAlone, NeedsIndicesOnlyAsWideAsASegment) {
  const device_array<u8> keys(std::vector<u8>(1000, 7));
  const device_array<u8> indices(1000);
  const device_array<int> offsets(std::vector<int>{700, 956, 300, 557});
  const auto sort = [&](int count) {
    return fault_of([&](hipStream_t stream) {
      return argsort<tiny_config>(keys.data(), indices.data(),
                                  segments{1000, count, offsets.data(), offsets.data() + 1}, {.stream = stream});
    });
  };
  EXPECT_EQ(sort(2), "");
  EXPECT_EQ(indices.read()[955], 255);
  EXPECT_EQ(sort(3), "segment 2 has 257 items, but the index type is too narrow for more than 256");
}

}  // namespace
}  // namespace wavesort::test::shapes
