// Sorts whose input is made, and whose result is checked, on the device, so that size costs the host nothing.
#pragma once

#include <gtest/gtest.h>

#include "support/instances/radix_table.hpp"

namespace wavesort::test {

enum class key_pattern : u8 {
  uniform,
  heavy,  ///< three keys in four are the same
  few_values,
  small_values,
  any_magnitude,
};

inline constexpr std::array all_key_patterns{key_pattern::uniform, key_pattern::heavy, key_pattern::few_values,
                                             key_pattern::small_values, key_pattern::any_magnitude};

/// Every key is a function of its position, and every value is the low 32 bits of that. Past 2^32 items the key's
/// lowest bit holds the position's 33rd, so `order.begin_bit` must then be at least 1.
struct device_case {
  u64 n = 0;
  key_pattern pattern = key_pattern::uniform;
  radix_order order{};
  u64 segment_length = 0;  ///< zero for one segment, which is all that an array sort may be given
  bool ragged = false;     ///< each boundary moves on by up to a `segment_length`
  bool double_buffered = false;
  u64 salt = 0;
  bool as_rows =
      false;  ///< by the one-call shape, which needs whole segments that are not ragged, and no double buffers
};

/// Draws all of a case, of at most `most` items.
device_case random_device_case(const sorter& sort, u64 most, random_source& random);

/// The memory for any of some sorters, with keys of 4 or 8 bytes and values of 4 or none, and a stream to run them on.
class device_trial {
 public:
  /// Serves any case with no more items, segments or need of a spare copy than `largest`.
  device_trial(const sorter_list& sorts, const device_case& largest);

  [[nodiscard]] static u64 bytes_needed(const sorter& sort, const device_case& input);

  /// Sorts, and checks the order, the stability and that no item was lost.
  [[nodiscard]] testing::AssertionResult sorts(const sorter& sort, const device_case& input);

  /// Whether the last result is the peer library's. The first call takes the memory for the peer.
  [[nodiscard]] testing::AssertionResult matches_peer();

  [[nodiscard]] bool guards_intact() const;

 private:
  [[nodiscard]] testing::AssertionResult read_verdict(const char* fault) const;

  u64 capacity_;
  std::array<device_buffer, 2> keys_;
  std::array<device_buffer, 2> values_;
  device_buffer offsets_;
  device_buffer scratch_;
  device_buffer verdict_;
  device_buffer peer_memory_;
  owned_stream stream_;
  const sorter* sort_ = nullptr;
  device_case case_;
  const void* sorted_keys_ = nullptr;
  const u32* sorted_values_ = nullptr;
};

}  // namespace wavesort::test
