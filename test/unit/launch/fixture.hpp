// For the tests of what the library keeps between calls.
#pragma once

#include <gtest/gtest.h>

#include "support/device.hpp"
#include "support/sizes.hpp"

namespace wavesort::test {

/// Starts each test on a device that has just been reset, for which the library therefore keeps nothing.
class fresh_device : public testing::Test {
 protected:
  fresh_device() { require(hipDeviceReset()); }

#if defined(WAVESORT_EMULATOR)
 private:
  emulator::scoped_settings restore_;
#endif
};

/// A stream that synchronises with the null stream, unlike an `owned_stream`.
class blocking_stream {
 public:
  blocking_stream() { require(hipStreamCreate(&stream_)); }
  ~blocking_stream() { static_cast<void>(hipStreamDestroy(stream_)); }
  blocking_stream(const blocking_stream&) = delete;
  blocking_stream& operator=(const blocking_stream&) = delete;

  [[nodiscard]] hipStream_t get() const { return stream_; }

 private:
  hipStream_t stream_ = nullptr;
};

}  // namespace wavesort::test
