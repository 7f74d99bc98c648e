// The moves other than a partition: a copy, a reversal, and the merge of a sorted prefix with a short sorted tail. Each
// fills one tile of the destination by working out the source of every position in it.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/core/search.hpp>
#include <wavesort/radix/tile_io.hpp>
#include <wavesort/warp/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class item_move : u32 { none, partition, copy, reverse, merge };

/// A tile has at most `Threads * Items` items. All the block's threads call together. `IsAlone` says that no other
/// block shares its multiprocessor.
template <class Job, unsigned Threads, unsigned Items, bool IsAlone = false>
class item_mover {
  static constexpr unsigned batch = items_moved_together(sizeof(typename Job::key), Items, IsAlone);
  static constexpr unsigned words_per_thread = ceil_div(Items, 32);
  using key = typename Job::key;

 public:
  struct storage {
    u32 from_tail[Threads * words_per_thread];    ///< in a merge, a bit for each item: set if it is from the tail
    u32 tail_before[Threads * words_per_thread];  ///< how many bits are set in the words before
    typename block_scan<u32, Threads>::storage scan;
  };

  /// For a reversal or a merge, the tile's range is the whole array. For a merge, `prefix` is sorted and so is the
  /// rest.
  static WAVESORT_DEVICE void run(const Job& job, item_move move, range_tile tile, item_range prefix, storage& shared) {
    const item_range range = tile.range;
    const u64 tail_before = move == item_move::merge ? flag_tail_items(job, tile, prefix, shared) : 0;
    prefetch(job, move, tile, prefix, tail_before);
    WAVESORT_NO_UNROLL
    for (unsigned first = opaque(threadIdx.x); first < tile.count; first += Threads * batch) {
      const auto position = [&](unsigned i) { return lesser(first + i * Threads, tile.count - 1); };
      u64 sources[batch];
      unrolled<batch>([&](unsigned i) { sources[i] = tile.offset + position(i); });
      if (move == item_move::reverse) reverse(job, range, sources);
      if (move == item_move::merge) {
        unrolled<batch>([&](unsigned i) {
          const u32 bits = shared.from_tail[position(i) / 32] << (31 - position(i) % 32);
          const u64 through = tail_before + shared.tail_before[position(i) / 32] + count_ones(bits);
          sources[i] = bits >> 31 != 0 ? prefix.length + through - 1 : sources[i] - through;
        });
      }

      const auto side_of = [&](unsigned i) { return sources[i] < prefix.length ? prefix.where : range.where; };
      const auto put = [&](const auto& buffers, const auto& items, unsigned part) {
        const auto to = buffers.at(tile.target, range.begin + tile.offset + first);
        unrolled<batch>([&](unsigned i) {
          if (first + i * Threads < tile.count) to.set(i * Threads, items[i], part);
        });
      };
      key keys[batch];
      unrolled<batch>([&](unsigned i) { keys[i] = job.keys.at(side_of(i), range.begin + sources[i]).get(0); });
      if constexpr (Job::has_values) {
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Job::value_pieces; ++part) {
          typename Job::piece values[batch];
          unrolled<batch>([&](unsigned i) {
            values[i] = position_as_value<Job>(sources[i]);
            if (!generates_values(job, side_of(i)))
              values[i] = job.values.at(side_of(i), range.begin + sources[i]).get(0, part);
          });
          put(job.values, values, part);
        }
      }
      put(job.keys, keys, 0);
    }
  }

 private:
  static WAVESORT_DEVICE void prefetch(const Job& job, item_move move, const range_tile& tile, item_range prefix,
                                       u64 tail_before) {
    // The sources lie together, or nearly so.
    range_tile expected = tile;
    if (move == item_move::reverse) expected.offset = tile.range.length - tile.offset - tile.count;
    if (move == item_move::merge) {
      expected = {prefix, tile.offset - tail_before,
                  static_cast<unsigned>(lesser<u64>(prefix.length + tail_before - tile.offset, tile.count)),
                  tile.target};
    }
    expect_keys<Threads>(job, expected);
    expect_values<Threads>(job, expected);
    // No other block hides this one's memory latency, so it also prefetches a later tile into L2, for whichever block
    // takes that tile.
    const u64 ahead = prefetch_distance(tile.count);
    expected.offset += move == item_move::reverse ? 0 - ahead : ahead;
    if (IsAlone && expected.offset < excess(expected.range.length, expected.count)) {
      expect_keys<Threads>(job, expected);
      expect_values<Threads>(job, expected);
    }
  }

  /// A run of equal keys keeps its own order, so each source is mirrored in the array and then within its run.
  static WAVESORT_DEVICE void reverse(const Job& job, item_range range, u64 (&sources)[batch]) {
    const auto keys = job.keys.at(range.where, 0);
    u64 mirrored[batch];
    unrolled<batch>([&](unsigned i) { sources[i] = mirrored[i] = range.length - 1 - sources[i]; });
    if (ties_have_no_order(job)) return;
    // Walks outward from each item while any of them still finds an equal key, first downward and then upward.
    WAVESORT_NO_UNROLL
    for (i64 distance = -1; distance != 0;) {
      const i64 direction = distance < 0 ? -1 : 1;
      bool tied = false;
      unrolled<batch>([&](unsigned i) {
        const u64 at = mirrored[i] + static_cast<u64>(distance);
        const bool ties = job.order(keys.get(lesser(at, range.length - 1))) == job.order(keys.get(mirrored[i]));
        if (ties && at < range.length) {
          sources[i] += static_cast<u64>(direction);
          tied = true;
        }
      });
      distance = tied ? distance + direction : direction < 0 ? 1 : 0;
    }
  }

  /// Flags the items of the tile that come from the tail, which is short. Returns how many items of the tail precede
  /// the tile. Among equal keys, those of the prefix come first.
  static WAVESORT_DEVICE u64 flag_tail_items(const Job& job, const range_tile& tile, item_range prefix,
                                             storage& shared) {
    const auto prefix_keys = job.keys.at(prefix.where, 0);
    const auto tail_keys = job.keys.at(tile.range.where, prefix.length);
    const auto tail_first = [&](u64 in_prefix, u64 in_tail) {
      return job.order(tail_keys.get(in_tail)) < job.order(prefix_keys.get(in_prefix));
    };
    unrolled<words_per_thread>([&](unsigned i) { shared.from_tail[i * Threads + opaque(threadIdx.x)] = 0; });
    __syncthreads();

    // Of every 32 lanes, half find where the tile begins in the tail, and half where it ends.
    const u64 merged = tile.offset + threadIdx.x / 16 % 2 * tile.count;
    const u64 found =
        lanes_first_where<16>(excess(merged, prefix.length), lesser(merged, tile.range.length - prefix.length),
                              [&](u64 i) { return !tail_first(merged - 1 - i, i); });
    const u64 begin = shuffle_item<32>(found, 0);
    const auto count = static_cast<unsigned>(shuffle_item<32>(found, 16) - begin);

    WAVESORT_NO_UNROLL
    for (unsigned i = threadIdx.x; i < count; i += Threads) {
      const unsigned position = i + first_where<4>(0U, tile.count - count, [&](unsigned j) {
                                  return tail_first(tile.offset - begin + j, begin + i);
                                });
      atomicOr(&shared.from_tail[position / 32], 1U << position % 32);
    }
    __syncthreads();

    u32 before[words_per_thread];
    const unsigned mine = opaque(threadIdx.x) * words_per_thread;
    unrolled<words_per_thread>([&](unsigned i) { before[i] = count_ones(shared.from_tail[mine + i]); });
    block_scan<u32, Threads>(shared.scan).exclusive(before, 0);
    unrolled<words_per_thread>([&](unsigned i) { shared.tail_before[mine + i] = before[i]; });
    __syncthreads();
    return begin;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
