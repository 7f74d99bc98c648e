// Runs a `sorter` on one input, and compares all the memory that it was given with what the contract promises.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <optional>

#include "support/sorter.hpp"

namespace wavesort::test {

enum class storage_plan : u8 { apart, in_place, keys_in_place, values_in_place, double_buffers };

inline constexpr std::array all_storage_plans{storage_plan::apart, storage_plan::in_place, storage_plan::keys_in_place,
                                              storage_plan::values_in_place, storage_plan::double_buffers};

struct segment {
  i64 begin;
  i64 end;
};

using segment_list = std::vector<segment>;

struct sort_case {
  std::size_t n = 0;
  distribution keys = distribution::uniform;
  std::optional<key_vector> given_keys = std::nullopt;  ///< in place of `keys`
  std::optional<segment_list> segments = std::nullopt;  ///< by default one, of the whole array
  integer_type offsets{};
  radix_order order{};
  storage_plan storage = storage_plan::apart;  ///< a sort through iterators takes `double_buffers` as `in_place`
  bool misaligned = false;                     ///< arrays get only their items' alignment, and scratch none
  submission how = submission::direct;
  u64 salt = 0;
  call_form form = call_form::two_call;
};

/// The first begins at `gap`, and each other `gap` after the last.
segment_list segments_of_lengths(const std::vector<std::size_t>& lengths, std::size_t gap = 0);

/// Those segments, in an array that ends `gap` after them.
sort_case case_of_lengths(const std::vector<std::size_t>& lengths, std::size_t gap = 0);

/// Draws the distribution, direction, bit range, storage, alignment and submission of `base`.
sort_case with_random_options(sort_case base, const sorter& sort, random_source& random);

/// Draws all of a case, of at most `most` items.
sort_case random_case(const sorter& sort, std::size_t most, random_source& random);

class sort_trial {
 public:
  /// Scratch has just the size that the sort asks for, and is dirty.
  sort_trial(const sorter& sort, const sort_case& input);

  /// Puts new keys and offsets, no different in number, in the same memory. Scratch stays as it is.
  void load(const sort_case& input);

  [[nodiscard]] sort_call call() const { return call_; }
  [[nodiscard]] const device_buffer& scratch() const { return scratch_; }

  [[nodiscard]] hipError_t enqueue(const sort_call& call);
  [[nodiscard]] hipError_t enqueue(hipStream_t stream);
  /// Enqueues as the case says, waits, and gives `is_sorted()`.
  [[nodiscard]] testing::AssertionResult run();
  /// Sorts under `debug_synchronous`, and gives what that printed.
  [[nodiscard]] std::string debug_report();

  /// Whether the last call exchanged either double buffer.
  [[nodiscard]] bool swapped() const { return swapped_; }

  /// The result is that of `std::stable_sort`, and `stayed_in_bounds()`.
  [[nodiscard]] testing::AssertionResult is_sorted() const;
  /// Guards, gaps, offsets and separate inputs are unchanged.
  [[nodiscard]] testing::AssertionResult stayed_in_bounds() const;
  /// Nothing but scratch has changed since `load`.
  [[nodiscard]] testing::AssertionResult is_untouched() const;

 private:
  /// The keys or the values.
  struct column {
    const char* name;
    std::size_t item_bytes;
    bool in_place;
    device_buffer first;
    device_buffer second;
    byte_vector original;

    column(const char* column_name, std::size_t bytes, std::size_t n, std::size_t skew, bool one_array);
    [[nodiscard]] array_pair pointers() const { return {first.data(), in_place ? first.data() : second.data()}; }
  };

  [[nodiscard]] testing::AssertionResult failure() const;
  [[nodiscard]] testing::AssertionResult changed_only(const segment_list& writable) const;
  [[nodiscard]] segment_list valid_segments() const;

  const sorter& sort_;
  sort_case case_;
  key_vector key_bits_;
  column keys_;
  column values_;
  byte_vector packed_offsets_;
  device_buffer offsets_;
  device_buffer scratch_;
  sort_call call_;
  sort_call returned_;
  bool swapped_ = false;
};

inline testing::AssertionResult sorts(const sorter& sort, const sort_case& input) {
  return sort_trial(sort, input).run();
}

/// A suite that runs on each of some sorters, instantiated with `testing::PrintToStringParamName`.
using sorter_suite = testing::TestWithParam<sorter>;

}  // namespace wavesort::test
