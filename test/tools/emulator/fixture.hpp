// What the emulator's own tests share. They use nothing above the platform layer.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <string_view>
#include <vector>
#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test {

inline constexpr auto poison = static_cast<u32>(emulator::poison_word);

/// Zeroed device memory, which the emulator lets the host read directly.
template <class T = u32>
class buffer {
 public:
  explicit buffer(std::size_t count) : count_(count) {
    EXPECT_EQ(hipMalloc(&data_, count * sizeof(T)), hipSuccess);
    EXPECT_EQ(hipMemset(data_, 0, count * sizeof(T)), hipSuccess);
  }
  ~buffer() { EXPECT_EQ(hipFree(data_), hipSuccess); }
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  operator T*() const { return data_; }
  [[nodiscard]] std::vector<T> values() const { return {data_, data_ + count_}; }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

/// Each test starts with no error pending, and leaves the settings and the heap as it found them.
class fixture : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(hipDeviceSynchronize(), hipSuccess);
    EXPECT_EQ(emulator::live_allocations(), allocations_);
    (void)hipGetLastError();
  }

 private:
  emulator::scoped_settings settings_;
  std::size_t allocations_ = emulator::live_allocations();
};

inline testing::AssertionResult fault_mentions(std::string_view words) {
  if (std::string_view(emulator::last_fault()).find(words) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the last fault is: " << emulator::last_fault();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test
