// Ranges that wait to be sorted, listed on the device by size.
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/core/search.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/task_queue.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A range that fits on chip, in one word.
class bucket {
 public:
  bucket() = default;
  WAVESORT_DEVICE explicit bucket(item_range range)
      : word_(range.begin << 24 | range.length << 8 | static_cast<u32>(range.where)) {}
  [[nodiscard]] WAVESORT_DEVICE item_range range() const {
    return {word_ >> 24, word_ >> 8 & 0xffff, static_cast<side>(word_ & 0xff)};
  }

 private:
  static_assert(max_count <= u64{1} << 40);
  u64 word_;
};

/// A range that does not. Its keys agree in all their bits from `top` up, which is zero if they are equal. The first
/// level may lower `top` on a guess, which `varying` then checks.
struct large_range {
  item_range items;
  u32 first_tile;
  u32 top;
  u32 varying;  ///< the bit length of the greatest difference among its codes, once they are counted
  u32 depth;    ///< of its tree of splitters, or zero if it is split by a digit
};

/// Splitters cut the longest array down to the chip in four levels. A range that outlasts these has defeated its
/// samples, and is split by digits instead, which is sure to end.
inline constexpr unsigned sampled_levels = 5;
/// The last level may only copy a range to the output.
inline constexpr unsigned max_levels = sampled_levels + sizeof(u128) + 1;

/// Starts as zero.
struct list_counts {
  task_counters tasks;
  u64 buckets[bucket_classes];
  u64 admitted;  ///< items in the listed segments
  u32 ranges[max_levels + 1];
  u32 tiles[max_levels + 1];
};

struct bucket_list {
  bucket* buckets;
  u64 capacity;
  unsigned longest;  ///< zero where this class is not in use
};

struct work_lists {
  list_counts* counts;
  bucket_list by_class[bucket_classes];
  large_range* ranges;  ///< two levels' worth, used in turn
  u64 range_capacity;
  unsigned tile_items;
  unsigned longest_bucket;
  unsigned window;        ///< see `push_window`
  unsigned merged_limit;  ///< the longest bucket that is made by merging

  [[nodiscard]] WAVESORT_DEVICE large_range* ranges_of(unsigned level) const {
    return ranges + level % 2 * range_capacity;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool fits_on_chip(u64 length) const { return length <= longest_bucket; }

  /// Splitters aim for buckets of up to this length. Chance makes some twice as long.
  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned usual_bucket() const { return merged_limit / 2; }

  /// The ranges that are listed hold at most n items between them, for which every list has room.
  WAVESORT_DEVICE void push_bucket(item_range range) const {
    bool pushed = false;
    WAVESORT_UNROLL
    for (unsigned c = 0; c < bucket_classes; ++c) {
      if (!pushed && range.length <= by_class[c].longest) {
        by_class[c].buckets[fetch_add(&counts->buckets[c], 1)] = bucket(range);
        pushed = true;
      }
    }
  }

  /// Equal keys that have reached the output are done, and are not listed.
  WAVESORT_DEVICE void push_large(item_range range, unsigned top, unsigned level) const {
    if (top == 0 && range.where == side::output) return;
    const u32 slot = atomicAdd(&counts->ranges[level], 1U);
    // An opaque divisor's reciprocal is not kept in registers all through the kernel.
    const u32 first_tile =
        atomicAdd(&counts->tiles[level], static_cast<u32>(ceil_div(range.length, opaque(tile_items))));
    ranges_of(level)[slot] = {range, first_tile, top, 0, 0};
  }

  WAVESORT_DEVICE void push(item_range range, unsigned top, unsigned level) const {
    if (fits_on_chip(range.length)) {
      push_bucket(range);
    } else {
      push_large(range, top, level);
    }
  }

  /// Lists the buckets of a partitioned range, with tiny neighbours merged. Multiples of `window` cut the range, each
  /// cut moving back to the start of the bucket that it falls in. Between two cuts lie that bucket, [begin, head_end),
  /// and then less than a window of others, up to `end`.
  WAVESORT_DEVICE void push_window(u64 begin, u64 head_end, u64 end, side where, unsigned top, unsigned level) const {
    const u64 split = end - begin <= merged_limit ? end : head_end;
    const bool done = top == 0 && where == side::output && split == head_end;
    WAVESORT_NO_UNROLL
    for (u64 from = done ? split : begin; from != end; from = from == begin ? split : end) {
      push({from, (from == begin ? split : end) - from, where}, top, level);
    }
  }

  /// Lists the buckets of `range`, which is partitioned by one digit. `start_of(d)` is where in it
  /// digit d begins, and its length for `radix`. `top_of(d)` is as in `large_range`. The block's `Threads` threads call
  /// together.
  template <unsigned Threads, class StartOf, class TopOf>
  WAVESORT_DEVICE void push_partitioned(item_range range, StartOf start_of, TopOf top_of, unsigned level) const {
    WAVESORT_NO_UNROLL
    for (unsigned digit = opaque(threadIdx.x); digit < radix; digit += Threads) {
      const u64 begin = start_of(digit);
      const u64 head_end = start_of(digit + 1);
      const u64 next_cut = ceil_div(head_end, opaque(window)) * window;
      if (begin + window > next_cut) continue;  // no cut falls in this bucket
      const unsigned past = first_where<2>(digit + 1, radix + 1, [&](unsigned d) { return start_of(d) > next_cut; });
      push_window(range.begin + begin, range.begin + head_end, range.begin + start_of(past - 1), range.where,
                  top_of(digit), level);
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
