#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <wavesort/device/scan.hpp>

#include "support/keys.hpp"
#include "support/sizes.hpp"

namespace wavesort::test {
namespace {

/// Tiles of 128, so that 17,000 items make three levels and a look-back of several waves.
struct short_tiles : default_config {
  static constexpr tile_shape tile{64, 2};
};

template <class Config>
struct never_waiting : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
};

/// Composes maps x -> a x + b with `a` odd, each packed in one integer. The order matters.
struct then_packed {
  __host__ __device__ u64 operator()(u64 first, u64 second) const {
    const u64 a = second >> 32 | 1;
    return a * (first >> 32 | 1) << 32 | static_cast<u32>(a * first + second);
  }
};

/// A run of positions. It has no default constructor, and joining runs that are not neighbours spoils it.
struct interval {
  __host__ __device__ interval(u32 from, u32 to) : begin(from), end(to) {}
  bool operator==(const interval&) const = default;

  u32 begin;
  u32 end;
  u32 joins = 0;
};

struct join {
  __host__ __device__ interval operator()(const interval& a, const interval& b) {
    interval both(a.begin, b.end);
    both.joins = a.joins + b.joins + (a.end == b.begin ? 1 : 1U << 24);
    return both;
  }
};

template <class T>
std::vector<T> read_like(const device_array<T>& array, std::vector<T> same_size) {
  array.buffer().read(same_size.data());
  return same_size;
}

/// Both scans, one in place and one not.
template <class Config, class T, class Op = plus<>>
void expect_scans(const std::vector<T>& items, T init, Op op = {}) {
  const std::size_t n = items.size();
  for (const bool exclusive : {false, true}) {
    SCOPED_TRACE(testing::Message() << n << (exclusive ? " items, exclusive" : " items, inclusive"));
    std::vector<T> expected = items;
    T running = init;
    for (std::size_t i = 0; i < n; ++i) {
      const T through = i == 0 && !exclusive ? items[0] : static_cast<T>(op(running, items[i]));
      expected[i] = exclusive ? running : through;
      running = through;
    }
    const bool in_place = exclusive == (n % 2 == 0);
    const device_array<T> in(items, n % 3);
    const device_array<T> other(n, 1);
    const device_array<T>& out = in_place ? in : other;
    submit_with_scratch(n % 5 == 0 ? submission::captured : submission::direct, [&](void* scratch, std::size_t& bytes,
                                                                                    hipStream_t stream) {
      return exclusive ? exclusive_scan<Config>(scratch, bytes, in.data(), out.data(), init, n, op, stream)
                       : inclusive_scan<Config>(scratch, bytes, in.data(), out.data(), n, op, stream);
    });
    const std::vector<T> actual = read_like(out, items);
    const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
    EXPECT_TRUE(wrong == actual.end()) << "at item " << wrong - actual.begin();
    EXPECT_TRUE(in_place || read_like(in, items) == items);
    EXPECT_TRUE(in.guards_intact() && other.guards_intact());
  }
}

template <class T>
std::vector<T> random_items(std::size_t n, u64 mask = ~u64{0}) {
  random_source random(n);
  std::vector<T> items(n);
  for (T& item : items) item = static_cast<T>(random() & mask);
  return items;
}

constexpr std::array<std::size_t, 13> short_sizes{0, 1, 2, 63, 65, 127, 128, 129, 256, 8'321, 16'384, 16'385, 40'000};

/// Both sides of one and of two tuned tiles, and many tiles.
template <class T>
std::vector<std::size_t> tuned_sizes() {
  std::vector<std::size_t> sizes{1, 1000, on_cpu ? 70'001U : 5'000'001U};
  for (const detail::gpu_family family : detail::platform_families) {
    const std::size_t tile = detail::capacity_of(detail::scan_shape<sizeof(T), detail::shape_setting<0, 0, 1>>(family));
    sizes.insert(sizes.end(), {tile - 1, tile, tile + 1, 2 * tile, 2 * tile + 1});
  }
  return sizes;
}

TEST(Scan, SumsIntegersWithTheTunedTile) {
  for (const std::size_t n : tuned_sizes<u32>()) expect_scans<default_config>(random_items<u32>(n), u32{7});
}

TEST(Scan, KeepsTheOrderOfOperandsInOnePass) {
  for (const std::size_t n : short_sizes) expect_scans<short_tiles>(random_items<u64>(n), u64{99}, then_packed{});
}

TEST(Scan, KeepsTheOrderOfOperandsOnEveryLevel) {
  for (const std::size_t n : short_sizes) {
    std::vector<interval> items;
    items.reserve(n);
    for (u32 i = 0; i < n; ++i) items.emplace_back(i + 5, i + 6);
    expect_scans<short_tiles>(items, interval(0, 5), join{});
  }
}

TEST(Scan, WrapsNarrowIntegersAndCarriesInWideOnes) {
  expect_scans<short_tiles>(random_items<u8>(9000), u8{200});
  expect_scans<short_tiles>(random_items<u128>(9000), ~u128{0} >> 30);
}

struct tally {
  u32 counts[128];
  bool operator==(const tally&) const = default;
  __host__ __device__ tally operator+(tally other) const {
    for (unsigned i = 0; i < 128; ++i) other.counts[i] += counts[i];
    return other;
  }
};

TEST(Scan, TakesItemsOfTheLargestSize) {
  std::vector<tally> items(301);
  for (std::size_t i = 0; i < items.size(); ++i) items[i].counts[scramble(i) % 128] = 1;
  expect_scans<default_config>(items, items[9]);
}

TEST(Scan, IsExactForFloatsThatAreSmallIntegers) {
  for (const std::size_t n : tuned_sizes<float>()) expect_scans<default_config>(random_items<float>(n, 3), 2.0F);
}

TEST(Scan, AddsNoZeroOfItsOwn) {
  const device_array<float> items(std::vector<float>(30'000, -0.0F));
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return inclusive_scan(scratch, bytes, items.data(), items.data(), items.size(), {}, stream);
  });
  const std::vector<float> sums = items.read();
  EXPECT_TRUE(std::all_of(sums.begin(), sums.end(), [](float sum) { return std::signbit(sum); }));
}

TEST(Scan, GivesTheSameFloatBitsOnEveryRun) {
  std::vector<float> items = random_items<float>(on_cpu ? 60'000 : 20'000'000, 0xffffff);
  for (float& item : items) item /= 3e6F;
  const device_array<float> in(items);
  const device_array<float> out(items.size());
  std::vector<float> first;
  for (unsigned run = 0; run < 4; ++run) {
#if defined(WAVESORT_EMULATOR)
    const detail::emulator::scoped_settings restore;
    detail::emulator::set_seed(test_seed() + run);
    detail::emulator::set_resident_blocks(1 + 3 * run);
#endif
    // An `init` that is an integer does not make the sums integers.
    submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
      return exclusive_scan(scratch, bytes, in.data(), out.data(), 0, items.size(), {}, stream);
    });
    if (run == 0) first = out.read();
    EXPECT_TRUE(out.read() == first);
  }
  const double exact = std::accumulate(items.begin(), items.end() - 1, 0.0);
  EXPECT_NEAR(first.back(), exact, exact * 1e-5);
}

/// Item i is 3.
struct threes {
  __host__ __device__ u8 operator[](std::ptrdiff_t /*i*/) const { return 3; }
};

/// An output that can only be written. It counts the sums that are wrong, and whether the last one came.
struct sum_checker {
  using value_type = void;
  struct reference {
    u32* tallies;
    u64 index;
    u64 n;
    __device__ reference& operator=(u64 sum) {
      if (sum != (u64{1} << 40) + 3 * index) atomicAdd(tallies, 1U);
      if (index + 1 >= n) atomicAdd(tallies + 1, 1U);
      return *this;
    }
  };
  u32* tallies;
  u64 n;
  __host__ __device__ reference operator[](std::ptrdiff_t i) const { return {tallies, static_cast<u64>(i), n}; }
};

template <class Config>
void expect_generated_scan(u64 n) {
  const device_array<u32> tallies(std::vector<u32>{0, 0});
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return exclusive_scan<Config>(scratch, bytes, threes{}, sum_checker{tallies.data(), n}, u64{1} << 40, n, {},
                                  stream);
  });
  EXPECT_EQ(tallies.read(), (std::vector<u32>{0, 1}));
}

// On a GPU this is more than 2^32 items, in more tiles than one launch has blocks.
TEST(Scan, TakesIterators) {
  const u64 n = on_cpu ? 20'001 : (u64{1} << 32) + 77;
  expect_generated_scan<short_tiles>(n);
  expect_generated_scan<never_waiting<short_tiles>>(n);
}

TEST(Scan, ReplaysOnNewDataAndItsOwnOldScratch) {
  constexpr std::size_t n = 50'000;
  const device_array<u32> items(n);
  std::size_t bytes = 0;
  require(inclusive_scan(nullptr, bytes, items.data(), items.data(), n));
  const device_buffer scratch(bytes);
  captured_graph graph([&](hipStream_t stream) {
    return inclusive_scan(scratch.data(), bytes, items.data(), items.data(), n, {}, stream);
  });
  for (const u64 mask : {0xffU, 0xf0f0U, 1U}) {
    std::vector<u32> expected = random_items<u32>(n, mask);
    items.buffer().write(expected.data());
    graph.replay();
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    EXPECT_TRUE(items.read() == expected);
  }
}

TEST(Scan, ScratchIsNeverZeroAndNeverFalls) {
  std::array<std::size_t, 2> last{1, 1};
  for (u64 n = 0; n <= u64{1} << 38; n += 1 + n / 7) {
    std::array<std::size_t, 2> bytes{};
    require(inclusive_scan(nullptr, bytes[0], static_cast<u32*>(nullptr), static_cast<u32*>(nullptr), n));
    require(inclusive_scan(nullptr, bytes[1], static_cast<float*>(nullptr), static_cast<float*>(nullptr), n));
    ASSERT_TRUE(bytes[0] >= last[0] && bytes[1] >= last[1]) << n;
    ASSERT_LE(std::max(bytes[0], bytes[1]), 1024 + n / 20) << n;
    last = bytes;
  }
}

TEST(Scan, RefusesWhatTheHostCanSeeAndWritesNothing) {
  const std::vector<u32> items = random_items<u32>(200);
  const device_array<u32> array(items);
  u32* const data = array.data();
  const device_buffer scratch(4096);
  const auto refusal = [&](void* memory, std::size_t bytes, u32* in, u32* out, i64 n) {
    const hipError_t error = exclusive_scan(memory, bytes, in, out, 0U, n);
    return std::string(error == hipErrorInvalidValue ? last_error_message() : "");
  };
  EXPECT_NE(refusal(scratch.data(), 1, data, data, 100).find("too small"), std::string::npos);
  EXPECT_NE(refusal(scratch.data(), 4096, nullptr, data, 100).find("in is null"), std::string::npos);
  EXPECT_NE(refusal(scratch.data(), 4096, data, nullptr, 100).find("out is null"), std::string::npos);
  EXPECT_NE(refusal(scratch.data(), 4096, data, data + 1, 100).find("overlaps out"), std::string::npos);
  EXPECT_NE(refusal(data, 4096, data, data, 100).find("overlaps scratch"), std::string::npos);
  EXPECT_NE(refusal(scratch.data(), 4096, data, data, -1).find("n is -1"), std::string::npos);
  EXPECT_EQ(array.read(), items);

  std::size_t bytes = scratch.bytes();
  EXPECT_EQ(inclusive_scan(scratch.data(), bytes, static_cast<u32*>(nullptr), data, 0), hipSuccess);
}

#if defined(WAVESORT_EMULATOR)

TEST(Scan, EndsUnderAnyScheduleAndAnyNumberOfResidentBlocks) {
  const detail::emulator::scoped_settings restore;
  for (const unsigned resident : {1U, 2U, 150U}) {
    detail::emulator::set_seed(test_seed() + resident);
    detail::emulator::set_resident_blocks(resident);
    expect_scans<short_tiles>(random_items<u64>(25'000), u64{3}, then_packed{});
  }
}

template <class T>
void expect_every_failure_returned() {
  const detail::emulator::scoped_settings restore;
  const device_array<T> items(std::vector<T>(9000));
  const device_buffer scratch(4096);
  for (u64 k = 1;; ++k) {
    std::size_t bytes = scratch.bytes();
    detail::emulator::fail_call(k, hipErrorLaunchFailure);
    const hipError_t error = inclusive_scan(scratch.data(), bytes, items.data(), items.data(), items.size());
    if (detail::emulator::failure_pending()) {
      EXPECT_GT(k, 3U);
      break;
    }
    EXPECT_EQ(error, hipErrorLaunchFailure) << k;
    static_cast<void>(hipGetLastError());
  }
}

TEST(Scan, ReturnsEveryRuntimeError) {
  expect_every_failure_returned<u32>();
  expect_every_failure_returned<float>();
}

#endif

}  // namespace
}  // namespace wavesort::test
