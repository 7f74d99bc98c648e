// What the host can see is refused before anything is written, with a message that names the cause and the values.
#include <gtest/gtest.h>

#include <thread>
#include <wavesort/core/error.hpp>

#include "support/instances/radix_table.hpp"
#include "support/sort_trial.hpp"

namespace wavesort::test {
namespace {

void* advanced(const void* pointer, std::ptrdiff_t bytes) {
  return const_cast<std::byte*>(static_cast<const std::byte*>(pointer)) + bytes;
}

/// Starts from a good call on 1,000 pairs of 8 and 4 bytes, with double buffers or without.
class Refusal : public testing::TestWithParam<std::tuple<sorter, bool>> {
 protected:
  static bool double_buffered() { return std::get<1>(GetParam()); }
  static const sorter& sort() { return std::get<0>(GetParam()); }
  static std::string first_of(const std::string& name) { return name + (double_buffered() ? ".current()" : "_in"); }
  static std::string second_of(const std::string& name) { return name + (double_buffered() ? ".alternate()" : "_out"); }

  /// Expects `call` to be refused in all these words, and makes it good again.
  void expect_refusal(std::initializer_list<std::string> words) {
    EXPECT_EQ(trial.enqueue(call), hipErrorInvalidValue) << *words.begin();
    for (const std::string& word : words) EXPECT_PRED_FORMAT2(testing::IsSubstring, word, last_error_message());
    require(hipDeviceSynchronize());
    EXPECT_FALSE(trial.swapped());
    EXPECT_TRUE(trial.is_untouched());
    EXPECT_TRUE(trial.scratch().read() == scratch_before);
    call = trial.call();
  }

  // An odd number of digits is what exchanges double buffers.
  sort_trial trial{sort(),
                   {.n = 1000,
                    .order = {.end_bit = 24},
                    .storage = double_buffered() ? storage_plan::double_buffers : storage_plan::apart}};
  sort_call call = trial.call();
  byte_vector scratch_before = trial.scratch().read();
};

std::string refusal_name(const testing::TestParamInfo<Refusal::ParamType>& test) {
  return std::get<0>(test.param).name + (std::get<1>(test.param) ? "_double_buffers" : "");
}

INSTANTIATE_TEST_SUITE_P(, Refusal, testing::Combine(testing::ValuesIn(sorters_of("tiny_u64_u32")), testing::Bool()),
                         refusal_name);

TEST_P(Refusal, OfTooLittleScratch) {
  const std::size_t needed = call.scratch_bytes;
  for (const std::size_t given : {needed - 1, std::size_t{0}}) {
    call.scratch_bytes = given;
    expect_refusal({"scratch is too small", "has " + std::to_string(given), "needs " + std::to_string(needed)});
  }
  EXPECT_TRUE(trial.run());
}

TEST_P(Refusal, OfABadBitRangeOrCountEvenWhenAskingForTheSize) {
  for (void* const scratch : {call.scratch, static_cast<void*>(nullptr)}) {
    const auto refuse = [&](std::initializer_list<std::string> words) {
      call.scratch = scratch;
      expect_refusal(words);
    };
    call.order = {false, 9, 8};
    refuse({"bit range [9, 8)"});
    call.order = {true, 66, 70};
    refuse({"bit range [66, 64)", "[0, 64)"});
    call.order = {false, 65, all_bits};
    refuse({"bit range [65, 64)"});
    call.n = -1;
    refuse({"n is -1"});
    call.n = (i64{1} << 38) + 1;
    refuse({"n is 274877906945", "274877906944"});
    if (!sort().is_segmented()) continue;
    call.segments = -2;
    refuse({"number of segments is -2"});
    call.segments = i64{1} << 40;
    refuse({"number of segments is 1099511627776"});
  }
}

TEST_P(Refusal, OfANullPointerOnlyWithItemsToSort) {
  call.keys.first = nullptr;
  expect_refusal({first_of("keys") + " is null", "8000 bytes"});
  call.keys.second = nullptr;
  expect_refusal({second_of("keys") + " is null"});
  call.values.first = nullptr;
  expect_refusal({first_of("values") + " is null", "4000 bytes"});
  call.values.second = nullptr;
  expect_refusal({second_of("values") + " is null"});
  if (sort().is_segmented()) {
    call.begins = nullptr;
    expect_refusal({"begins is null"});
    call.ends = nullptr;
    expect_refusal({"ends is null"});
  }
  call.keys = call.values = {};
  call.begins = call.ends = nullptr;
  call.n = call.segments = 0;
  EXPECT_EQ(trial.enqueue(call), hipSuccess);
}

TEST_P(Refusal, OfAPointerWithoutItsElementsAlignment) {
  call.keys.first = advanced(call.keys.first, 4);
  expect_refusal({first_of("keys"), "is not aligned", "8 bytes"});
  call.values.second = advanced(call.values.second, 2);
  expect_refusal({second_of("values"), "is not aligned", "4 bytes"});
}

TEST_P(Refusal, OfOverlappingArrays) {
  call.keys.second = advanced(call.keys.first, 8);
  expect_refusal({"overlaps", first_of("keys"), second_of("keys")});
  call.values.second = advanced(call.values.first, -4);
  expect_refusal({"overlaps", first_of("values"), second_of("values")});
  call.n = 500;
  call.keys.second = advanced(call.keys.first, 3992);
  expect_refusal({"overlaps", first_of("keys"), second_of("keys"), "4000 bytes"});
  call.values.second = call.keys.second;
  expect_refusal({"overlaps", second_of("keys"), second_of("values")});
  call.values.second = call.keys.first;
  expect_refusal({"overlaps", first_of("keys"), second_of("values")});
  call.keys.second = call.scratch;
  expect_refusal({"overlaps", "scratch", second_of("keys")});
  if (double_buffered()) {
    call.keys.second = call.keys.first;
    expect_refusal({"overlaps", "keys.current()", "keys.alternate()"});
  }
  if (sort().is_segmented()) {
    call.ends = call.values.second;
    expect_refusal({"overlaps", "ends", second_of("values")});
  }
}

TEST(Arguments, MayBeNeighboursAndMayShareAnInput) {
  const device_array<u32> memory(std::vector<u32>{3, 1, 2, 0, 0, 0, 0, 0, 0});
  sort_call call;
  call.n = 3;
  call.keys = {memory.data(), memory.data() + 3};
  call.values = {memory.data(), memory.data() + 6};
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    call.scratch = scratch;
    call.stream = stream;
    const hipError_t error = sorter_named("auto_tuned_f32_u32").run(call);
    bytes = call.scratch_bytes;
    return error;
  });
  EXPECT_EQ(memory.read(), (std::vector<u32>{3, 1, 2, 1, 2, 3, 1, 2, 3}));
}

TEST(ErrorMessage, BelongsToItsThreadAndIsEmptyAfterASuccess) {
  const auto ask_size = [](i64 n) {
    sort_call call;
    call.n = n;
    return sorter_named("auto_tuned_u32").run(call);
  };
  ASSERT_EQ(ask_size(-5), hipErrorInvalidValue);
  std::thread([&] {
    EXPECT_STREQ(last_error_message(), "");
    EXPECT_EQ(ask_size(-6), hipErrorInvalidValue);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "n is -6", last_error_message());
  }).join();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "n is -5", last_error_message());
  EXPECT_EQ(ask_size(5), hipSuccess);
  EXPECT_STREQ(last_error_message(), "");
}

}  // namespace
}  // namespace wavesort::test
