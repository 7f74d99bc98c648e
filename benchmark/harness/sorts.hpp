// The sorts, with their types erased. The build compiles each file of instances/ once for each type, with BENCH_KEY,
// BENCH_VALUE and BENCH_TYPE defined. This header includes nothing of wavesort, so the peers are rarely rebuilt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "harness/inputs.hpp"
#include "harness/real_keys.hpp"
#include "harness/rows.hpp"

namespace bench {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

template <std::size_t Bytes>
struct alignas(16) wide_value {
  u32 words[Bytes / sizeof(u32)];
};
using B32 = wide_value<32>;
using B64 = wide_value<64>;

/// A type is named as in "u64_u32": a letter and a count of bits for the key, and again for the value if there is one.
/// After a B, the count is of bytes.
key_format format_of(const std::string& type);

/// Counts and offsets are int, for which the peers are at their fastest.
struct sort_call {
  const void* keys_in = nullptr;
  void* keys_out = nullptr;
  const void* values_in = nullptr;
  void* values_out = nullptr;
  int n = 0;
  unsigned end_bit = 0;
  int segments = 0;
  const int* offsets = nullptr;
};

/// A call with its types restored. `Value` is void for keys alone.
template <class Key, class Value>
struct typed_call {
  explicit typed_call(const sort_call& call)
      : keys_in(static_cast<const Key*>(call.keys_in)),
        keys_out(static_cast<Key*>(call.keys_out)),
        values_in(static_cast<const Value*>(call.values_in)),
        values_out(static_cast<Value*>(call.values_out)) {}

  const Key* keys_in;
  Key* keys_out;
  const Value* values_in;
  Value* values_out;
};

/// A contender that runs `Sort` on `call`.
template <auto Sort>
contender entrant(const char* name, const sort_call& call) {
  return {name, [call](void* scratch, std::size_t& bytes) { return static_cast<int>(Sort(scratch, bytes, call)); }};
}

enum class side : std::uint8_t { ours, peer };
using contender_maker = std::vector<contender> (*)(const sort_call&);

/// Enters one side's sorts under a name such as "radix/u32_u32".
struct sort_instance {
  sort_instance(const char* name, side whose, contender_maker make) noexcept;
};

/// The peer's sorts of that name, or null if the build has none.
contender_maker peer_of(const std::string& name);

struct sort_input {
  std::size_t n = 0;
  std::variant<distribution, real_kind> keys = distribution::uniform;
  unsigned end_bit = 0;  ///< 0 for the whole key
  /// For a segmented sort, makes int offsets that cover [0, n].
  std::function<buffer(arena&)> offsets = nullptr;
  double budget_milliseconds = usual_budget_milliseconds;
};

/// Adds the row "<table>/<type>/<label>", if the build has that sort and type. No two values are alike.
void add_sort_row(const std::string& table, const std::string& type, const std::string& label, const sort_input& input,
                  bool headline = false);

}  // namespace bench
