// The bottom level: one block sorts one range on chip, stably.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>
#include <wavesort/block/scan.hpp>
#include <wavesort/kernel/ranked_code.hpp>
#include <wavesort/kernel/tile_io.hpp>

namespace wavesort::detail {

/// A counting pass goes first. It interpolates each key between the least and the greatest into one of `count` bins,
/// and each key then ranks itself among the few in its bin. Where the bins are uneven, their counts serve as a
/// piecewise-linear map and the keys are binned again. Where one is still crowded, the bitonic sort does it all, so no
/// input is quadratic.
template <class Job, unsigned Threads, unsigned Items>
class bucket_sort {
  using key = typename Job::key;
  using code = typename Job::code;
  using wide_code = std::conditional_t<(sizeof(code) < 4), u32, code>;
  using layout = striped_layout<Threads, Items>;
  using bitonic = block_bitonic_sort<ranked_code<code>, Threads, Items>;
  using ranks = u32[Items];

  // A spot is a bin above a fraction. An entry in a bin is that fraction above the item's position.
  static constexpr unsigned fraction_bits = 17;
  static constexpr u32 fraction_mask = (1U << fraction_bits) - 1;
  static constexpr unsigned position_bits = 32 - fraction_bits;
  // A scanned bin is its start, its count (saturated) and a cursor.
  static constexpr unsigned cursor_bits = 6;
  static constexpr unsigned start_shift = 18;
  static constexpr u32 most_count = (1U << (start_shift - cursor_bits)) - 1;
  static constexpr unsigned bins_per_thread = Items | 1;  // an odd stride meets no bank twice
  static_assert(Threads * Items <= 1U << (32 - start_shift), "wavesort: a block sorts at most 16,384 items on chip");
  static_assert(crowded_bin < 1U << cursor_bits);

 public:
  struct storage {
    union {
      struct {
        tile_stage<Job, Threads * Items> stage;
        u32 words[Threads * bins_per_thread];  ///< the bins, and later their entries
      } counting;
      typename bitonic::storage network;
    } main;
    typename block_scan<u32, Threads>::storage scan;
    wide_code extremes[2][Threads / min_wave_size];
  };

  /// Sorts `range`, which is not empty, into the same place in the output. Put a barrier between two calls.
  static WAVESORT_DEVICE void run(const Job& job, item_range range, storage& shared) {
    const auto count = static_cast<unsigned>(range.length);
    const layout tile(count);
    auto& stage = shared.main.counting.stage;
    ranks rank{};
    find_ranks(job, range, tile, shared, rank);

    key keys[Items]{};
    for_held<Items>(tile, [&](unsigned i) { keys[i] = stage.keys[tile.position(i)]; });
    __syncthreads();
    for_held<Items>(tile, [&](unsigned i) { stage.keys[rank[i]] = keys[i]; });
    [[maybe_unused]] value_mover<Job, Items, layout> values(job, range, 0, tile);
    __syncthreads();
    const auto keys_out = job.keys.at(side::output, range.begin + threadIdx.x);
    for_held<Items>(tile, [&](unsigned i) { keys_out.set(i * Threads, stage.keys[tile.position(i)]); });
    if constexpr (Job::has_values) {
      const auto values_out = job.values.at(side::output, range.begin + threadIdx.x);
      values.deliver(stage, rank, tile,
                     [&](unsigned i, const auto& piece, unsigned part) { values_out.set(i * Threads, piece, part); });
    }
  }

 private:
  /// Leaves the keys in the stage, in their first order.
  static WAVESORT_DEVICE void find_ranks(const Job& job, item_range range, const layout& tile, storage& shared,
                                         ranks& rank) {
    const auto count = static_cast<unsigned>(range.length);
    u32* const words = shared.main.counting.words;
    u32 spots[Items]{};
    const bool exact = interpolate(job, range, tile, shared, spots);

    bool crowded = false;
    WAVESORT_NO_UNROLL
    for (unsigned limit = uneven_bin;; limit = crowded_bin) {
      crowded = count_bins(count, tile, spots, shared, limit);
      if (!crowded || limit == crowded_bin) break;
      for_held<Items>(tile, [&](unsigned i) {
        const u32 bin = words[spots[i] >> fraction_bits];
        spots[i] = (bin >> start_shift << fraction_bits) + (spots[i] & fraction_mask) * count_in(bin);
      });
      __syncthreads();
      clear_bins(count, shared);
      __syncthreads();
    }
    if (crowded) {
      rank_by_network(job, range, tile, shared, rank);
      return;
    }

    // Atomics fill a bin in no fixed order. The position in each entry restores it.
    for_held<Items>(tile, [&](unsigned i) { rank[i] = atomicAdd(&words[spots[i] >> fraction_bits], 1U); });
    __syncthreads();
    for_held<Items>(tile, [&](unsigned i) {
      words[(rank[i] >> start_shift) + cursor_in(rank[i])] = spots[i] << position_bits | tile.position(i);
    });
    __syncthreads();
    for_held<Items>(tile, [&](unsigned i) {
      rank[i] = rank_in_bin(job, shared, rank[i], spots[i] << position_bits | tile.position(i), exact);
    });
  }

  static WAVESORT_DEVICE u32 count_in(u32 bin) { return bin >> cursor_bits & most_count; }
  static WAVESORT_DEVICE u32 cursor_in(u32 bin) { return bin & ((1U << cursor_bits) - 1); }

  static WAVESORT_DEVICE void clear_bins(unsigned count, storage& shared) {
    const unsigned scanned = ceil_div(count, bins_per_thread) * bins_per_thread;
    for (unsigned bin = threadIdx.x; bin < scanned; bin += Threads) shared.main.counting.words[bin] = 0;
  }

  /// Loads and stages the keys, clears the bins, and maps each code to a spot, keeping their order. Returns whether
  /// different codes are sure to have different spots.
  static WAVESORT_DEVICE bool interpolate(const Job& job, item_range range, const layout& tile, storage& shared,
                                          u32 (&spots)[Items]) {
    const auto count = static_cast<unsigned>(range.length);
    key keys[Items]{};
    load_keys(job, range, 0, tile, keys);
    clear_bins(count, shared);
    wide_code codes[Items]{};
    wide_code least = ~wide_code{0};
    wide_code greatest = 0;
    for_held<Items>(tile, [&](unsigned i) {
      shared.main.counting.stage.keys[tile.position(i)] = keys[i];
      codes[i] = job.order(keys[i]);
      least = lesser(least, codes[i]);
      greatest = larger(greatest, codes[i]);
    });
    const wide_code mine[2] = {wave_greatest<wide_code>(~least), wave_greatest(greatest)};
    if (lane_id() == 0) {
      shared.extremes[0][threadIdx.x / wave_size] = mine[0];
      shared.extremes[1][threadIdx.x / wave_size] = mine[1];
    }
    __syncthreads();
    const unsigned wave = lesser(lane_id(), Threads / wave_size - 1);
    least = ~wave_greatest(shared.extremes[0][wave]);
    const wide_code span = (wave_greatest(shared.extremes[1][wave]) - least) | 1;

    const unsigned span_bits = bit_length(span);
    const auto leading_word = [&](wide_code x) {
      return static_cast<u32>(x << (bits_in<wide_code> - span_bits) >> (bits_in<wide_code> - 32));
    };
    // Rounded down, so that the greatest code falls short of bin `count`.
    const u32 scale = (count << fraction_bits) / ((leading_word(span) >> 16) + 1) << 16;
    for_held<Items>(tile, [&](unsigned i) { spots[i] = __umulhi(leading_word(codes[i] - least), scale); });
    // The spots of neighbouring codes are scale / 2^spread apart. Codes have no bits below the range.
    const unsigned spread = excess(span_bits, job.order.begin_bit);
    return spread < 32 && scale >> spread != 0;
  }

  /// Counts the spots into cleared bins and scans them. Returns whether a bin has more than `limit`.
  static WAVESORT_DEVICE bool count_bins(unsigned count, const layout& tile, const u32 (&spots)[Items], storage& shared,
                                         unsigned limit) {
    u32* const words = shared.main.counting.words;
    for_held<Items>(tile, [&](unsigned i) { atomicAdd(&words[spots[i] >> fraction_bits], 1U); });
    __syncthreads();
    u32* const mine = words + threadIdx.x * bins_per_thread;
    const bool has_bins = threadIdx.x * bins_per_thread < count;
    u32 counts[bins_per_thread]{};
    u32 start = 0;
    u32 fullest = 0;
    if (has_bins) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < bins_per_thread; ++i) {
        counts[i] = mine[i];
        start += counts[i];
        fullest = larger(fullest, counts[i]);
      }
    }
    block_scan<u32, Threads>(shared.scan).exclusive(start, 0);
    if (has_bins) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < bins_per_thread; ++i) {
        mine[i] = start << start_shift | lesser(counts[i], most_count) << cursor_bits;
        start += counts[i];
      }
    }
    return __syncthreads_or(fullest > limit) != 0;
  }

  static WAVESORT_DEVICE u32 rank_in_bin(const Job& job, const storage& shared, u32 bin, u32 mine, bool exact) {
    constexpr u32 position_mask = (1U << position_bits) - 1;
    const u32* const entries = shared.main.counting.words + (bin >> start_shift);
    const u32 others = count_in(bin) - 1;
    u32 rank = 0;
    u32 nearest = ~0U;
    WAVESORT_NO_UNROLL
    for (u32 j = 0; j < others; ++j) {
      const u32 other = entries[j < cursor_in(bin) ? j : j + 1];
      rank += other < mine ? 1 : 0;
      nearest = lesser(nearest, other ^ mine);
    }
    if (!exact && nearest <= position_mask) {
      // Two fractions are equal, which says nothing of the codes.
      const auto ranked = [&](u32 entry) {
        const u32 position = entry & position_mask;
        return ranked_code<code>(job.order(shared.main.counting.stage.keys[position]), position);
      };
      rank = 0;
      WAVESORT_NO_UNROLL
      for (u32 j = 0; j <= others; ++j) rank += ranked(entries[j]) < ranked(mine) ? 1U : 0U;
    }
    return (bin >> start_shift) + rank;
  }

  static WAVESORT_DEVICE void rank_by_network(const Job& job, item_range range, const layout& tile, storage& shared,
                                              ranks& rank) {
    const auto count = static_cast<unsigned>(range.length);
    auto& stage = shared.main.counting.stage;
    // The network may take the items in any order. Threads [0, busy) take them striped, and pad their last row.
    const unsigned busy = ceil_div(count, Items);
    ranked_code<code> items[Items];
    bool descent = false;
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      const unsigned position = i * busy + threadIdx.x;
      code mine = static_cast<code>(~code{0});
      if (threadIdx.x < busy && position < count) {
        mine = job.order(stage.keys[position]);
        descent = descent || mine < job.order(stage.keys[excess(position, 1)]);
      }
      items[i] = {mine, position};
    }
    // A crowd is most often of equal keys, which the passes before this one have left in order.
    if (__syncthreads_or(descent) == 0) {
      for_held<Items>(tile, [&](unsigned i) { rank[i] = tile.position(i); });
      return;
    }
    bitonic(shared.main.network).sort(items, busy * Items, distinct_less{});

    __syncthreads();
    if (threadIdx.x < busy) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) shared.main.counting.words[items[i].position()] = threadIdx.x * Items + i;
    }
    key keys[Items]{};  // the network overwrote the stage
    load_keys(job, range, 0, tile, keys);
    __syncthreads();
    for_held<Items>(tile, [&](unsigned i) {
      stage.keys[tile.position(i)] = keys[i];
      rank[i] = shared.main.counting.words[tile.position(i)];
    });
  }
};

}  // namespace wavesort::detail
