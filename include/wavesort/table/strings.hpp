// A column of strings as Arrow holds it, and the ways in which the sort of a table looks at them.
#pragma once

#include <wavesort/core/ranges.hpp>
#include <wavesort/tuning/table.hpp>
#include <wavesort/warp/match.hpp>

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
};

/// A null counts as empty, and so does a string whose offsets are a fault.
class string_reader {
 public:
  WAVESORT_DEVICE explicit string_reader(const string_column& column)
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
      little = inner_bytes(string.begin + depth);
    } else {
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < count; ++i) little |= u64{from[i]} << 8 * i;
    }
    const auto reversed = [](u64 half) { return u64{pick_bytes(static_cast<u32>(half), 0, 0x0123)}; };
    return (reversed(little) << 32 | reversed(little >> 32)) >> (64 - 8 * count) << (64 - 8 * count);
  }

  /// How many leading bytes two strings share, or `most` if that is fewer. They are known to share `depth`.
  [[nodiscard]] WAVESORT_DEVICE u64 shared_length(byte_range a, byte_range b, u64 depth, u64 most) const {
    most = lesser(most, lesser(a.length, b.length));
    WAVESORT_NO_UNROLL
    for (; depth < most; depth += 8) {
      const u64 differences = word(a, depth) ^ word(b, depth);
      if (differences != 0) return lesser(depth + (64 - bit_length(differences)) / 8, most);
    }
    return most;
  }

  /// The same, for a whole wave to call with a pair in each lane. A lane follows its own pair for a few words, and the
  /// wave then follows together, one after another, the pairs that are still equal.
  [[nodiscard]] WAVESORT_DEVICE u64 shared_length_in_wave(byte_range a, byte_range b, u64 depth, u64 most) const {
    most = lesser(most, lesser(a.length, b.length));
    const u64 alone = lesser(most, depth + longest_lane_prefix);
    u64 shared = shared_length(a, b, depth, alone);
    WAVESORT_NO_UNROLL
    for (lane_mask open = ballot(shared == alone && alone < most); open != 0; open &= open - 1) {
      const auto of_pair = [lane = first_lane(open)](u64 number) { return item_from<wave_size>(number, lane); };
      const u64 length = of_pair(most);
      const u64 found = follow_together({of_pair(a.begin), length}, {of_pair(b.begin), length}, of_pair(shared));
      if (lane_id() == first_lane(open)) shared = found;
    }
    return shared;
  }

  /// Negative if `a` comes first, and zero if the two are equal. They share just `shared` bytes.
  [[nodiscard]] WAVESORT_DEVICE int order_at(byte_range a, byte_range b, u64 shared) const {
    const auto next = [&](byte_range string) {
      return shared < string.length ? column_.bytes[string.begin + shared] : -1;
    };
    return next(a) - next(b);
  }

 private:
  static WAVESORT_DEVICE unsigned first_lane(lane_mask lanes) { return count_lanes(~lanes & (lanes - 1)); }

  /// Word `i` of the bytes from `offset` on, the first byte lowest. It reads the aligned word in which that begins, and
  /// the next.
  [[nodiscard]] WAVESORT_DEVICE u64 inner_bytes(u64 offset, unsigned i = 0) const {
    const u8* const from = column_.bytes + offset;
    const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 8);
    const auto* const words = reinterpret_cast<const u64*>(from - skew);
    return words[i] >> 8 * skew | words[i + 1] << (63 - 8 * skew) << 1;
  }

  /// All the lanes have one pair of strings of one length, which share `depth` bytes, and that is at least eight. The
  /// wave skips whole stretches that are equal, and then looks for the first difference with a word to each lane.
  [[nodiscard]] WAVESORT_DEVICE u64 follow_together(byte_range a, byte_range b, u64 depth) const {
    constexpr unsigned row = 8 * wave_size;
    constexpr unsigned stretch = followed_words * row;
    WAVESORT_NO_UNROLL
    for (; depth + stretch + 8 <= a.length; depth += stretch) {
      const u64 own = depth + 8 * followed_words * lane_id();
      const u64 ahead = lesser(own + followed_ahead * stretch, a.length - 1);
      prefetch(column_.bytes + a.begin + ahead);
      prefetch(column_.bytes + b.begin + ahead);
      u64 differences = 0;
      unrolled<followed_words>(
          [&](unsigned i) { differences |= inner_bytes(a.begin + own, i) ^ inner_bytes(b.begin + own, i); });
      if (ballot(differences != 0) != 0) break;
    }
    WAVESORT_NO_UNROLL
    for (; depth < a.length; depth += row) {
      const u64 end = lesser(depth + 8 * lane_id() + 8, a.length);
      const u64 shared = shared_length(a, b, depth + 8 * lane_id(), end);
      const lane_mask differing = ballot(shared < end);
      if (differing != 0) return item_from<wave_size>(shared, first_lane(differing));
    }
    return a.length;
  }

  string_column column_;
  i64 first_;
  i64 last_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
