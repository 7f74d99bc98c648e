// `top_k` and `select_nth`, across every threshold.
#include <numeric>

#include "support/select_trial.hpp"
#include "unit/select/configs.hpp"

namespace wavesort::test::selection {
struct narrow_key {
  u8 number;
};
}  // namespace wavesort::test::selection

template <>
struct wavesort::key_traits<wavesort::test::selection::narrow_key> {
  __host__ __device__ static double encode(const test::selection::narrow_key& key) { return key.number; }
};

namespace wavesort::test::selection {
namespace {

radix_order random_order(random_source& random) {
  return {.descending = random.one_in(2), .nans = static_cast<nan_order>(random.below(4))};
}

request random_request(std::size_t length, random_source& random) {
  request asked{.order = random_order(random)};
  if (random.one_in(3)) {
    if (random.one_in(2)) {
      asked.rank = static_cast<i64>(near_a_limit({0, std::max<std::size_t>(length, 1) - 1}, length, random));
    } else {
      asked.fraction = static_cast<double>(random.below(9)) / 8;
    }
    if (random.one_in(4)) asked.order = {random.one_in(2), 3, 29, nan_order::by_bits};
    return asked;
  }
  asked.k = near_a_limit({0, 16, 64, 128, length / 4, length / 4 * 3, std::max<std::size_t>(length, 1) - 1}, length + 5,
                         random);
  asked.sorted = !random.one_in(4);
  return asked;
}

request without_bit_range(request asked) {
  asked.order.begin_bit = 0;
  asked.order.end_bit = all_bits;
  return asked;
}

/// Some are out of range.
std::vector<int> random_ks(std::size_t count, std::size_t most, random_source& random) {
  std::vector<int> ks(count);
  for (int& k : ks) k = static_cast<int>(random.below(most + 6)) - 2;
  return ks;
}

TEST(Selection, OfPaddedRows) {
  random_source random;
  for (u64 trial = 0; trial < trials(300); ++trial) {
    const some_machine machine(random);
    const std::size_t length = random_length(random);
    const std::size_t count = 1 + random.below(length <= 65 ? 40 : 3);
    const std::size_t stride = length + random.below(3);
    const request asked = random_request(length, random);
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), count * stride, random),
                                   rows_of(count, length, stride), asked);
    ASSERT_TRUE(
        data.selects<tiny>(rows{count, length, stride, random.one_in(2) ? stride : asked.k}, either_way(random)))
        << count << " x " << length;
  }
}

TEST(Selection, OfAnArrayWhoseCountMayBeOnTheDevice) {
  random_source random;
  for (u64 trial = 0; trial < trials(150); ++trial) {
    const some_machine machine(random);
    const std::size_t capacity = random_length(random);
    const std::size_t live = random.one_in(2) ? capacity : random.length_up_to(capacity);
    const device_array<u64> count(std::vector<u64>{live});
    const select_trial<u64, i64> data(keys_of<u64>(random.pick(all_distributions), capacity, random), {{0, live}},
                                      random_request(random.one_in(2) ? live : capacity, random));
    ASSERT_TRUE(live == capacity ? data.selects<tiny>(capacity)
                                 : data.selects<tiny>(device_count{count.data(), capacity}))
        << live << " of " << capacity;
  }
}

TEST(Selection, OfSegmentsInAnyOrder) {
  random_source random;
  for (u64 trial = 0; trial < trials(100); ++trial) {
    const some_machine machine(random);
    const some_segments listed(random_segments(random), random.below(2));
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), listed.in_size, random), listed.in,
                                   random_request(listed.capacity > 8 ? 200 : random_length(random), random), 1,
                                   listed.capacity - listed.in.size());
    ASSERT_TRUE(data.selects<tiny>(listed.shape(), either_way(random))) << "trial " << trial;
  }
}

// The heads are long enough for the radix sort, and the second holds keys that are not in order.
TEST(Selection, LeavesTheHeadsOfSegmentsPastTheCountAlone) {
  random_source random;
  const some_segments listed(groups_of({900, 900}), 1);
  const device_array<float> in(typed_keys<float>(keys_of<float>(distribution::uniform, listed.in_size, random)));
  const std::vector<float> before = typed_keys<float>(keys_of<float>(distribution::timestamps, 600, random));
  const device_array<float> out(before);
  const device_array<u32> indices(600);
  const device_buffer scratch(1 << 20);
  scratch.fill(std::byte{0x11});
  require(top_k<tiny>(static_cast<const float*>(in.data()), out.data(), indices.data(), listed.shape(), 300,
                      {.scratch = {scratch.data(), scratch.bytes()}}));
  require(hipDeviceSynchronize());
  EXPECT_TRUE(std::equal(before.begin() + 300, before.end(), out.read().begin() + 300));
}

TEST(Selection, OfRaggedRowsThatEachHaveTheirOwnK) {
  random_source random;
  for (u64 trial = 0; trial < trials(200); ++trial) {
    const some_machine machine(random);
    const some_ragged_rows ragged(random_length(random), random);
    request asked = random_request(random.one_in(2) ? 16 : ragged.stride, random);
    if (asked.is_head()) asked.ks = random_ks(ragged.capacity, asked.k, random);
    const select_trial<bfloat16, int> data(keys_of<bfloat16>(random.pick(all_distributions), ragged.in_size, random),
                                           ragged.in, without_bit_range(asked));
    ASSERT_TRUE((data.selects<tiny, true>(ragged.shape(), either_way(random)))) << ragged;
  }
}

// A wave takes each row. Rows of two values have more ties than it has lanes.
TEST(Selection, OfAFewItemsOfShortRows) {
  random_source random;
  for (u64 trial = 0; trial < trials(78); ++trial) {
    const std::size_t length = 65 + random.below(448);
    const distribution kind = all_distributions[trial % all_distributions.size()];
    const select_trial<float> data(keys_of<float>(kind, 5 * length, random), rows_of(5, length, length),
                                   {.k = 1 + random.below(16), .order = random_order(random)});
    ASSERT_TRUE(data.selects<tiny>(rows{5, length})) << name_of(kind) << ' ' << length;
  }
}

// The best keys are NaNs, zeros of both signs and infinities, which the maxima must order as the keys are ordered.
TEST(Selection, OfLongRowsOfUnusualFloats) {
  random_source random;
  for (u64 trial = 0; trial < trials(64); ++trial) {
    const some_machine machine(random);
    const std::size_t length = 1000 + random.below(4000);
    key_vector keys(length, random.pick(std::array{0xbf80'0000U, 0x3f80'0000U, 0xffc0'0000U}));
    for (int i = 0; i < 60; ++i) {
      keys[random.below(length)] =
          random.pick(std::array{0U, 1U, 0x7f80'0000U, 0x7f80'0001U, 0x7fff'ffffU}) | random.below(2) << 31;
    }
    const select_trial<float> data(
        keys, {{0, length}},
        {.k = 1 + random.below(40),
         .order = {.descending = trial % 2 == 0, .nans = static_cast<nan_order>(trial / 2 % 4)}});
    ASSERT_TRUE(data.selects<tiny>(rows{1, length})) << length;
  }
}

template <class Config>
testing::AssertionResult selects_in_windows(const std::vector<group>& windows, const request& asked,
                                            random_source& random) {
  const some_machine machine(random);
  const some_segments listed(windows, random.below(2));
  const select_trial<float> data(keys_of<float>(random.pick(all_distributions), listed.in_size, random), listed.in,
                                 asked, 1, windows.size() - listed.in.size());
  return data.selects<Config>(listed.shape(), either_way(random)) << ", in " << listed;
}

TEST(Selection, OfSegmentsThatOverlap) {
  random_source random;
  for (u64 trial = 0; trial < trials(60); ++trial) {
    const std::size_t scale = on_cpu || trial % 20 != 0 ? 1 : 100;
    const std::vector<group> windows = some_windows(6000 * scale, 20'000 * scale, random);
    request asked = random_request(windows[0].length, random);
    asked.k = std::min(asked.k, 50'000 * scale / windows.size());
    ASSERT_TRUE(selects_in_windows<tiny>(windows, asked, random));
  }
}

// There are too many windows to go by their numbers, and each class of them in turn overflows its list. The longest are
// then not cut, though 32 bits may not count them.
TEST(Selection, OfWindowsPastEachLimitOfTheLists) {
  random_source random;
  for (const std::size_t length : {65U, 1025U, 2100U}) {
    std::vector<group> windows = rows_of(66, length, 1);
    windows.insert(windows.begin() + 9, {{0, 1501}, {1, 1502}, {2, 1024}, {3, 0}, {4, 300}, {5, 64}, {0, 2500}});
    for (const request& asked : std::vector<request>{{.k = 3}, {.k = 140}, {.fraction = 0.5}})
      EXPECT_TRUE(selects_in_windows<short_pieces>(windows, asked, random));
  }
  for (const std::size_t length : {65U, 1025U, 1400U})
    EXPECT_TRUE(selects_in_windows<tiny>(rows_of(130, length, 1), {.k = 3}, random));
}

// Their maxima would be many times what the scratch holds, if the stretches did not grow.
TEST(Selection, OfFewLongWindowsThatNearlyCoincide) {
  random_source random;
  for (const std::size_t k : {1U, 20U, 128U})
    EXPECT_TRUE(selects_in_windows<tiny>(rows_of(24, 5000, 3), {.k = k}, random));
}

// Eight of them fill a vector, and a row may begin anywhere in one.
TEST(Selection, OfBytes) {
  random_source random;
  for (u64 trial = 0; trial < trials(12); ++trial) {
    const std::size_t length = 1 + random.below(trial % 2 == 0 ? 40 : 30'000);
    const device_array<int> lengths(std::vector(3, static_cast<int>(length)));
    const key_vector keys = keys_of<std::int8_t>(random.pick(all_distributions), 3 * (length + 300), random);
    const select_trial<std::int8_t> data(keys, rows_of(3, length, length + 300), {.fraction = 0.375});
    require(select_nth(data.in(), data.out(), data.indices(), ragged_rows{3, length + 300, lengths.data()},
                       quantile{0.375}, {.descending = true}));
    require(hipDeviceSynchronize());
    ASSERT_TRUE(data.is_right()) << length;
  }
}

// Two of them fill a vector, since their codes are so much wider.
TEST(Selection, OfNarrowKeysWithWideCodes) {
  std::vector<narrow_key> keys(1001);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = {static_cast<u8>(i % 251)};
  const device_array<narrow_key> in(keys, 1);
  const device_array<int> index(1);
  require(select_nth<tiny>(in.data(), nullptr, index.data(), keys.size(), 9));
  require(hipDeviceSynchronize());
  EXPECT_EQ(index.read()[0], 2 + 251);
}

TEST(Selection, AlongAnAxis) {
  random_source random;
  for (u64 trial = 0; trial < trials(60); ++trial) {
    const some_axis lines(4000, random);
    request asked = random_request(lines.length, random);
    const bool each_has_k = asked.is_head() && trial % 3 == 0;
    if (each_has_k) asked.ks = random_ks(lines.capacity, asked.k, random);
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), lines.in_size, random), lines.in,
                                   asked, lines.inner);
    if (trial % 3 == 1) {
      submit_with_scratch(submission::direct, data.call<tiny>(lines.shape(), data.in(), nullptr, data.indices()));
      ASSERT_TRUE(data.is_right(false)) << lines;
    } else {
      ASSERT_TRUE(each_has_k ? (data.selects<tiny, true>(lines.shape())) : data.selects<tiny>(lines.shape())) << lines;
    }
  }
}

// The smallest of these arrays are ranked by counting, and the others by insertion or as rows.
TEST(Selection, AlongAShortAxis) {
  random_source random;
  for (u64 trial = 0; trial < trials(40); ++trial) {
    const std::size_t length = 1 + random.below(65);
    const std::size_t inner = 2 + random.below(12);
    std::vector<group> lines(3 * inner);
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = {i / inner * length * inner + i % inner, length, inner};
    const request asked{.k = 1 + random.length_up_to(17), .order = random_order(random)};
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), lines.size() * length, random), lines,
                                   asked, inner);
    ASSERT_TRUE(data.selects<tiny>(axis{3, length, inner})) << length << " by " << inner;
  }
}

TEST(Selection, OfOnlyTheKeys) {
  random_source random;
  for (u64 trial = 0; trial < trials(40); ++trial) {
    const std::size_t length = random_length(random);
    request asked = trial % 4 == 0 ? request{.k = 50 + random.below(30)} : random_request(length, random);
    asked.sorted = true;
    const select_trial<i128> data(keys_of<i128>(random.pick(all_distributions), length, random), {{0, length}}, asked);
    submit_with_scratch(submission::direct, data.call<short_pieces>(length, data.in(), data.out(), nullptr));
    ASSERT_TRUE(data.is_right(true, false)) << length;
  }
}

TEST(Selection, InTheTunedShapes) {
  random_source random;
  const std::size_t long_row = on_cpu ? 40'000 : 3'000'000;
  for (const std::size_t length :
       {std::size_t{256}, std::size_t{257}, std::size_t{4096}, std::size_t{4097}, long_row}) {
    for (const request& asked :
         {request{.k = 50}, request{.k = 2048}, request{.k = 2049, .sorted = false}, request{.fraction = 0.5}}) {
      const distribution kind = random.pick(std::array{distribution::measured, distribution::sorted,
                                                       distribution::masked_logits, distribution::all_equal});
      const select_trial<float> data(keys_of<float>(kind, 2 * length, random), rows_of(2, length, length), asked);
      EXPECT_TRUE(data.selects<default_config>(rows{2, length})) << length << ' ' << name_of(kind);
    }
  }
}

// The row is long enough to be cut, in either way.
TEST(Selection, OfOneLongRowInTheTunedShapes) {
  random_source random;
  constexpr std::size_t length = 270'001;
  for (const request& asked : {request{.k = 50}, request{.k = 5000}, request{.fraction = 0.5}}) {
    const distribution kind = asked.k == 50 ? distribution::reversed : distribution::measured;
    const select_trial<float> data(keys_of<float>(kind, length, random), {{0, length}}, asked);
    EXPECT_TRUE(data.selects<default_config>(rows{1, length}));
  }
}

// Every key of the best stretches reaches the bound, which is more than the list holds.
TEST(Selection, OfKeysThatRise) {
  for (const std::size_t length : {1000U, 5000U}) {
    key_vector keys(length);
    std::iota(keys.begin(), keys.end(), length);
    EXPECT_TRUE((select_trial<u64, i64>(keys, {{0, length}}, {.k = 100}).selects<tiny>(length))) << length;
  }
}

// The keys crowd the even bins of the list's sort. With a spread of one they tie, and crowd the interpolated bins too.
TEST(Selection, OfKeysThatCrowdTheBins) {
  random_source random;
  for (const u32 spread : {1U, 1U << 12, 1U << 23}) {
    key_vector keys(250);
    for (u128& key : keys) key = random.one_in(20) ? random.below(1U << 31) : 0x3f80'0000U + random.below(spread);
    for (const request& asked : {request{.k = 240}, request{.k = 120, .sorted = false}, request{.fraction = 0.5}})
      EXPECT_TRUE(select_trial<float>(keys, {{0, 250}}, asked).selects<tiny>(rows{1, 250})) << spread;
  }
}

// Several blocks make the first histogram of each row, and some of them see none of the keys near the cut.
TEST(Selection, OfFewRowsThatAreTooShortToChunk) {
  random_source random;
  for (u64 trial = 0; trial < trials(30); ++trial) {
    const some_machine machine(random);
    const std::size_t length = 1537 + random.below(512);
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), 2 * length, random),
                                   rows_of(2, length, length), {.rank = static_cast<i64>(random.below(length))});
    ASSERT_TRUE(data.selects<tiny>(rows{2, length})) << length;
  }
}

// Only one stretch in four has a high maximum, and those are fewer than the head.
TEST(Selection, OfKeysWithFewerPeaksThanTheHead) {
  key_vector keys(1000);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = (i % 16 == 0 ? 0x4000'0000U : 0xff00'0000U) + i * 7919 % 1000;
  EXPECT_TRUE(select_trial<float>(keys, {{0, 1000}}, {.k = 100}).selects<tiny>(rows{1, 1000}));
}

template <class Key, class Index, bool PerGroup>
std::size_t launches_of_top_50(const auto& groups) {
  const device_buffer scratch(1 << 20);
  const select_trial<Key, Index> data(key_vector(groups.in_size), groups.in,
                                      {.k = 50, .ks = std::vector<int>(groups.capacity)});
  const two_call call = data.template call<tiny, PerGroup>(groups.shape());
  std::size_t bytes = scratch.bytes();
  return captured_graph([&](hipStream_t stream) { return call(scratch.data(), bytes, stream); }).operations();
}

TEST(Selection, TakesOneOrTwoLaunchesForRaggedRowsAndFewSegments) {
  EXPECT_EQ((launches_of_top_50<bfloat16, int, true>(some_ragged_rows(300, 600))), 1U);
  EXPECT_EQ((launches_of_top_50<bfloat16, int, true>(some_ragged_rows(300, 60))), 2U);
  EXPECT_EQ((launches_of_top_50<bfloat16, int, true>(some_ragged_rows(1, 50'000))), 2U);
  EXPECT_EQ((launches_of_top_50<float, u32, false>(some_segments(groups_of({7, 50'000, 900})))), 2U);
}

TEST(Selection, ReplaysOnNewLengths) {
  random_source random;
  some_ragged_rows ragged(3, 5000);
  for (const request& asked : {request{.k = 30, .ks = {30, 0, 7}}, request{.k = 500, .ks = {500, 1, 300}}}) {
    const some_machine machine(random);
    select_trial<bfloat16, int> data(key_vector(ragged.in_size), ragged.in, asked);
    const device_buffer scratch(1 << 20);
    captured_graph graph([&](hipStream_t stream) {
      std::size_t bytes = scratch.bytes();
      return data.call<tiny, true>(ragged.shape())(scratch.data(), bytes, stream);
    });
    for (int replay = 0; replay < 5; ++replay) {
      ragged.draw_lengths(random);
      data.load(keys_of<bfloat16>(distribution::masked_logits, ragged.in_size, random), ragged.in);
      graph.replay();
      EXPECT_TRUE(data.is_right()) << ragged;
    }
  }
}

TEST(Selection, ReplaysOnNewKeysAndANewCount) {
  constexpr std::size_t capacity = 4000;
  random_source random;
  for (const request& asked : {request{.k = 30}, request{.k = 500}, request{.fraction = 0.25}}) {
    select_trial<u64, i64> data(key_vector(capacity), {{0, 0}}, asked);
    const device_array<u64> count(1);
    const device_buffer scratch(1 << 20);
    captured_graph graph([&](hipStream_t stream) {
      std::size_t bytes = scratch.bytes();
      return data.call<tiny>(device_count{count.data(), capacity})(scratch.data(), bytes, stream);
    });
    for (const u64 live : {4000U, 0U, 7U, 2000U}) {
      data.load(keys_of<u64>(distribution::zipf, capacity, random), {{0, live}});
      count.buffer().write(&live);
      graph.replay();
      EXPECT_TRUE(data.is_right()) << live;
    }
  }
}

/// It has no pointer to load vectors by.
template <class T>
struct backwards {
  T* last;
  __host__ __device__ T& operator[](std::ptrdiff_t i) const { return last[-i]; }
};

TEST(Selection, TakesIteratorsAndKeysOfAnySize) {
  random_source random;
  for (u64 trial = 0; trial < trials(30); ++trial) {
    const some_machine machine(random);
    const std::size_t length = 1 + random_length(random);
    const request asked = without_bit_range(random_request(length, random));
    key_vector keys = keys_of<grid_cell>(random.pick(all_distributions), length, random);
    const select_trial<grid_cell> data(keys, {{0, length}}, asked);
    std::reverse(keys.begin(), keys.end());
    const device_array<grid_cell> reversed(typed_keys<grid_cell>(keys));
    const backwards<const grid_cell> input{reversed.data() + length - 1};
    submit_with_scratch(submission::direct, data.call<tiny>(length, input, data.out(), data.indices()));
    ASSERT_TRUE(data.is_right()) << length;
  }
}

TEST(Selection, ReportsABadSegmentAndMarksItsIndices) {
  const device_array<int> offsets(std::vector{0, 3, 7});
  const select_trial<float> data(key_vector(6), {{0, 3}, {3, 0}}, {.k = 2});
  const std::string fault = fault_of([&](hipStream_t stream) {
    return top_k<tiny>(data.in(), data.out(), data.indices(), segments{6, 2, offsets.data(), offsets.data() + 1}, 2,
                       {.stream = stream});
  });
  EXPECT_EQ(fault, "segment 1 ends at 7, past n = 6");
  EXPECT_TRUE(data.is_right());
}

TEST(Selection, RefusesWhatIsWrong) {
  const select_trial<float> data(key_vector(100), {}, {.k = 10}, 1, 1);
  const rows shape{1, 100};
  const auto has = [](const std::string& text, const char* words) { return text.find(words) != std::string::npos; };
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), data.out(), data.indices(), shape, -1)), "k is -1");
  EXPECT_PRED2(has, refusal(select_nth<tiny>(data.in(), data.out(), data.indices(), shape, -2)), "the rank is -2");
  for (const auto& [fraction, text] :
       std::vector<std::pair<double, std::string>>{{-0.1, "-0.1"},
                                                   {1.0000001, "1.0000001"},
                                                   {std::nextafter(1.0, 2.0), "1.0000000000000002"},
                                                   {std::nan(""), "nan"}}) {
    EXPECT_EQ(refusal(select_nth<tiny>(data.in(), data.out(), data.indices(), shape, quantile{fraction})),
              "the quantile is " + text + ", but must be from 0 to 1");
  }
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), const_cast<float*>(data.in()), data.indices(), shape, 10)),
               "overlaps keys_out");
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), std::span(data.out(), 10), data.indices(), shape, 11)),
               "keys_out is too small");
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), data.out(), static_cast<u32*>(nullptr), shape, 10)),
               "indices is null");
  EXPECT_EQ(refusal(top_k<tiny>(data.in(), data.out(), data.indices(), rows{2, 20, 50, 20}, 5)),
            "out_stride is 20, but this call's output is dense, with a stride of 5");
  EXPECT_EQ(refusal(select_nth<tiny>(data.in(), data.out(), data.indices(), rows{2, 20, 50, 5}, 5)),
            "out_stride is 5, but this call's output is dense, with a stride of 1");
  const int* const none = nullptr;
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), data.out(), data.indices(), shape, per_group{none, 10})),
               "ks is null");
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), data.out(), data.indices(), shape, per_group{data.indices(), 10})),
               "overlaps indices");
  EXPECT_PRED2(has, refusal(top_k<tiny>(data.in(), data.out(), data.indices(), shape, per_group{none, -1})),
               "the most k is -1");
  std::size_t needed = 0;
  const auto with_length = [&](u64 length) {
    return top_k<tiny>(data.in(), data.out(), data.indices(), rows{1, length}, 10, {.scratch_needed = &needed});
  };
  EXPECT_EQ(with_length(~u32{0}), hipSuccess);
  EXPECT_PRED2(has, refusal(with_length(u64{1} << 32)), "too narrow");
  EXPECT_TRUE(data.is_right());
}

TEST(Selection, TakesScratchThatFollowsTheHead) {
  float* const keys = nullptr;
  u32* const indices = nullptr;
  const auto scratch_for = [&](std::size_t count, std::size_t length, std::size_t k) {
    std::size_t needed = 0;
    require(top_k(keys, keys, indices, rows{count, length}, k, {.scratch_needed = &needed}));
    return needed;
  };
  EXPECT_LT(scratch_for(256, 128'256, 50), 256 * 128'256 * sizeof(float) / 100);
  EXPECT_LE(scratch_for(1, 131'072, 2048), scratch_for(1, 131'072, 4096));
  EXPECT_LT(scratch_for(1, 131'072, 4096), 131'072 * sizeof(float) / 10);
}

}  // namespace
}  // namespace wavesort::test::selection
