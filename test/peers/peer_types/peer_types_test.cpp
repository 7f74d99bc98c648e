// Types and forms of call that programs for rocPRIM and CUB have, against the standard library.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <wavesort/wavesort.hpp>

#include "support/device.hpp"
#include "support/fields.hpp"
#include "support/random.hpp"

#if defined(__CUDACC__)
#include <cuda_fp8.h>
#elif __has_include(<hip/hip_fp8.h>) && !defined(WAVESORT_EMULATOR)
#include <hip/hip_fp8.h>
#else
// NOLINTBEGIN(bugprone-reserved-identifier): they stand in for HIP's, where it has none
#define WAVESORT_STAND_IN(name) \
  struct name {                 \
    unsigned char bits;         \
  }
WAVESORT_STAND_IN(__hip_fp8_e4m3);
WAVESORT_STAND_IN(__hip_fp8_e5m2);
WAVESORT_STAND_IN(__hip_fp8_e4m3_fnuz);
WAVESORT_STAND_IN(__hip_fp8_e5m2_fnuz);
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace wavesort::test::peer_types {

/// A framework's own half.
struct own_half {
  u16 bits;
};

// These have the members of rocPRIM's. test/peers/rocprim has the real ones.
namespace peer {
struct default_config {
  using block_sort_config = default_config;
};
struct kernel_config {
  static constexpr unsigned block_size = 256;
  static constexpr unsigned items_per_thread = 4;
};
}  // namespace peer

}  // namespace wavesort::test::peer_types

template <>
struct wavesort::key_traits<wavesort::test::peer_types::own_half> {
  __host__ __device__ static half encode(const test::peer_types::own_half& key) { return detail::copy_bits<half>(key); }
};

namespace wavesort::test::peer_types {
namespace {

template <class Call>
void run(Call call) {
  submit_with_scratch(submission::direct, call);
}

/// Sorts the keys with these bits in every order, and compares with the order of their `numbers`.
template <class Key, class Bits>
void expect_orders_as(const std::vector<Bits>& bits, const std::vector<float>& numbers) {
  const device_array<Bits> keys(bits);
  const device_array<u32> indices(bits.size());
  for (const nan_order nans : {nan_order::last, nan_order::first, nan_order::greatest}) {
    for (const bool descending : {false, true}) {
      const bool nans_first = nans == nan_order::first || (nans == nan_order::greatest && descending);
      std::vector<u32> expected(bits.size());
      std::iota(expected.begin(), expected.end(), 0U);
      std::stable_sort(expected.begin(), expected.end(), [&](u32 i, u32 j) {
        const float a = numbers[i];
        const float b = numbers[j];
        if (std::isnan(a) != std::isnan(b)) return std::isnan(a) == nans_first;
        return descending ? a > b : a < b;
      });
      require(argsort(reinterpret_cast<const Key*>(keys.data()), indices.data(), bits.size(),
                      {.descending = descending, .nans = nans}));
      require(synchronize());
      EXPECT_EQ(indices.read(), expected) << static_cast<int>(nans) << (descending ? " descending" : " ascending");
    }
  }
}

/// A magnitude above `greatest` is a NaN, and so is `odd_nan`.
template <class Key>
void expect_orders_every_byte(unsigned greatest, unsigned odd_nan = 256) {
  std::vector<u8> bits;
  std::vector<float> numbers;
  for (unsigned i = 0; i < 512; ++i) {
    const unsigned byte = i * 77 % 256;
    const auto magnitude = static_cast<float>(byte % 128);
    bits.push_back(static_cast<u8>(byte));
    numbers.push_back(byte % 128 > greatest || byte == odd_nan ? NAN : byte < 128 ? magnitude : -magnitude);
  }
  expect_orders_as<Key>(bits, numbers);
  for (std::size_t i = 0; i < bits.size() * 256; ++i) {
    const auto a = detail::copy_bits<Key>(bits[i / 256]);
    const auto b = detail::copy_bits<Key>(bits[i % 256]);
    ASSERT_EQ(less<>{}(a, b), less<>{}(numbers[i / 256], numbers[i % 256]));
    ASSERT_EQ(greater<>{}(a, b), greater<>{}(numbers[i / 256], numbers[i % 256]));
  }
}

/// The bytes 1 to 32 grow faster with fewer bits of fraction. The rest are negative or NaN.
template <class Weight>
void expect_half_of_the_weight_in(int count) {
  std::vector<u8> bytes(32);
  std::iota(bytes.begin(), bytes.end(), u8{1});
  bytes.insert(bytes.end(), {0x80, 0x85, 0xff});
  const device_array<u8> weights(bytes);
  const device_array<int> counts(1);
  require(top_p(reinterpret_cast<const Weight*>(weights.data()), nullptr, nullptr, counts.data(), bytes.size(), 0.5));
  require(synchronize());
  EXPECT_EQ(counts.read()[0], count);
}

TEST(PeerTypes, FloatsOf8BitsAreWeights) {
#if defined(__CUDACC__)
  expect_half_of_the_weight_in<__nv_fp8_e4m3>(8);
  expect_half_of_the_weight_in<__nv_fp8_e5m2>(4);
#else
  expect_half_of_the_weight_in<__hip_fp8_e4m3>(8);
  expect_half_of_the_weight_in<__hip_fp8_e5m2>(4);
  expect_half_of_the_weight_in<__hip_fp8_e4m3_fnuz>(8);
  expect_half_of_the_weight_in<__hip_fp8_e5m2_fnuz>(4);
#endif
}

TEST(PeerTypes, FloatsOf8BitsAreKeys) {
#if defined(__CUDACC__)
  expect_orders_every_byte<__nv_fp8_e4m3>(0x7e);
  expect_orders_every_byte<__nv_fp8_e5m2>(0x7c);
#else
  expect_orders_every_byte<__hip_fp8_e4m3>(0x7e);
  expect_orders_every_byte<__hip_fp8_e5m2>(0x7c);
  expect_orders_every_byte<__hip_fp8_e4m3_fnuz>(0x7f, 0x80);
  expect_orders_every_byte<__hip_fp8_e5m2_fnuz>(0x7f, 0x80);
#endif
}

TEST(PeerTypes, AKeyThatEncodesAsAFloatOrdersAsOne) {
  expect_orders_as<own_half>(std::vector<u16>{0x7e00, 0x3c00, 0x8000, 0xfe00, 0x0000, 0xbc00, 0x7c00, 0x8000},
                             {NAN, 1, -0.0F, NAN, 0, -1, INFINITY, -0.0F});
}

TEST(PeerTypes, ItemsMaySpellOutTheirCopy) {
  const device_array<copied_by_hand> keys(std::vector<copied_by_hand>{3, 1, 2});
  const device_array<std::pair<int, int>> values(std::vector<std::pair<int, int>>{{0, 3}, {1, 1}, {2, 2}});
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort(scratch, bytes, keys.data(), keys.data(), values.data(), values.data(), 3, {}, stream);
  });
  EXPECT_EQ(values.read(), (std::vector<std::pair<int, int>>{{1, 1}, {2, 2}, {0, 3}}));
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return exclusive_scan(scratch, bytes, keys.data(), keys.data(), copied_by_hand(10), 3, {}, stream);
  });
  EXPECT_EQ(keys.read(), (std::vector<copied_by_hand>{10, 11, 13}));
}

/// It has state, and only the device can call it.
struct by_distance_from_day {
  int day;

  __device__ two_fields<u8, float&> operator()(trade& key) const {
    return {static_cast<u8>(key.day > day ? key.day - day : day - key.day), key.price};
  }
};

TEST(PeerTypes, ADecomposerNamesTheFields) {
  random_source random;
  std::vector<trade> trades(100'000);
  for (trade& each : trades) {
    each = {static_cast<float>(random.below(1000)) - 500, static_cast<std::int16_t>(random.below(100)),
            static_cast<u16>(random())};
  }
  const device_array<trade> keys(trades);
  const device_array<std::pair<int, int>> values(trades.size());
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return radix_sort_pairs_desc(scratch, bytes, keys.data(), keys.data(), values.data(), values.data(), trades.size(),
                                 by_distance_from_day{30}, 0, 999, stream);
  });
  const auto fields = [](const trade& key) { return std::pair(std::abs(key.day - 30), key.price); };
  std::stable_sort(trades.begin(), trades.end(), [&](const trade& a, const trade& b) { return fields(a) > fields(b); });
  EXPECT_TRUE(keys.read() == trades);
}

// In the first input's type, the second's keys would wrap round.
TEST(PeerTypes, MergeTakesInputsOfTwoTypes) {
  const device_array<u8> a(std::vector<u8>{1, 200, 250});
  const device_array<i64> b(std::vector<i64>{-5, 200, i64{1} << 40});
  const device_array<float> a_values(std::vector<float>{0.5F, 1.5F, 2.5F});
  const device_array<int> b_values(std::vector<int>{10, 11, 12});
  const device_array<i64> keys(6);
  const device_array<double> values(6);
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge(scratch, bytes, a.data(), b.data(), keys.data(), a_values.data(), b_values.data(), values.data(), 3, 3,
                 {}, stream);
  });
  EXPECT_EQ(keys.read(), (std::vector<i64>{-5, 1, 200, 200, 250, i64{1} << 40}));
  EXPECT_EQ(values.read(), (std::vector<double>{10, 0.5, 1.5, 11, 2.5, 12}));
}

struct multiples {
  int first;

  __device__ int operator[](std::ptrdiff_t i) const { return first + 2 * static_cast<int>(i); }
};

TEST(PeerTypes, OnlyTheDeviceNeedIndexOffsets) {
  const device_array<u8> keys(std::vector<u8>{4, 3, 2, 1});
  const owned_stream stream;
  require(sort_keys(keys.data(), keys.data(), segments{4, 2, multiples{0}, multiples{2}}, stream.get()));
  stream.wait();
  EXPECT_EQ(keys.read(), (std::vector<u8>{3, 4, 1, 2}));
}

struct read_on_device {
  const int* where;

  __device__ operator int() const { return *where; }
};

TEST(PeerTypes, AScanReadsItsInitOnTheDevice) {
  constexpr std::size_t n = 40'000;
  const device_array<int> ones(std::vector<int>(n, 1));
  const device_array<int> sums(n);
  const device_array<int> start(1);
  const device_buffer scratch(1 << 20);
  captured_graph graph([&](hipStream_t stream) {
    std::size_t bytes = scratch.bytes();
    return exclusive_scan(scratch.data(), bytes, ones.data(), sums.data(), read_on_device{start.data()}, n, {}, stream);
  });
  std::vector<int> expected(n);
  for (const int first : {7, -100}) {
    start.buffer().write(&first);
    graph.replay();
    std::iota(expected.begin(), expected.end(), first);
    EXPECT_TRUE(sums.read() == expected) << first;
  }
}

TEST(PeerTypes, ScansHaveEachOfRocprimsForms) {
  constexpr std::size_t n = 40'000;
  const device_array<int> ones(std::vector<int>(n, 1));
  const device_array<int> sums(n);
  const auto expect_counts_from = [&](int first, auto scan) {
    run([&](void* scratch, std::size_t& bytes, hipStream_t stream) { return scan(scratch, bytes, stream); });
    std::vector<int> expected(n);
    std::iota(expected.begin(), expected.end(), first);
    EXPECT_TRUE(sums.read() == expected) << first;
  };
  expect_counts_from(6, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, ones.data(), sums.data(), 5, n, {}, stream);
  });
  expect_counts_from(1, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return deterministic_inclusive_scan(scratch, bytes, ones.data(), sums.data(), n, plus<>{}, stream);
  });
  expect_counts_from(8, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return deterministic_inclusive_scan(scratch, bytes, ones.data(), sums.data(), 7, n, plus<>{}, stream);
  });
  expect_counts_from(9, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return deterministic_exclusive_scan(scratch, bytes, ones.data(), sums.data(), 9, n, {}, stream);
  });
}

struct derived_from_the_peers : peer::default_config {
  static constexpr unsigned small_segment = 0;
};
struct key_with_the_same_names {
  unsigned block_size;
  unsigned items_per_thread;
};
struct own_with_the_same_names : default_config, peer::kernel_config {};

static_assert(std::same_as<detail::own_config<peer::default_config>, default_config>);
static_assert(std::same_as<detail::own_config<peer::kernel_config>, default_config>);
static_assert(std::same_as<detail::own_config<own_with_the_same_names>, own_with_the_same_names>);
static_assert(derived_from_the_peers::small_segment == 0 && !detail::rocprim_config<derived_from_the_peers>);
static_assert(!detail::rocprim_config<key_with_the_same_names>);
static_assert(!detail::rocprim_config<half> && !detail::rocprim_config<int*> && !detail::rocprim_config<plus<>>);

TEST(PeerTypes, ScansSumInTheTypeThatFollowsTheOperator) {
  constexpr std::size_t n = 1000;
  const device_array<int> ones(std::vector<int>(n, 1));
  const device_array<int> start(std::vector<int>{250});
  const device_array<int> sums(n);
  const auto expect_bytes_from = [&](int first, auto scan) {
    run(scan);
    std::vector<int> expected(n);
    for (int& sum : expected) sum = first++ % 256;
    EXPECT_TRUE(sums.read() == expected) << first;
  };
  expect_bytes_from(1, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan<peer::kernel_config, int*, int*, plus<>, u8>(scratch, bytes, ones.data(), sums.data(), n, {},
                                                                       stream);
  });
  expect_bytes_from(8, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan<peer::default_config, int*, int*, int, plus<>, u8>(scratch, bytes, ones.data(), sums.data(),
                                                                             7, n, {}, stream);
  });
  expect_bytes_from(250, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return deterministic_exclusive_scan<peer::default_config, int*, int*, read_on_device, plus<>, u8>(
        scratch, bytes, ones.data(), sums.data(), {start.data()}, n, {}, stream);
  });
}

TEST(PeerTypes, TheComparatorsTypeFollowsTheArrays) {
  const device_array<u8> keys(std::vector<u8>{3, 200, 129});
  const device_array<u8> merged(5);
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort<peer::default_config, u8*, u8*, greater<>>(scratch, bytes, keys.data(), keys.data(), 3, {},
                                                                 stream);
  });
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge<peer::kernel_config, u8*, u8*, u8*, greater<>>(scratch, bytes, keys.data(), keys.data(), merged.data(),
                                                                3, 2, {}, stream);
  });
  EXPECT_EQ(merged.read(), (std::vector<u8>{200, 200, 129, 129, 3}));
}

TEST(PeerTypes, TheSearchesTakeAPeersConfig) {
  const device_array<u8> keys(std::vector<u8>{3, 3, 129});
  const device_array<u32> positions(3);
  require(lower_bound<peer::default_config>(keys.data(), 3, keys.data(), positions.data(), 3));
  EXPECT_EQ(positions.read(), (std::vector<u32>{0, 0, 2}));
  require(upper_bound<peer::kernel_config>(keys.data(), 3, keys.data(), positions.data(), 3));
  EXPECT_EQ(positions.read(), (std::vector<u32>{2, 2, 3}));
}

TEST(PeerTypes, OnlyTwoCallFunctionsTakeAnEndBitPastTheKey) {
  const device_array<u8> keys(std::vector<u8>{200, 3, 129});
  EXPECT_EQ(sort_keys(keys.data(), keys.data(), segments{3, 1, multiples{0}, multiples{3}}, {.end_bit = 9}),
            hipErrorInvalidValue);
  run([&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return segmented_radix_sort_keys(scratch, bytes, keys.data(), keys.data(), 3, 1, multiples{0}, multiples{3}, 0, 64,
                                     stream);
  });
  EXPECT_EQ(keys.read(), (std::vector<u8>{3, 129, 200}));
}

}  // namespace
}  // namespace wavesort::test::peer_types
