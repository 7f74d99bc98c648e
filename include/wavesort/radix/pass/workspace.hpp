// The scratch of the radix sorts. Its size must not depend on the GPU, so each array is sized for the GPU family that
// needs the most. work_lists.hpp defines size classes, large ranges, levels and chunks.
#pragma once

#include <bit>
#include <wavesort/call/scratch.hpp>
#include <wavesort/radix/pass/look_back.hpp>
#include <wavesort/radix/pass/work_lists.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The smallest capacity that a size class has on any GPU that this build can run on.
template <class Job>
constexpr unsigned min_class_capacity(unsigned size_class) {
  unsigned least = ~0U;
  for (const gpu_family family : platform_families)
    least = lesser(least, capacity_of(Job::tuning::on(family).bucket[size_class]));
  return least;
}

/// An upper bound on the tiles for `n` items in `ranges` ranges, each of which may end in a partial tile.
template <class Job>
constexpr u64 max_tiles(u64 n, u64 ranges) {
  unsigned least = ~0U;
  unsigned capacity = ~0U;
  for (const gpu_family family : platform_families) {
    const tile_shape tile = Job::pass_tile(family, shared_memory_limit(family));
    least = lesser(least, even_split::shortest_tile(tile));
    capacity = lesser(capacity, capacity_of(tile));
  }
  return even_split::max_pieces(n, least, capacity) + ranges;
}

/// The longest tile of a pass on any GPU.
template <class Job>
constexpr unsigned longest_tile() {
  unsigned longest = 0;
  for (const gpu_family family : platform_families) longest = larger(longest, capacity_of(Job::pass_tile(family)));
  return longest;
}

template <class Job>
look_back_state take_chains(scratch_layout& layout, u64 tiles, plan_settings settings) {
  // A chain has fewer than 2^chain_bits items.
  const unsigned shift = excess(settings.chain_bits, static_cast<unsigned>(std::bit_width(longest_tile<Job>())));
  u32* const status = layout.take<u32>(tiles * radix);
  return {status, layout.take<u64>(((tiles >> shift) + 1) * radix), shift};
}

/// The lists and counters that the levels and the on-chip sorts work from.
struct split_space {
  work_lists lists{};
  look_back_state chains{};
  u64* starts = nullptr;  ///< `radix` words per large range: counts, and later tagged starts
  u32* range_of_tile = nullptr;
  void* splitters = nullptr;  ///< `splitters_per_tile` codes per tile; a range's tree begins at its first tile
};

template <class Job>
class list_workspace : public split_space {
 public:
  u64 tiles = 0;
  /// A size class that is launched before the large ranges are split, and so takes none of their buckets. It is
  /// `bucket_classes` if there is no such class.
  unsigned early_class = bucket_classes;

  list_workspace() = default;

  [[nodiscard]] const split_space& space() const { return *this; }

  /// Reserves scratch for `n` items. At most `medium_segments` segments go straight to a list of buckets. Classes below
  /// `first_class` are not used. The caller allocates and clears `counts`.
  list_workspace(scratch_layout& layout, list_counts* counts, u64 n, u64 medium_segments, unsigned first_class,
                 plan_settings settings)
      : n_(n), first_class_(first_class) {
    lists.counts = counts;
    lists.range_capacity = n / (min_class_capacity<Job>(largest_class) + 1);
    lists.ranges = layout.take<large_range>(2 * lists.range_capacity);
    tiles = max_tiles<Job>(n, lists.range_capacity);
    chains = take_chains<Job>(layout, tiles, settings);
    starts = layout.take<u64>(lists.range_capacity * radix);
    range_of_tile = layout.take<u32>(tiles);
    if (Job::max_digits > 1) splitters = layout.take<typename Job::wide_code>(tiles * splitters_per_tile);

    // Each chunk lists at most two buckets, after the sweep and on each level but the last. Only the first class takes
    // tiny buckets.
    constexpr unsigned levels = Job::max_digits + (Job::max_digits > 1 ? sampled_levels : 0);
    const unsigned longest_chunk = max_chunk_length(min_class_capacity<Job>(Job::tuning::usual_class));
    const auto max_buckets = [&](u64 items) {
      const u64 chunks = even_split::max_pieces(items, lesser(min_chunk_length, longest_chunk), longest_chunk) +
                         items / (min_class_capacity<Job>(largest_class) + 1);
      return lesser(medium_segments, items / (settings.small_segment + 1)) + 2 * chunks * levels;
    };
    for (unsigned c = first_class; c < bucket_classes; ++c) {
      bucket_list& list = lists.by_class[c];
      list.capacity = max_buckets(n);
      if (c != first_class) {
        list.capacity = lesser(list.capacity,
                               larger(n / (min_class_capacity<Job>(c - 1) + 1), max_buckets(lesser(n, small_input))));
      }
      list.buckets = layout.template take<bucket>(list.capacity);
    }
  }

  /// Fills in the settings that depend on the device. A small input uses only the last two classes, which saves
  /// launches. If it has more segments than those classes have resident blocks, it also uses the class that suits the
  /// `mean` segment length.
  void tune(const sort_policy& policy, unsigned multiprocessors, u64 mean = 0) {
    const even_split cut(multiprocessors);
    const tile_shape largest = policy.bucket[largest_class];
    lists.longest_bucket = capacity_of(policy.bucket[doubled_class]);
    const u64 many = n_ > mean * multiprocessors * largest.blocks ? mean : 0;
    unsigned suited = largest_class;
    while (suited != first_class_ && many != 0 && many + many / 4 <= capacity_of(policy.bucket[suited - 1])) --suited;
    for (unsigned c = first_class_; c <= largest_class; ++c) {
      if (n_ > small_input || c == suited || c == largest_class)
        lists.by_class[c].longest = capacity_of(policy.bucket[c]);
    }
    if (lists.longest_bucket > capacity_of(largest)) lists.by_class[doubled_class].longest = lists.longest_bucket;
    // A small input is bound by launch latency, so the class that has most of the work is launched first.
    const unsigned held = lists.by_class[suited].longest;
    if (n_ <= small_input && mean != 0 && mean <= held && held < lists.longest_bucket) early_class = suited;
    lists.tile_items = cut.tile_length(n_, policy.pass);
    lists.merged_limit = capacity_of(policy.bucket[Job::tuning::usual_class]);
    lists.chunk_length = cut.length(n_, 1, min_chunk_length, max_chunk_length(lists.merged_limit));
  }

 private:
  static constexpr unsigned min_chunk_length = 256;
  /// A chunk is a little shorter than `merged_limit`, to allow for the bucket that it begins in. So a chunk of tiny
  /// buckets seldom has to be listed in two parts.
  static constexpr unsigned max_chunk_length(unsigned merged_limit) { return merged_limit - merged_limit / 8; }

  u64 n_ = 0;
  unsigned first_class_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
