// Reads and compares the strings of a column in Apache Arrow's layout: an array of bytes, and one more offset than
// there are rows. A *depth* is a byte offset into a string, usually the length of a prefix that is known to be common.
#pragma once

#include <wavesort/core/ranges.hpp>
#include <wavesort/tuning/table.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Arrow's validity bitmap, which has a set bit for each row that is not null. Without a bitmap, no row is null.
struct validity {
  const u8* bits;
  u64 offset;

  [[nodiscard]] WAVESORT_DEVICE bool has(u64 row) const {
    return bits == nullptr || (bits[(offset + row) / 8] >> (offset + row) % 8 & 1) != 0;
  }
};

/// A range of a column's bytes, usually one string.
struct byte_range {
  u64 begin;
  u64 length;
};

/// A column of `rows` strings. Only the bytes between the first offset and the last are ever read.
struct string_column {
  const u8* bytes;
  integer_array offsets;
  validity valid;
  array_extent rows;
};

/// A null is read as an empty string, and so is a string whose offsets are invalid.
class string_reader {
 public:
  WAVESORT_DEVICE explicit string_reader(const string_column& column)
      : column_(column),
        first_(larger(column.offsets[0], 0)),
        last_(column.bytes == nullptr ? first_ : column.offsets[static_cast<std::ptrdiff_t>(column.rows.count())]) {}

  WAVESORT_DEVICE byte_range operator[](u64 row) const {
    const i64 begin = column_.offsets[static_cast<std::ptrdiff_t>(row)];
    const i64 end = column_.offsets[static_cast<std::ptrdiff_t>(row + 1)];
    const bool is_valid = begin >= first_ && begin <= end && end <= last_ && column_.valid.has(row);
    return {static_cast<u64>(begin), is_valid ? static_cast<u64>(end - begin) : 0};
  }

  /// The eight bytes from `depth` on, as a big-endian number, which orders as they do. Bytes past the end are zero.
  [[nodiscard]] WAVESORT_DEVICE u64 word(byte_range string, u64 depth) const {
    const auto count = static_cast<unsigned>(lesser(excess(string.length, depth), 8));
    if (count == 0) return 0;
    const u8* const from = column_.bytes + string.begin + depth;
    const auto misalignment = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 8);
    const auto aligned = static_cast<i64>(string.begin + depth) - i64{misalignment};
    u64 little_endian = 0;
    if (aligned >= first_ && aligned + 16 <= last_) {
      little_endian = load_unaligned(string.begin + depth);
    } else {
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < count; ++i) little_endian |= u64{from[i]} << 8 * i;
    }
    const auto reversed = [](u64 half) { return u64{pick_bytes(static_cast<u32>(half), 0, 0x0123)}; };
    return (reversed(little_endian) << 32 | reversed(little_endian >> 32)) >> (64 - 8 * count) << (64 - 8 * count);
  }

  /// The length of the common prefix of two strings, up to `limit`. They are known to share `depth` bytes.
  [[nodiscard]] WAVESORT_DEVICE u64 common_prefix(byte_range a, byte_range b, u64 depth, u64 limit) const {
    limit = lesser(limit, lesser(a.length, b.length));
    WAVESORT_NO_UNROLL
    for (; depth < limit; depth += 8) {
      const u64 differences = word(a, depth) ^ word(b, depth);
      if (differences != 0) return lesser(depth + (64 - bit_length(differences)) / 8, limit);
    }
    return limit;
  }

  /// As `common_prefix`, but a whole wave calls together, with a pair of strings in each lane. A lane compares up to
  /// `longest_lane_prefix` bytes by itself. The whole wave then finishes, one at a time, the pairs that are still
  /// equal.
  [[nodiscard]] WAVESORT_DEVICE u64 common_prefix_in_wave(byte_range a, byte_range b, u64 depth, u64 limit) const {
    limit = lesser(limit, lesser(a.length, b.length));
    const u64 lane_limit = lesser(limit, depth + longest_lane_prefix);
    u64 prefix = common_prefix(a, b, depth, lane_limit);
    WAVESORT_NO_UNROLL
    for (lane_mask unfinished = ballot(prefix == lane_limit && lane_limit < limit); unfinished != 0;
         unfinished &= unfinished - 1) {
      const auto of_pair = [lane = first_lane(unfinished)](u64 number) {
        return shuffle_item<wave_size>(number, lane);
      };
      const u64 length = of_pair(limit);
      const u64 found = compare_together({of_pair(a.begin), length}, {of_pair(b.begin), length}, of_pair(prefix));
      if (lane_id() == first_lane(unfinished)) prefix = found;
    }
    return prefix;
  }

  /// Returns a negative number if `a` comes first, and zero if the two are equal. `prefix` is the exact length of their
  /// common prefix.
  [[nodiscard]] WAVESORT_DEVICE int order_at(byte_range a, byte_range b, u64 prefix) const {
    const auto next = [&](byte_range string) {
      return prefix < string.length ? column_.bytes[string.begin + prefix] : -1;
    };
    return next(a) - next(b);
  }

 private:
  static WAVESORT_DEVICE unsigned first_lane(lane_mask lanes) { return count_lanes(~lanes & (lanes - 1)); }

  /// Bytes [8i, 8i + 8) from `offset` on, as a little-endian number. It loads the aligned 8 bytes in which they begin
  /// and the next 8, so the caller must know that all 16 lie inside the column.
  [[nodiscard]] WAVESORT_DEVICE u64 load_unaligned(u64 offset, unsigned i = 0) const {
    const u8* const from = column_.bytes + offset;
    const auto misalignment = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 8);
    const auto* const words = reinterpret_cast<const u64*>(from - misalignment);
    return words[i] >> 8 * misalignment | words[i + 1] << (63 - 8 * misalignment) << 1;
  }

  /// The length of the common prefix of two strings of equal length, which are the same in every lane. They share
  /// `depth` bytes, and `depth` is at least eight so that no aligned load begins before a string. The wave skips whole
  /// chunks that are equal, and then looks for the first difference with eight bytes per lane.
  [[nodiscard]] WAVESORT_DEVICE u64 compare_together(byte_range a, byte_range b, u64 depth) const {
    constexpr unsigned wave_bytes = 8 * wave_size;
    constexpr unsigned chunk = wave_compare_words * wave_bytes;
    WAVESORT_NO_UNROLL
    for (; depth + chunk + 8 <= a.length; depth += chunk) {
      const u64 own = depth + 8 * lane_id();
      const u64 ahead =
          lesser(depth + wave_compare_prefetch_steps * chunk + 8 * wave_compare_words * lane_id(), a.length - 1);
      prefetch(column_.bytes + a.begin + ahead);
      prefetch(column_.bytes + b.begin + ahead);
      u64 differences = 0;
      unrolled<wave_compare_words>([&](unsigned i) {
        differences |= load_unaligned(a.begin + own, i * wave_size) ^ load_unaligned(b.begin + own, i * wave_size);
      });
      if (ballot(differences != 0) != 0) break;
    }
    WAVESORT_NO_UNROLL
    for (; depth < a.length; depth += wave_bytes) {
      const u64 end = lesser(depth + 8 * lane_id() + 8, a.length);
      const u64 prefix = common_prefix(a, b, depth + 8 * lane_id(), end);
      const lane_mask differing = ballot(prefix < end);
      if (differing != 0) return shuffle_item<wave_size>(prefix, first_lane(differing));
    }
    return a.length;
  }

  string_column column_;
  i64 first_;
  i64 last_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
