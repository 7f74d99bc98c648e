// The scratch of the sorts in little memory, laid out as the public functions do but without their kernels.
#include <gtest/gtest.h>

#include <wavesort/device/low_memory_sort.hpp>

#include "support/instances/radix_instance.hpp"

namespace wavesort::test::low_memory {

/// The widest key that there may be.
struct long_record {
  u64 words[32];
};

}  // namespace wavesort::test::low_memory

template <>
struct wavesort::key_traits<wavesort::test::low_memory::long_record> {
  __host__ __device__ static test::u64 encode(const test::low_memory::long_record& key) { return key.words[31]; }
};

namespace wavesort::test::low_memory {
namespace {

/// Steps of 2%, and every length round each power of two, up to the longest array.
std::vector<u64> lengths_up_to(u64 longest) {
  std::vector<u64> lengths{longest};
  for (u64 n = 0; n < longest; n += 1 + n / 50) lengths.push_back(n);
  for (u64 power = 16; power < longest; power *= 2) lengths.insert(lengths.end(), {power - 1, power, power + 1});
  std::sort(lengths.begin(), lengths.end());
  return lengths;
}

using size_of_length = std::size_t (*)(u64);

void expect_bounded_and_rising(u64 item_bytes, size_of_length low_memory, size_of_length ordinary) {
  std::size_t before = 1;
  for (const u64 n : lengths_up_to(detail::max_count)) {
    const u64 bound = n * item_bytes / 8 + (u64{4} << 20);
    const std::size_t bytes = low_memory(n);
    ASSERT_LE(bytes, bound) << n << " items of " << item_bytes << " bytes";
    ASSERT_GE(bytes, before) << n << " items of " << item_bytes << " bytes";
    ASSERT_TRUE(ordinary(n) > bound || bytes == ordinary(n)) << n << " items of " << item_bytes << " bytes";
    before = bytes;
  }
}

template <class Key, class Value, class Operation>
std::size_t scratch_in_place(u64 n) {
  using values = std::conditional_t<std::is_void_v<Value>, detail::keys_only, detail::in_out<const Value*, Value*>>;
  return detail::scratch_of(Operation{}, detail::whole_array(n), detail::in_place<Key*>("keys", nullptr), values{});
}

template <class Key, class Value = void>
void expect_scratch_bound() {
  expect_bounded_and_rising(sizeof(Key) + (std::is_void_v<Value> ? 0 : sizeof(detail::value_or_none<Value>)),
                            scratch_in_place<Key, Value, detail::low_memory_sort<default_config>>,
                            scratch_in_place<Key, Value, detail::radix_sort<default_config>>);
}

TEST(LowMemoryScratch, IsAnEighthOfTheKeysAndNeverFalls) {
  expect_scratch_bound<u8>();
  expect_scratch_bound<u16>();
  expect_scratch_bound<float>();
  expect_scratch_bound<u64>();
  expect_scratch_bound<u128>();
  expect_scratch_bound<grid_cell>();
  expect_scratch_bound<long_record>();
}

TEST(LowMemoryScratch, IsAnEighthOfThePairsAndNeverFalls) {
  expect_scratch_bound<u8, u8>();
  expect_scratch_bound<u8, u64>();
  expect_scratch_bound<u32, u32>();
  expect_scratch_bound<u64, u32>();
  expect_scratch_bound<u16, payload<11, 1>>();
  expect_scratch_bound<u32, payload<32, 16>>();
  expect_scratch_bound<u32, payload<60'000, 4>>();
  expect_scratch_bound<u64, payload<1 << 20, 16>>();
}

}  // namespace
}  // namespace wavesort::test::low_memory
