#include <gtest/gtest.h>

#include <string>
#include <wavesort/device/batched_sort.hpp>

#include "support/keys.hpp"
#include "support/sizes.hpp"

namespace wavesort::test {
namespace {

struct short_buffers : default_config {
  static constexpr tile_shape on_chip{64, 3};
};

struct wide_value {
  u64 words[5];
};

static_assert(batch_limit<u8> == 4096 && batch_limit<float, u32> == 4096 && batch_limit<u64, u64> == 4096);
static_assert(batch_limit<u128, wide_value> == 2048 && batch_limit<u32, void, short_buffers> == 192);

/// Buffers that lie in one array, last first, with a guard item after each.
template <class Config, class Key, class Value = void>
class batch {
  static constexpr key_type type = key_type_of<Key>();
  static constexpr std::size_t value_bytes = std::is_void_v<Value> ? 0 : sizeof(detail::value_or_none<Value>);

 public:
  static constexpr int limit = batch_limit<Key, Value, Config>;

  explicit batch(const std::vector<int>& lengths)
      : lengths_(lengths),
        starts_(starts_of(lengths)),
        keys_(starts_.back() * sizeof(Key)),
        values_(starts_.back() * value_bytes),
        key_pointers_(pointers_into<Key>(keys_, sizeof(Key))),
        value_pointers_(pointers_into<Value>(values_, value_bytes)),
        device_lengths_(lengths) {}

  void load(distribution kind, u64 salt = 0) {
    random_source random(salt);
    bits_.clear();
    for (std::size_t b = lengths_.size(); b-- > 0;) {
      const key_vector part = make_keys(type, kind, (b == 0 ? starts_.back() : starts_[b - 1]) - starts_[b], random);
      bits_.insert(bits_.end(), part.begin(), part.end());
    }
    keys_.write(pack_keys(type, bits_).data());
    values_.write(make_values(value_bytes, bits_.size()).data());
    skipped_.buffer().fill(std::byte{0});
  }

  void set_length(std::size_t buffer, int length) {
    lengths_[buffer] = length;
    device_lengths_.buffer().write(lengths_.data());
  }

  [[nodiscard]] hipError_t enqueue(radix_order order, hipStream_t stream, bool counted = true) const {
    const batch_options how{order.descending, order.begin_bit, order.end_bit,
                            order.nans,       stream,          counted ? skipped_.data() : nullptr};
    if constexpr (std::is_void_v<Value>) {
      return batched_sort_keys<Config>(key_pointers_.data(), device_lengths_.data(), lengths_.size(), how);
    } else {
      return batched_sort_pairs<Config>(key_pointers_.data(), value_pointers_.data(), device_lengths_.data(),
                                        lengths_.size(), how);
    }
  }

  [[nodiscard]] bool is_sorted(radix_order order) const {
    key_vector keys = bits_;
    const byte_vector original = make_values(value_bytes, bits_.size());
    byte_vector values = original;
    for (std::size_t b = 0; b < lengths_.size(); ++b) {
      if (lengths_[b] < 0) continue;
      std::size_t to = starts_[b];
      const auto part = std::span(bits_).subspan(to, static_cast<std::size_t>(lengths_[b]));
      for (const std::size_t from : stable_order(type, part, order)) {
        std::copy_n(original.data() + (starts_[b] + from) * value_bytes, value_bytes, values.data() + to * value_bytes);
        keys[to++] = part[from];
      }
    }
    return keys_.read() == pack_keys(type, keys) && values_.read() == values && keys_.guards_intact() &&
           values_.guards_intact();
  }

  [[nodiscard]] bool sorts(distribution kind, radix_order order) {
    load(kind);
    submit(submission::direct, [&](hipStream_t stream) { return enqueue(order, stream); });
    return is_sorted(order);
  }

  [[nodiscard]] u64 skipped() const { return skipped_.read()[0]; }

 private:
  /// Ends in the total.
  static std::vector<std::size_t> starts_of(const std::vector<int>& lengths) {
    std::vector<std::size_t> starts(lengths.size() + 1);
    for (std::size_t b = lengths.size(); b-- > 0;) {
      starts[b] = starts.back();
      starts.back() += static_cast<std::size_t>(std::abs(lengths[b])) + 1;
    }
    return starts;
  }

  template <class T>
  std::vector<T*> pointers_into(const device_buffer& items, std::size_t item_bytes) const {
    std::vector<T*> pointers(lengths_.size());
    for (std::size_t b = 0; b < pointers.size(); ++b) {
      if (lengths_[b] != 0) pointers[b] = reinterpret_cast<T*>(items.data() + starts_[b] * item_bytes);
    }
    return pointers;
  }

  std::vector<int> lengths_;
  std::vector<std::size_t> starts_;
  key_vector bits_;
  device_buffer keys_;
  device_buffer values_;
  device_array<Key*> key_pointers_;
  device_array<Value*> value_pointers_;
  device_array<int> device_lengths_;
  device_array<u64> skipped_{1};
};

template <class Batch>
void expect_every_distribution_sorted(unsigned key_bits) {
  constexpr int limit = Batch::limit;
  Batch buffers({1, 0, 2, 63, 64, 65, limit / 3, limit - 1, limit, limit + 1, 2 * limit + limit / 2});
  random_source random;
  for (const distribution kind : all_distributions) {
    const radix_order part{.descending = random.one_in(2), .begin_bit = 3, .end_bit = key_bits - 5};
    EXPECT_TRUE(buffers.sorts(kind, random.one_in(3) ? part : radix_order{.descending = part.descending}))
        << name_of(kind);
    EXPECT_EQ(buffers.skipped(), 0U);
  }
}

using tuned_pairs = batch<default_config, u64, u32>;
using short_floats = batch<short_buffers, float>;

TEST(BatchedSort, SortsPairs) { expect_every_distribution_sorted<tuned_pairs>(64); }
TEST(BatchedSort, SortsKeysAlone) { expect_every_distribution_sorted<short_floats>(32); }
TEST(BatchedSort, SortsAUsersKeyWithWideValues) {
  expect_every_distribution_sorted<batch<short_buffers, grid_cell, wide_value>>(32);
}

TEST(BatchedSort, MergesBuffersOfAnyLengthStably) {
  using pairs = batch<short_buffers, u16, u32>;
  constexpr int limit = pairs::limit;
  random_source random;
  const auto any = static_cast<int>(random.below(on_cpu ? 9 * limit : 300'000));
  pairs buffers({2 * limit - 1, 2 * limit, 2 * limit + 1, 7, 3 * limit, 4 * limit + 1, 8 * limit, 8 * limit + any});
  for (const distribution kind : {distribution::uniform, distribution::two_values, distribution::few_values,
                                  distribution::one_outlier, distribution::sorted, distribution::reversed}) {
    EXPECT_TRUE(buffers.sorts(kind, {.descending = random.one_in(2)})) << name_of(kind);
    EXPECT_EQ(buffers.skipped(), 0U);
  }
}

TEST(BatchedSort, PlacesNaNsAsAsked) {
  short_floats buffers({5, 100, 192, 700});
  for (const nan_order nans : {nan_order::last, nan_order::first, nan_order::by_bits}) {
    for (const bool descending : {false, true}) {
      EXPECT_TRUE(buffers.sorts(distribution::edges, {.descending = descending, .nans = nans}));
    }
  }
}

TEST(BatchedSort, LeavesAndCountsBuffersThatItCannotSort) {
  tuned_pairs buffers({10, tuned_pairs::limit + 1, 0, -3, 500});
  EXPECT_TRUE(buffers.sorts(distribution::uniform, {}));
  EXPECT_EQ(buffers.skipped(), 1U);

  buffers.set_length(2, 1);  // its pointers are null
  EXPECT_TRUE(buffers.sorts(distribution::uniform, {}));
  EXPECT_EQ(buffers.skipped(), 2U);
}

TEST(BatchedSort, ReportsABufferThatItCannotSortUnlessThatIsCounted) {
  short_floats buffers({10, 0, -3, 50});
  const auto fault = [&] {
    buffers.load(distribution::uniform);
    return fault_of([&](hipStream_t stream) { return buffers.enqueue({}, stream, false); });
  };
  EXPECT_EQ(fault(), "buffer 2 has the length -3, which is negative or above 274877906944");
  EXPECT_TRUE(buffers.is_sorted({}));
  buffers.set_length(2, 3);
  EXPECT_EQ(fault(), "");
  buffers.set_length(1, 1);
  EXPECT_EQ(fault(), "buffer 1 has a null pointer, and a length of 1");
}

TEST(BatchedSort, TakesSpansAndChecksTheirSizes) {
  const device_array<float> keys(std::vector<float>{3, 1, 2});
  const device_array<float*> pointers(std::vector<float*>{keys.data()});
  const device_array<int> lengths(std::vector<int>{3});
  const std::span buffers(pointers.data(), 1);
  EXPECT_EQ(batched_sort_keys<short_buffers>(buffers, lengths.data(), 2), hipErrorInvalidValue);
  EXPECT_STREQ(last_error_message(), "keys is too small: it has 8 bytes and this call needs 16");
  require(batched_sort_keys<short_buffers>(buffers, std::span(lengths.data(), 1), 1));
  require(synchronize());
  EXPECT_EQ(keys.read(), (std::vector<float>{1, 2, 3}));
}

TEST(BatchedSort, IsOneLaunchThatReplaysOnNewLengths) {
  short_floats buffers(std::vector<int>(on_cpu ? 20 : 5000, 150));
  captured_graph graph([&](hipStream_t stream) { return buffers.enqueue({}, stream); });
  EXPECT_EQ(graph.operations(), 1U);
  buffers.load(distribution::uniform);
  graph.replay();
  EXPECT_TRUE(buffers.is_sorted({}));

  buffers.load(distribution::few_values, 1);
  buffers.set_length(3, 70);
  graph.replay();
  EXPECT_TRUE(buffers.is_sorted({}));
}

TEST(BatchedSort, RefusesWhatTheHostCanSee) {
  const device_array<float*> keys(4);
  const device_array<u8> lengths(4);
  const auto refusal = [](float* const* pointers, const u8* counts, i64 count, const batch_options& how = {}) {
    const hipError_t error = batched_sort_keys<short_buffers>(pointers, counts, count, how);
    return std::string(error == hipErrorInvalidValue ? last_error_message() : "");
  };
  EXPECT_NE(refusal(nullptr, lengths.data(), 4).find("keys is null"), std::string::npos);
  EXPECT_NE(refusal(keys.data(), nullptr, 4).find("lengths is null"), std::string::npos);
  EXPECT_NE(refusal(keys.data(), lengths.data(), -2).find("buffers is -2"), std::string::npos);
  EXPECT_NE(refusal(keys.data(), lengths.data(), 4, {.end_bit = 33}).find("bit range"), std::string::npos);
  EXPECT_EQ(refusal(nullptr, nullptr, 0), "");
}

#if defined(WAVESORT_EMULATOR)
TEST(BatchedSort, ReturnsARuntimeError) {
  const detail::emulator::scoped_settings restore;
  short_floats buffers({9});
  for (const u64 k : {1U, 2U}) {
    detail::emulator::fail_call(k, hipErrorLaunchFailure);
    EXPECT_EQ(buffers.enqueue({}, nullptr), hipErrorLaunchFailure);
    static_cast<void>(hipGetLastError());
  }
}
#endif

}  // namespace
}  // namespace wavesort::test
