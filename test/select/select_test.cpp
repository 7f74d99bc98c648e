// `top_k` and `select_nth`, across every threshold.
#include <numeric>

#include "support/select_trial.hpp"
#include "support/sizes.hpp"

namespace wavesort::test::selection {
namespace {

/// A block holds 640 keys, and streams a head of up to 160. A small block holds 320, and the sort on chip 384.
struct tiny : default_config {
  static constexpr tile_shape tile{128, 5};
  static constexpr tile_shape on_chip{128, 3};
  static constexpr unsigned small_segment = 64;
};

/// A block takes at most 1,501 items at a time, as it otherwise does 2^31.
struct short_pieces : tiny {
  static constexpr detail::plan_settings settings() { return {.small_segment = small_segment, .reach = 3001}; }
};

}  // namespace
}  // namespace wavesort::test::selection

template <>
inline constexpr wavesort::detail::plan_settings
    wavesort::detail::settings_of<wavesort::test::selection::short_pieces> =
        wavesort::test::selection::short_pieces::settings();

namespace wavesort::test::selection {
namespace {

template <class Key>
key_vector keys_of(distribution kind, std::size_t n, random_source& random) {
  return make_keys(key_type_of<Key>(), kind, n, random);
}

radix_order random_order(random_source& random) {
  return {.descending = random.one_in(2), .nans = static_cast<nan_order>(random.below(4))};
}

/// Lengths and heads lie on both sides of the limits of `tiny` as often as anywhere else.
std::size_t near_a_limit(std::initializer_list<std::size_t> limits, std::size_t most, random_source& random) {
  return random.one_in(2) ? random.length_up_to(most) : limits.begin()[random.below(limits.size())] + random.below(2);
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
  asked.k =
      near_a_limit({0, 128, 160, length / 4, length / 2, std::max<std::size_t>(length, 1) - 1}, length + 5, random);
  asked.sorted = !random.one_in(4);
  return asked;
}

std::size_t random_length(random_source& random) { return near_a_limit({64, 320, 384, 640, 1280, 2900}, 5000, random); }
submission either_way(random_source& random) { return random.one_in(5) ? submission::captured : submission::direct; }
u64 trials(u64 on_a_cpu) { return (on_cpu ? on_a_cpu : 10 * on_a_cpu) * test_scale(); }

TEST(Selection, OfPaddedRows) {
  random_source random;
  for (u64 trial = 0; trial < trials(250); ++trial) {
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
    std::vector<group> groups(random.one_in(4) ? 300 : 1 + random.below(8));
    std::size_t n = 0;
    for (group& each : groups) {
      each = {n + random.below(3),
              groups.size() > 8 && !random.one_in(100) ? random.length_up_to(66) : random_length(random)};
      n = each.first + each.length;
    }
    random.shuffle(groups);
    const some_segments listed(groups, random.below(2));
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), n, random), listed.in,
                                   random_request(groups.size() > 8 ? 200 : random_length(random), random), 1,
                                   groups.size() - listed.in.size());
    ASSERT_TRUE(data.selects<tiny>(listed.shape(), either_way(random))) << "trial " << trial;
  }
}

template <class Config>
testing::AssertionResult selects_in_windows(const std::vector<group>& windows, const request& asked,
                                            random_source& random) {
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

// Each class of block gets more windows than its list holds, and then the longest have too many chunks.
TEST(Selection, OfWindowsPastEachLimitOfTheLists) {
  random_source random;
  std::vector<group> mixed = rows_of(7, 3100, 1);
  mixed.insert(mixed.begin(), {{0, 1501}, {1, 1502}, {2, 640}, {3, 641}, {4, 300}, {5, 64}});
  for (const auto& windows : {rows_of(4, 65, 1), rows_of(4, 321, 1), rows_of(4, 641, 1), rows_of(4, 6000, 1), mixed}) {
    for (const request& asked :
         std::vector<request>{{.k = 3}, {.k = 140}, {.k = 200, .sorted = false}, {.fraction = 0.5}}) {
      EXPECT_TRUE(selects_in_windows<tiny>(windows, asked, random));
      EXPECT_TRUE(selects_in_windows<short_pieces>(windows, asked, random));
    }
  }
}

TEST(Selection, AlongAnAxisWithOnlyTheIndices) {
  random_source random;
  for (u64 trial = 0; trial < trials(40); ++trial) {
    const std::size_t length = random_length(random);
    const std::size_t inner = 1 + random.below(3);
    std::vector<group> lines(2 * inner);
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = {i / inner * length * inner + i % inner, length, inner};
    const select_trial<float> data(keys_of<float>(random.pick(all_distributions), lines.size() * length, random), lines,
                                   random_request(length, random), inner);
    submit_with_scratch(submission::direct,
                        data.call<tiny>(axis{2, length, inner}, data.in(), nullptr, data.indices()));
    ASSERT_TRUE(data.is_right(false)) << length << " x " << inner;
  }
}

/// It streams a head of up to 80, which is less than a larger block ranks.
struct one_wave : tiny {
  static constexpr tile_shape tile{64, 5};
};

TEST(Selection, OfOnlyTheKeys) {
  random_source random;
  for (u64 trial = 0; trial < trials(40); ++trial) {
    const std::size_t length = random_length(random);
    request asked = trial % 4 == 0 ? request{.k = 80 + random.below(50)} : random_request(length, random);
    asked.sorted = true;
    const select_trial<i128> data(keys_of<i128>(random.pick(all_distributions), length, random), {{0, length}}, asked);
    submit_with_scratch(submission::direct, data.call<one_wave>(length, data.in(), data.out(), nullptr));
    ASSERT_TRUE(data.is_right(true, false)) << length;
  }
}

TEST(Selection, InTheTunedShapes) {
  random_source random;
  const std::size_t long_row = on_cpu ? 40'000 : 3'000'000;
  for (const std::size_t length :
       {std::size_t{256}, std::size_t{257}, std::size_t{8192}, std::size_t{8193}, long_row}) {
    for (const request& asked :
         {request{.k = 50}, request{.k = 2048}, request{.k = 2049, .sorted = false}, request{.fraction = 0.5}}) {
      const distribution kind = random.pick(std::array{distribution::measured, distribution::sorted,
                                                       distribution::masked_logits, distribution::all_equal});
      const select_trial<float> data(keys_of<float>(kind, 2 * length, random), rows_of(2, length, length), asked);
      EXPECT_TRUE(data.selects<default_config>(rows{2, length})) << length << ' ' << name_of(kind);
    }
  }
}

// The keys rise. Those that are sampled are made the best, so that too few pass the guess, or the worst, so that more
// pass than there is room for.
TEST(Selection, OfKeysThatMisleadItsSample) {
  constexpr unsigned k = 100;
  for (const unsigned length : {1500U, 3200U}) {
    const detail::bound_sample sample(length, k, tiny::tile.threads, tiny::tile.items);
    ASSERT_LT(sample.rank, k);
    for (const u64 sampled : {u64{1} << 40, u64{0}}) {
      key_vector keys(length);
      std::iota(keys.begin(), keys.end(), length);
      for (unsigned i = 0; i < sample.rows * tiny::tile.threads; ++i) keys[sample.position(i)] = sampled + i;
      const select_trial<u64, i64> data(keys, {{0, length}}, {.k = k});
      EXPECT_TRUE(data.selects<tiny>(length)) << length << ' ' << sampled;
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
      return data.call<tiny>(device_count{count.data(), capacity}, data.in(), data.out(), data.indices())(
          scratch.data(), bytes, stream);
    });
    for (const u64 live : {4000U, 0U, 7U, 2000U}) {
      data.load(keys_of<u64>(distribution::zipf, capacity, random), {{0, live}});
      count.buffer().write(&live);
      graph.replay();
      EXPECT_TRUE(data.is_right()) << live;
    }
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
  const auto refusal = [](hipError_t error) {
    return std::string(error == hipErrorInvalidValue ? last_error_message() : "none");
  };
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
