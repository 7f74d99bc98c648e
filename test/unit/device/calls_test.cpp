#include <numeric>
#include <variant>
#include <wavesort/device/sort.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

using int_segments = segments<const int*, const int*>;
using any_shape = std::variant<std::size_t, device_count, rows, int_segments>;

/// These all share the kernels of `float` keys with 32-bit values.
enum class form : u8 { pairs, pairs_in_place, argsort, argsort_in_place, indices_only };
constexpr std::array all_forms{form::pairs, form::pairs_in_place, form::argsort, form::argsort_in_place,
                               form::indices_only};

/// Arrays for any form, and what they should hold after it.
class arrays {
 public:
  arrays(std::size_t n, form how, distribution kind = distribution::edges)
      : form_(how),
        keys_{device_array<float>(n, 1), device_array<float>(n)},
        values_{device_array<u32>(n), device_array<u32>(n, 3)} {
    load(kind);
  }

  void load(distribution kind) {
    bits_ = make_keys(key_type_of<float>(), kind, keys_[0].size(), random_);
    keys_[0].buffer().write(pack_keys(key_type_of<float>(), bits_).data());
    values_[0].buffer().write(make_values(sizeof(u32), bits_.size()).data());
    keys_[1].buffer().fill();
    values_[1].buffer().fill();
    before_ = contents();
  }

  template <class Config>
  [[nodiscard]] hipError_t sort(const any_shape& shape, const options& how) const {
    return std::visit(
        [&](const auto& each) {
          float* const keys_out = keys_[key_target()].data();
          u32* const values_out = values_[value_target()].data();
          if (form_ == form::indices_only) return argsort<Config>(keys_[0].data(), values_out, each, how);
          if (form_ >= form::argsort) return argsort<Config>(keys_[0].data(), keys_out, values_out, each, how);
          return sort_pairs<Config>(keys_[0].data(), keys_out, values_[0].data(), values_out, each, how);
        },
        shape);
  }

  template <class Config>
  [[nodiscard]] std::size_t bytes_for(const any_shape& shape) const {
    return std::visit(
        [&](const auto& each) {
          return form_ == form::indices_only ? argsort_scratch_bytes<float, u32, Config>(each)
                                             : scratch_bytes<float, u32, Config>(each);
        },
        shape);
  }

  /// Each of `ranges` is as `std::stable_sort` leaves it, and no other byte has changed.
  [[nodiscard]] testing::AssertionResult has_sorted(const segment_list& ranges, const options& how = {}) const {
    words expected = before_;
    const radix_order order{how.descending, how.begin_bit, how.end_bit, how.nans};
    for (const segment range : ranges) {
      const auto begin = static_cast<std::size_t>(range.begin);
      const auto part = std::span(bits_).subspan(begin, static_cast<std::size_t>(range.end) - begin);
      std::size_t to = begin;
      for (const std::size_t from : stable_order(key_type_of<float>(), part, order)) {
        if (form_ != form::indices_only) expected[key_target()][to] = before_[0][begin + from];
        expected[2 + value_target()][to++] = form_ >= form::argsort ? static_cast<u32>(from) : before_[2][begin + from];
      }
    }
    const words actual = contents();
    for (std::size_t a = 0; a < actual.size(); ++a) {
      const auto wrong = std::mismatch(actual[a].begin(), actual[a].end(), expected[a].begin()).first;
      if (wrong != actual[a].end() || !buffer(a).guards_intact()) {
        return testing::AssertionFailure()
               << "array " << a << " is wrong at item " << wrong - actual[a].begin() << " of " << bits_.size()
               << ", in form " << static_cast<int>(form_) << " with nans " << static_cast<int>(how.nans)
               << (how.descending ? ", descending" : "");
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  using words = std::array<std::vector<u32>, 4>;

  [[nodiscard]] std::size_t key_target() const {
    return form_ == form::pairs_in_place || form_ == form::argsort_in_place ? 0 : 1;
  }
  [[nodiscard]] std::size_t value_target() const { return form_ == form::pairs_in_place ? 0 : 1; }
  [[nodiscard]] const device_buffer& buffer(std::size_t a) const {
    return a < 2 ? keys_[a].buffer() : values_[a - 2].buffer();
  }
  [[nodiscard]] words contents() const {
    words all;
    for (std::size_t a = 0; a < all.size(); ++a) {
      all[a].resize(bits_.size());
      buffer(a).read(all[a].data());
    }
    return all;
  }

  form form_;
  random_source random_;
  key_vector bits_;
  std::array<device_array<float>, 2> keys_;
  std::array<device_array<u32>, 2> values_;
  words before_;
};

segment_list row_ranges(std::size_t count, std::size_t length) {
  return case_of_lengths(std::vector<std::size_t>(count, length)).segments.value_or(segment_list{});
}

/// Sorts with just enough dirty and misaligned scratch, or with none.
template <class Config>
testing::AssertionResult sorts_shape(const any_shape& shape, std::size_t n, const segment_list& ranges, form how,
                                     options settings, random_source& random) {
  const arrays data(n, how, random.one_in(3) ? random.pick(all_distributions) : distribution::edges);
  const device_buffer scratch(data.bytes_for<Config>(shape), 1);
  if (random.one_in(2)) settings.scratch = {scratch.data(), scratch.bytes()};
  const bool captured = random.one_in(4) && (!settings.scratch.empty() || graphs_can_allocate());
  submit(captured ? submission::captured : submission::direct, [&](hipStream_t stream) {
    settings.stream = stream;
    return data.sort<Config>(shape, settings);
  });
  if (!scratch.guards_intact()) return testing::AssertionFailure() << "the scratch was overrun";
  return data.has_sorted(ranges, settings);
}

template <class Config>
class OneCall : public testing::Test {
 protected:
  /// Calls `body(length, form, options)` on both sides of every threshold, for each NaN order and direction in turn.
  template <class Body>
  void at_every_threshold(Body body) {
    std::vector<std::size_t> limits = block_capacities<Config, float, u32>();
    limits.insert(limits.end(), {1, Config::small_segment, 3 * limits.back()});
    const bool every_order = !on_cpu || Config::tile.threads != 0;
    std::size_t turn = 0;
    for (const std::size_t limit : limits) {
      for (const std::size_t length : {limit, limit + 1}) {
        for (unsigned i = 0; i < (every_order ? 6U : 1U); ++i, ++turn) {
          body(length, all_forms[turn % 5], options{.descending = turn % 2 != 0, .nans = nan_order(turn % 3)});
        }
      }
    }
  }

  random_source random;
};

using configs = testing::Types<tiny_config, default_config>;
TYPED_TEST_SUITE(OneCall, configs);

TYPED_TEST(OneCall, SortsAnArray) {
  this->at_every_threshold([&](std::size_t n, form how, const options& settings) {
    EXPECT_TRUE(sorts_shape<TypeParam>(n, n, row_ranges(1, n), how, settings, this->random));
  });
}

TYPED_TEST(OneCall, SortsRows) {
  this->at_every_threshold([&](std::size_t length, form how, const options& settings) {
    const std::size_t count = length < 300 ? 37 : 2;
    EXPECT_TRUE(sorts_shape<TypeParam>(rows{count, length}, count * length, row_ranges(count, length), how, settings,
                                       this->random));
  });
}

TYPED_TEST(OneCall, SortsSegmentsAndLeavesGaps) {
  this->at_every_threshold([&](std::size_t length, form how, const options& settings) {
    const int end = 9 + static_cast<int>(length);
    const device_array<int> offsets(std::vector<int>{end + 2, 9, 4, 1, end + 40, end, 4, 6});
    const int_segments shape{length + 60, 4, offsets.data(), offsets.data() + 4};
    EXPECT_TRUE(sorts_shape<TypeParam>(shape, length + 60, {{end + 2, end + 40}, {9, end}, {1, 6}}, how, settings,
                                       this->random));
  });
}

TYPED_TEST(OneCall, SortsAsManyAsTheDeviceSays) {
  const std::size_t roomy = 4 * block_capacities<TypeParam, float, u32>().back();
  this->at_every_threshold([&](std::size_t live, form how, const options& settings) {
    const device_array<u64> count(std::vector<u64>{live});
    const std::size_t capacity = this->random.one_in(3) ? live + 1 : roomy;
    EXPECT_TRUE(sorts_shape<TypeParam>(device_count{count.data(), capacity}, capacity, row_ranges(1, live), how,
                                       settings, this->random));
  });
}

TYPED_TEST(OneCall, AppliesABitRangeInEveryShape) {
  const device_array<int> numbers(std::vector<int>{0, 3000});
  const int* const at = numbers.data();
  for (const unsigned end_bit : {5U, 9U, 30U}) {
    for (const any_shape& shape : {any_shape(std::size_t{3000}), any_shape(device_count{at + 1, 3000}),
                                   any_shape(rows{1, 3000}), any_shape(int_segments{3000, 1, at, at + 1})}) {
      EXPECT_TRUE(sorts_shape<TypeParam>(shape, 3000, {{0, 3000}}, this->random.pick(all_forms),
                                         {.begin_bit = 5, .end_bit = end_bit}, this->random));
    }
  }
}

TYPED_TEST(OneCall, ReplaysWithANewCountThatItClamps) {
  constexpr int capacity = on_cpu ? 12'000 : 1'000'000;
  for (const form how : {form::pairs_in_place, form::indices_only}) {
    arrays data(capacity, how);
    const device_array<int> count(1);
    const device_count shape{count.data(), capacity};
    scratch_buffer scratch;
    if (!graphs_can_allocate()) require(scratch.reserve(data.bytes_for<TypeParam>(shape)));
    captured_graph graph(
        [&](hipStream_t stream) { return data.sort<TypeParam>(shape, {.stream = stream, .scratch = scratch}); });
    for (const int live : {capacity - 1, 0, 300, -7, 1, capacity + 5, capacity / 2}) {
      data.load(live % 2 == 0 ? distribution::uniform : distribution::edges);
      count.buffer().write(&live);
      graph.replay();
      EXPECT_TRUE(data.has_sorted({{0, std::clamp(live, 0, capacity)}})) << live;
    }
  }
}

TYPED_TEST(OneCall, SortsLongRows) {
  const std::size_t length = on_cpu ? 20'001 : 400'001;
  for (const form how : {form::pairs_in_place, form::indices_only}) {
    EXPECT_TRUE(sorts_shape<TypeParam>(rows{3, length}, 3 * length, row_ranges(3, length), how, {}, this->random));
  }
}

TEST(OneCallOnAScale, PutsNaNsWhereTheOrderSays) {
  constexpr std::size_t n = 2000;
  for (std::size_t turn = 0; turn < 6; ++turn) {
    const options how{.descending = turn % 2 != 0, .nans = nan_order(turn % 3)};
    const arrays data(n, all_forms[turn % 5], distribution::measured);
    require(data.sort<tiny_config>(n, how));
    require(hipDeviceSynchronize());
    EXPECT_TRUE(data.has_sorted(row_ranges(1, n), how));
  }
}

TEST(OneCallDefaults, PutNaNsLastAndKeepZerosInOrder) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const device_array<float> keys(std::vector<float>{nan, 0.0F, -nan, -0.0F, 1.0F, -1.0F});
  const device_array<u32> indices(6);
  require(argsort(keys.data(), indices.data(), 6));
  require(hipDeviceSynchronize());
  EXPECT_EQ(indices.read(), (std::vector<u32>{5, 1, 3, 4, 0, 2}));
  require(argsort(keys.data(), indices.data(), 6, {.descending = true}));
  require(hipDeviceSynchronize());
  EXPECT_EQ(indices.read(), (std::vector<u32>{4, 1, 3, 5, 0, 2}));
}

/// Indexes its array from the far end.
template <class T>
struct backwards {
  T* last;
  __host__ __device__ T& operator[](std::ptrdiff_t i) const { return *(last - i); }
};

TEST(OneCallRanges, SortsKeysAlone) {
  random_source random;
  const key_vector bits = make_keys(key_type_of<half>(), distribution::edges, 2000, random);
  const device_array<half> keys(typed_keys<half>(bits));
  require(sort_keys<tiny_config>(keys.data(), keys.data(), short{2000}, {.nans = nan_order::first}));
  require(hipDeviceSynchronize());
  key_vector expected;
  for (const std::size_t from : stable_order(key_type_of<half>(), bits, {.nans = nan_order::first})) {
    expected.push_back(bits[from]);
  }
  EXPECT_TRUE(keys.buffer().read() == pack_keys(key_type_of<half>(), expected));
}

TEST(OneCallRanges, ArgsortTakesIteratorsAndRefusesANarrowIndex) {
  constexpr std::size_t n = 32'768;
  std::vector<u8> items(n + 1);
  for (std::size_t i = 0; i <= n; ++i) items[i] = static_cast<u8>(scramble(i));
  const device_array<u8> keys(items);
  const device_array<std::int16_t> indices(n + 1);
  const backwards<const u8> in{keys.data() + n};
  const backwards<std::int16_t> out{indices.data() + n};
  EXPECT_EQ(argsort<tiny_config>(in, out, n + 1), hipErrorInvalidValue);
  EXPECT_STREQ(last_error_message(), "the index type is too narrow: it serves up to 32768 items, and there are 32769");

  std::vector<std::int16_t> expected = indices.read();
  std::iota(expected.rbegin(), expected.rend() - 1, std::int16_t{0});
  std::stable_sort(expected.rbegin(), expected.rend() - 1,
                   [&](std::int16_t a, std::int16_t b) { return items.rbegin()[a] < items.rbegin()[b]; });
  require(argsort<tiny_config>(in, out, n));
  require(hipDeviceSynchronize());
  EXPECT_TRUE(indices.read() == expected);
}

TEST(ScratchBytes, KnowsWhichIndexTypesEachShapeTakes) {
  const int* const none = nullptr;
  EXPECT_NE((argsort_scratch_bytes<float, u8>(rows{1000, 256})), 0U);
  EXPECT_EQ((argsort_scratch_bytes<float, u8>(rows{1, 257})), 0U);
  EXPECT_NE((argsort_scratch_bytes<float, std::int8_t>(device_count{none, 128})), 0U);
  EXPECT_EQ((argsort_scratch_bytes<float, std::int8_t>(device_count{none, 129})), 0U);
  EXPECT_NE((argsort_scratch_bytes<float, u32>(segments{u64{1} << 32, 5, none, none})), 0U);
  EXPECT_NE((argsort_scratch_bytes<float, u8>(segments{(u64{1} << 32) + 1, 5, none, none})), 0U);
}

TEST(ScratchBytes, NeverFallsAndKeepsToItsBound) {
  const int* const none = nullptr;
  std::array<std::size_t, 5> last{1, 1, 1, 1, 1};
  for (u64 n = 0; n < u64{1} << 34; n += 1 + n / 9) {
    const std::array bytes{scratch_bytes<u64, u64>(7 * n), scratch_bytes<u64, u64>(device_count{none, 7 * n}),
                           scratch_bytes<u64, u64>(rows{7, n}), scratch_bytes<u64, u64>(segments{7 * n, 7, none, none}),
                           argsort_scratch_bytes<u64, i64>(rows{7, n})};
    const u64 data = 7 * n * 16;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      ASSERT_GE(bytes[i], last[i]) << n << ' ' << i;
      ASSERT_LE(bytes[i], data + data * 15 / 100 + (i == 4 ? data / 2 : 0) + (4 << 20)) << n << ' ' << i;
    }
    last = bytes;
  }
}

TEST(OneCallErrors, AreRefusedBeforeAnythingIsWrittenOrAllocated) {
  const arrays data(1000, form::indices_only);
  const device_array<float> keys(2000);
  const device_buffer scratch(data.bytes_for<tiny_config>(std::size_t{1000}));
  const int* const none = nullptr;
  const auto expect_refusal = [&](const char* words, const std::function<hipError_t(hipStream_t)>& call) {
    const captured_graph graph([&](hipStream_t stream) {
      EXPECT_EQ(call(stream), hipErrorInvalidValue) << words;
      return hipSuccess;
    });
    EXPECT_NE(std::string(last_error_message()).find(words), std::string::npos) << last_error_message();
    EXPECT_EQ(graph.operations(), 0U) << words;
  };
  const auto expect_refused = [&](const char* words, const any_shape& shape, options how = {}) {
    expect_refusal(words, [&](hipStream_t stream) {
      how.stream = stream;
      return data.sort<tiny_config>(shape, how);
    });
  };
  const std::size_t n = 1000;
  expect_refused("too small", n, {.scratch = {scratch.data(), scratch.bytes() - 1}});
  expect_refused("too small", n, {.scratch = {scratch.data(), std::size_t{0}}});
  expect_refused("bit range [9, 8)", n, {.begin_bit = 9, .end_bit = 8});
  expect_refused("no nan_order", n, {.nans = nan_order{4}});
  expect_refused("the count is null", device_count{none, n});
  expect_refused("capacity is -1", device_count{none, -1});
  expect_refused("rows is -2", rows{-2, 5});
  expect_refused("are more than", rows{u64{1} << 32, u64{1} << 32});
  expect_refused("begins is null", int_segments{n, 1, none, none});
  expect_refused("too narrow", std::size_t{1} << 33);
  expect_refusal("indices is null", [&](hipStream_t stream) {
    return argsort<tiny_config>(keys.data(), static_cast<u32*>(nullptr), n, {.stream = stream});
  });
  expect_refusal("overlaps indices", [&](hipStream_t stream) {
    return argsort<tiny_config>(keys.data(), reinterpret_cast<u32*>(keys.data()), n, {.stream = stream});
  });
  expect_refusal("overlaps scratch", [&](hipStream_t stream) {
    return argsort<tiny_config>(keys.data(), reinterpret_cast<u32*>(scratch.data() + scratch.bytes() - 4 * n), n,
                                {.stream = stream, .scratch = {scratch.data(), scratch.bytes()}});
  });
  EXPECT_TRUE(data.has_sorted({}));
}

TEST(OneCallAllocation, IsSkippedWhereThereIsNoNeed) {
  const arrays data(1000, form::argsort);
  const auto operations = [&](const any_shape& shape) {
    return captured_graph([&](hipStream_t stream) { return data.sort<tiny_config>(shape, {.stream = stream}); })
        .operations();
  };
  const int* const none = nullptr;
  EXPECT_EQ(operations(std::size_t{0}), 0U);
  EXPECT_EQ(operations(device_count{none, 0}), 0U);
  EXPECT_EQ(operations(rows{0, 9}), 0U);
  EXPECT_EQ(operations(rows{9, 0}), 0U);
  EXPECT_EQ(operations(int_segments{1000, 0, none, none}), 0U);
  EXPECT_EQ(operations(rows{10, 100}), 1U);
}

TEST(ScratchBuffer, GrowsOnlyWhenItMustAndMoves) {
  scratch_buffer scratch;
  const arrays data(5000, form::pairs);
  const std::size_t bytes = data.bytes_for<tiny_config>(std::size_t{5000});
  require(scratch.reserve(10));
  require(scratch.reserve(bytes));
  const std::byte* const memory = scratch.data();
  require(scratch.reserve(bytes - 1));
  scratch_buffer moved;
  moved = std::move(scratch);
  EXPECT_EQ(moved.data(), memory);
  EXPECT_EQ(moved.size(), bytes);
  require(data.sort<tiny_config>(std::size_t{5000}, {.scratch = moved}));
  require(hipDeviceSynchronize());
  EXPECT_TRUE(data.has_sorted({{0, 5000}}));
}

#if defined(WAVESORT_EMULATOR)

TEST(OneCallAllocation, IsFreedWhicheverStepFails) {
  const detail::emulator::scoped_settings restore;
  const arrays data(2000, form::indices_only);
  const device_array<int> numbers(std::vector<int>{0, 2000});
  const int* const at = numbers.data();
  require(data.sort<tiny_config>(int_segments{2000, 1, at, at + 1}, {}));  // allocates the log of faults
  require(release_scratch());
  const std::size_t allocations = detail::emulator::live_allocations();
  for (const any_shape& shape : {any_shape(std::size_t{2000}), any_shape(device_count{at + 1, 2000}),
                                 any_shape(rows{2, 1000}), any_shape(int_segments{2000, 1, at, at + 1})}) {
    u64 failures = 0;
    for (bool failed = true; failed; failures += failed ? 1 : 0) {
      detail::emulator::fail_call(failures + 1, hipErrorUnknown);
      const hipError_t error = data.sort<tiny_config>(shape, {});
      failed = !detail::emulator::failure_pending();
      EXPECT_EQ(error, failed ? hipErrorUnknown : hipSuccess);
      require(release_scratch());
      EXPECT_EQ(detail::emulator::live_allocations(), allocations);
      static_cast<void>(hipGetLastError());
    }
    EXPECT_GE(failures, 4U);
  }
}

TEST(ScratchBuffer, ReportsAFailureAndLeaksNothing) {
  const detail::emulator::scoped_settings restore;
  require(release_scratch());
  const std::size_t allocations = detail::emulator::live_allocations();
  {
    scratch_buffer scratch;
    require(scratch.reserve(100));
    detail::emulator::fail_call(1, hipErrorOutOfMemory);
    EXPECT_EQ(scratch.reserve(200), hipErrorOutOfMemory);
    EXPECT_NE(std::string(last_error_message()).find("200 bytes"), std::string::npos);
    EXPECT_EQ(scratch.size(), 0U);
    static_cast<void>(hipGetLastError());
    require(scratch.reserve(300));
  }
  EXPECT_EQ(detail::emulator::live_allocations(), allocations);
}

#endif

}  // namespace
}  // namespace wavesort::test
