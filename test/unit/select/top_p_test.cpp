// `top_p`, across every threshold.
#include <gmock/gmock.h>

#include "support/top_p_trial.hpp"
#include "unit/select/configs.hpp"

namespace wavesort::test::selection::nucleus {
namespace {

using testing::HasSubstr;

template <class Weight>
u128 bits_of(Weight weight) {
  return detail::copy_bits<u128>(weight);
}

/// Half are probabilities, at a random temperature, and half are keys of any kind, with negative weights and NaNs.
key_vector random_weights(std::size_t n, random_source& random) {
  if (random.one_in(2)) return keys_of<float>(random.pick(all_distributions), n, random);
  const auto spread = static_cast<float>(random.length_up_to(200));
  const u64 levels = 1 + random.length_up_to(100'000);
  key_vector weights(n);
  for (u128& each : weights)
    each = bits_of(std::exp(-spread * static_cast<float>(random.below(levels)) / static_cast<float>(levels)));
  return weights;
}

std::vector<float> random_fractions(std::size_t count, random_source& random) {
  std::vector<float> p(count);
  for (float& each : p) {
    each = random.one_in(4) ? random.pick(std::array{0.F, -0.F, 1.F, 0.5F, -3.F, 2.F, INFINITY, NAN, 1e-30F})
                            : static_cast<float>(random.below(1001)) / 1000;
  }
  return p;
}

TEST(TopP, OfRows) {
  random_source random;
  for (u64 trial = 0; trial < trials(150); ++trial) {
    const some_machine machine(random);
    const std::size_t length = random_length(random);
    const std::size_t count = 1 + random.below(length <= 65 ? 40 : 3);
    const std::size_t stride = length + random.below(3);
    const top_p_trial<float> data(random_weights(count * stride, random), rows_of(count, length, stride),
                                  random_fractions(count, random));
    ASSERT_TRUE(data.selects<tiny>(rows{count, length, stride}, either_way(random))) << count << " x " << length;
  }
}

TEST(TopP, OfSegmentsThatMayOverlap) {
  random_source random;
  for (u64 trial = 0; trial < trials(80); ++trial) {
    const some_machine machine(random);
    const some_segments listed(trial % 4 == 0 ? some_windows(6000, 20'000, random) : random_segments(random),
                               random.below(2));
    const top_p_trial<float> data(random_weights(listed.in_size, random), listed.in,
                                  random_fractions(listed.capacity, random));
    ASSERT_TRUE(data.selects<tiny>(listed.shape(), either_way(random))) << listed;
  }
}

TEST(TopP, AlongAnAxis) {
  random_source random;
  for (u64 trial = 0; trial < trials(15); ++trial) {
    const some_axis lines(3000, random);
    const top_p_trial<float> data(random_weights(lines.in_size, random), lines.in,
                                  random_fractions(lines.capacity, random));
    ASSERT_TRUE(data.selects<tiny>(lines.shape())) << lines;
  }
}

template <class Weight>
void expect_ragged_rows_of() {
  random_source random;
  for (u64 trial = 0; trial < trials(26); ++trial) {
    const some_machine machine(random);
    const some_ragged_rows ragged(trial % 3 == 0 ? 64 : trial % 9 == 1 ? 40'000 : 3000, random);
    const distribution kind = all_distributions[trial % all_distributions.size()];
    const top_p_trial<Weight> data(keys_of<Weight>(kind, ragged.in_size, random), ragged.in,
                                   random_fractions(ragged.capacity, random));
    ASSERT_TRUE(data.template selects<tiny>(ragged.shape())) << name_of(kind) << ", " << ragged;
  }
}

TEST(TopP, OfRaggedRowsOfDoubles) { expect_ragged_rows_of<double>(); }
TEST(TopP, OfRaggedRowsOfHalves) { expect_ragged_rows_of<half>(); }
TEST(TopP, OfRaggedRowsOfBfloat16) { expect_ragged_rows_of<bfloat16>(); }

// Cut to their 24 leading bits as they are stored, all of these would be zero.
TEST(TopP, AddsDenormalDoubles) {
  for (const std::size_t length : {4U, 1000U}) {
    key_vector weights(length);
    std::iota(weights.begin(), weights.end(), 1);
    const top_p_trial<double> data(weights, {{0, length}}, {0.5F});
    const device_array<int> lengths(std::vector{static_cast<int>(length)});
    EXPECT_TRUE(data.selects<tiny>(ragged_rows{1, length, lengths.data()}));
    EXPECT_EQ(data.counts()[0], length == 4 ? 2U : 294U);
  }
}

// The sum reaches p times the total exactly, among ties. A wave, a block and many blocks must all stop there.
TEST(TopP, KeepsNoMoreThanReachesP) {
  for (const std::size_t length : {8U, 64U, 400U, 6000U}) {
    const top_p_trial<float> data(key_vector(length, bits_of(0.1F)), {{0, length}}, {0.25F});
    EXPECT_TRUE(data.selects<tiny>(rows{1, length}));
    EXPECT_EQ(data.counts()[0], length / 4);
  }
}

// A p that lies next to a partial sum leaves the tolerance a choice of answers, and each path must make the same.
TEST(TopP, IsTheSameOnEveryPath) {
  random_source random;
  for (u64 trial = 0; trial < trials(40); ++trial) {
    const some_machine machine(random);
    const std::size_t length = 1 + random.below(trial % 2 == 0 ? 256 : 5000);
    const top_p_trial<float> data(random_weights(length, random), {{0, length}},
                                  {1 - std::ldexp(1.F, -static_cast<int>(16 + random.below(9)))});
    ASSERT_TRUE(data.selects<tiny>(rows{1, length}));
    const std::vector<u32> counts = data.counts();
    ASSERT_TRUE(data.selects<default_config>(rows{1, length}));
    ASSERT_EQ(data.counts(), counts) << length;
  }
}

TEST(TopP, ReplaysOnNewWeightsAndLengths) {
  random_source random;
  some_ragged_rows ragged(3, 5000);
  top_p_trial<float> data(key_vector(ragged.in_size), ragged.in, {0.9F, 0.5F, 1});
  const device_buffer scratch(1 << 20);
  captured_graph graph([&](hipStream_t stream) {
    std::size_t bytes = scratch.bytes();
    return data.call<tiny>(ragged.shape())(scratch.data(), bytes, stream);
  });
  for (int replay = 0; replay < 6; ++replay) {
    ragged.draw_lengths(random);
    data.load(random_weights(ragged.in_size, random), ragged.in);
    graph.replay();
    EXPECT_TRUE(data.is_right()) << ragged;
  }
}

TEST(TopP, WritesOnlyWhatIsAskedFor) {
  const device_array<float> weights(std::vector{1.F, 4.F, -2.F, 3.F, 2.F});
  const device_array<u8> count(1);
  require(top_p<tiny>(weights.data(), nullptr, nullptr, count.data(), 5, 0.8));
  require(hipDeviceSynchronize());
  EXPECT_EQ(count.read()[0], 3);
  EXPECT_THAT(refusal(top_p<tiny>(weights.data(), nullptr, nullptr, count.data(), 256, 0.8)), HasSubstr("too narrow"));
}

TEST(TopP, TakesAPOfAnyWidth) {
  const device_array<float> weights(std::vector(4 * 64, 1.F));
  const auto counts_for = [&]<class Number, class Bits>(const Number* /*type*/, const std::vector<Bits>& bits) {
    const device_array<Bits> p(bits);
    const device_array<int> counts(4);
    require(top_p<tiny>(weights.data(), nullptr, nullptr, counts.data(), rows{4, 64},
                        reinterpret_cast<const Number*>(p.data())));
    require(hipDeviceSynchronize());
    return counts.read();
  };
  // They are 0.375, the number just above that, the least denormal, and -1.
  const std::vector expected{24, 25, 1, 1};
  EXPECT_EQ(counts_for(static_cast<half*>(nullptr), std::vector<u16>{0x3600, 0x3601, 1, 0xbc00}), expected);
  EXPECT_EQ(counts_for(static_cast<bfloat16*>(nullptr), std::vector<u16>{0x3ec0, 0x3ec1, 1, 0xbf80}), expected);
  EXPECT_EQ(counts_for(static_cast<double*>(nullptr), std::vector{0.375, 0.375 + 1e-9, 5e-324, -1.}), expected);
}

TEST(TopP, RefusesWhatIsWrong) {
  const device_array<float> weights(100);
  expected_array<float> cuts(2);
  expected_array<int> indices(2);
  expected_array<u32> counts(2);
  const auto with = [&](auto p, rows shape = {2, 50}) {
    return refusal(top_p<tiny>(weights.data(), cuts.data(), indices.data(), counts.data(), shape, p));
  };
  EXPECT_EQ(with(1.5), "p is 1.5, but must be from 0 to 1");
  EXPECT_EQ(with(-1e-9), "p is -1e-09, but must be from 0 to 1");
  EXPECT_EQ(with(NAN), "p is nan, but must be from 0 to 1");
  EXPECT_THAT(with(static_cast<float*>(nullptr)), HasSubstr("p is null"));
  EXPECT_THAT(with(cuts.data()), HasSubstr("overlaps cuts"));
  EXPECT_THAT(with(0.5, {2, 20, 50, 20}), HasSubstr("out_stride is 20"));
  EXPECT_TRUE(cuts.is_met());
  EXPECT_TRUE(indices.is_met());
  EXPECT_TRUE(counts.is_met());
}

}  // namespace
}  // namespace wavesort::test::selection::nucleus
