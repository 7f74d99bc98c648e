// The device-side lists of ranges that still need sorting.
//
// A range that fits on chip is listed as a *bucket*. Blocks come in several *size classes*, each with its own list and
// launch, so that a short bucket does not occupy a large block. Any longer range is *large*. It is listed for a
// *level*, which is one round of splitting all the large ranges (split.hpp).
#pragma once

#include <wavesort/core/key_order.hpp>
#include <wavesort/core/search.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/task_queue.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A range that fits on chip, packed into one word.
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

/// A range that does not fit on chip. Its keys agree in all their bits from `top` up, and `top` is zero if they are
/// equal. The first level may lower `top` on the evidence of a sample, which `varying` then checks.
struct large_range {
  item_range items;
  u32 first_tile;
  u32 top;
  u32 varying;  ///< the bit length of the greatest difference among its codes, once they are counted
  u32 depth;    ///< of its tree of splitters, or zero if it is split by a digit
};

/// Splitters reduce the longest array to buckets that fit on chip in four levels. If a range is still large after this
/// many levels, its samples were misleading. It is then split by digits, which is guaranteed to terminate.
inline constexpr unsigned sampled_levels = 5;
/// The last level may only copy a range to the output.
inline constexpr unsigned max_levels = sampled_levels + sizeof(u128) + 1;

/// The lengths of the lists, and the task queue's counters. It must start as zero.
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
  large_range* ranges;  ///< two lists, which the levels use alternately
  u64 range_capacity;
  unsigned tile_items;
  unsigned longest_bucket;
  unsigned chunk_length;  ///< see `push_chunk`
  unsigned merged_limit;  ///< the longest bucket that is made by merging neighbours

  [[nodiscard]] WAVESORT_DEVICE large_range* ranges_of(unsigned level) const {
    return ranges + level % 2 * range_capacity;
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool fits_on_chip(u64 length) const { return length <= longest_bucket; }

  /// Splitters aim for buckets of up to this length. Chance makes some twice as long.
  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned usual_bucket() const { return merged_limit / 2; }

  /// The listed ranges hold at most n items in total, and every list has the capacity for that.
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
    // The divisor is opaque so that the compiler does not hold its reciprocal in registers throughout the kernel.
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

  /// Lists the buckets of one *chunk* of a partitioned range, with tiny neighbours merged. The range is cut at
  /// multiples of `chunk_length`, and each cut is moved back to the start of the bucket in which it falls. A chunk lies
  /// between two cuts: it is that bucket, [`begin`, `first_end`), and then fewer than `chunk_length` items of other
  /// buckets, up to `end`.
  WAVESORT_DEVICE void push_chunk(u64 begin, u64 first_end, u64 end, side where, unsigned top, unsigned level) const {
    const u64 split = end - begin <= merged_limit ? end : first_end;
    const bool done = top == 0 && where == side::output && split == first_end;
    WAVESORT_NO_UNROLL
    for (u64 from = done ? split : begin; from != end; from = from == begin ? split : end) {
      push({from, (from == begin ? split : end) - from, where}, top, level);
    }
  }

  /// Lists the buckets of `range`, which is partitioned by one digit. `start_of(d)` is the offset at which digit d
  /// begins, and `start_of(radix)` is the range's length. `top_of(d)` is that bucket's `large_range::top`. The block's
  /// `Threads` threads call together.
  template <unsigned Threads, class StartOf, class TopOf>
  WAVESORT_DEVICE void push_partitioned(item_range range, StartOf start_of, TopOf top_of, unsigned level) const {
    WAVESORT_NO_UNROLL
    for (unsigned digit = opaque(threadIdx.x); digit < radix; digit += Threads) {
      const u64 begin = start_of(digit);
      const u64 first_end = start_of(digit + 1);
      const u64 next_cut = ceil_div(first_end, opaque(chunk_length)) * chunk_length;
      if (begin + chunk_length > next_cut) continue;  // no cut falls in this bucket
      const unsigned past = first_where<2>(digit + 1, radix + 1, [&](unsigned d) { return start_of(d) > next_cut; });
      push_chunk(range.begin + begin, range.begin + first_end, range.begin + start_of(past - 1), range.where,
                 top_of(digit), level);
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
