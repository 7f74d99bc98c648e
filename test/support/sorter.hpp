// A radix sort with its types erased, so that it is compiled once and every test can run on every type.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "support/keys.hpp"

namespace wavesort::test {

enum class sort_family : u8 { automatic, lsd, msb, segmented };

/// Which public function is called. Only the sorters that were made with `with_one_calls` take any but the first.
enum class call_form : u8 {
  two_call,
  counted,  ///< an array sort of a `device_count`, which is the end of the one segment
  argsort,  ///< an array sort that makes its 32-bit values, and allocates its scratch
  rows,     ///< a segmented sort, whose segments are of one length and leave no gap
};

/// An input and its output, or `current()` and `alternate()`, which a call updates.
struct array_pair {
  void* first = nullptr;
  void* second = nullptr;

  bool operator==(const array_pair&) const = default;
};

struct integer_type {
  unsigned bytes = 8;
  bool is_signed = true;
};

struct sort_call {
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  array_pair keys;
  array_pair values;
  bool double_buffered = false;
  i64 n = 0;
  i64 segments = 0;
  const void* begins = nullptr;
  const void* ends = nullptr;
  integer_type offsets;
  radix_order order;
  hipStream_t stream = nullptr;
  bool debug_synchronous = false;
  call_form form = call_form::two_call;
};

struct sorter {
  std::string name;  ///< the family, then the name of its instance: "msb_tiny_u64_u32"
  sort_family family;
  key_type key;
  std::size_t value_bytes;  ///< zero for keys alone
  std::size_t value_alignment;
  bool tuned;              ///< whether its shapes are the default ones
  bool takes_pointers;     ///< and double buffers; otherwise it wraps the pointers in iterators
  bool takes_any_offsets;  ///< otherwise only `i64`
  std::size_t small_segment;
  std::vector<std::size_t> capacities;  ///< of its tiles and on-chip sorts on any GPU of the platform, ascending
  hipError_t (*run)(sort_call& call);

  [[nodiscard]] bool is_segmented() const { return family == sort_family::segmented; }
  /// No block holds more.
  [[nodiscard]] std::size_t largest_block() const { return capacities.back(); }
};

std::ostream& operator<<(std::ostream& out, const sorter& sort);

}  // namespace wavesort::test
