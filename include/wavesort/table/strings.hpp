// A column of strings as Arrow holds it, and the ways in which the sort of a table looks at them.
#pragma once

#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Arrow's bitmap of the rows that are not null. Without one, none is.
struct validity {
  const u8* bits;
  u64 offset;

  [[nodiscard]] WAVESORT_DEVICE bool has(u64 row) const {
    return bits == nullptr || (bits[(offset + row) / 8] >> (offset + row) % 8 & 1) != 0;
  }
};

/// Some of a column's bytes.
struct byte_range {
  u64 begin;
  u64 length;
};

/// The strings of a table's `rows`. No byte is read that lies outside the first offset and the last.
struct string_column {
  const u8* bytes;
  integer_array offsets;
  validity valid;
  array_extent rows;

  class reader;
};

/// A null counts as empty, and so does a string whose offsets are a fault.
class string_column::reader {
 public:
  WAVESORT_DEVICE explicit reader(const string_column& column)
      : column_(column),
        first_(larger(column.offsets[0], 0)),
        last_(column.bytes == nullptr ? first_ : column.offsets[static_cast<std::ptrdiff_t>(column.rows.count())]) {}

  WAVESORT_DEVICE byte_range operator[](u64 row) const {
    const i64 begin = column_.offsets[static_cast<std::ptrdiff_t>(row)];
    const i64 end = column_.offsets[static_cast<std::ptrdiff_t>(row + 1)];
    const bool counts = begin >= first_ && begin <= end && end <= last_ && column_.valid.has(row);
    return {static_cast<u64>(begin), counts ? static_cast<u64>(end - begin) : 0};
  }

  /// Eight bytes from `depth` on, as a number that orders as they do. Those past the end are zero.
  [[nodiscard]] WAVESORT_DEVICE u64 word(byte_range string, u64 depth) const {
    const auto count = static_cast<unsigned>(lesser(excess(string.length, depth), 8));
    if (count == 0) return 0;
    const u8* const from = column_.bytes + string.begin + depth;
    const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 8);
    const auto aligned = static_cast<i64>(string.begin + depth) - i64{skew};
    u64 little = 0;
    if (aligned >= first_ && aligned + 16 <= last_) {
      const auto* const words = reinterpret_cast<const u64*>(from - skew);
      little = words[0] >> 8 * skew | words[1] << (63 - 8 * skew) << 1;
    } else {
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < count; ++i) little |= u64{from[i]} << 8 * i;
    }
    const auto reversed = [](u64 half) { return u64{pick_bytes(static_cast<u32>(half), 0, 0x0123)}; };
    return (reversed(little) << 32 | reversed(little >> 32)) >> (64 - 8 * count) << (64 - 8 * count);
  }

  /// How many leading bytes two strings share, or `most` if that is fewer.
  [[nodiscard]] WAVESORT_DEVICE u64 shared_length(byte_range a, byte_range b, u64 most) const {
    most = lesser(most, lesser(a.length, b.length));
    WAVESORT_NO_UNROLL
    for (u64 depth = 0; depth < most; depth += 8) {
      const u64 differences = word(a, depth) ^ word(b, depth);
      if (differences != 0) return lesser(depth + (64 - bit_length(differences)) / 8, most);
    }
    return most;
  }

  [[nodiscard]] WAVESORT_DEVICE bool precedes(byte_range a, byte_range b) const {
    const u64 shared = shared_length(a, b, b.length);
    if (shared == b.length || shared == a.length) return shared != b.length;
    return column_.bytes[a.begin + shared] < column_.bytes[b.begin + shared];
  }

 private:
  const string_column& column_;
  i64 first_;
  i64 last_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
