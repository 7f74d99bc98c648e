// The on-chip sort: one block sorts one range stably in shared memory. It finishes the buckets of an MSB sort, and
// sorts rows and segments of medium length.
#pragma once

#include <wavesort/radix/on_chip/digit_sort.hpp>
#include <wavesort/radix/on_chip/interpolation_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// It first tries the interpolation sort, which is fast for well-spread keys, and falls back to the LSD sort in
/// digit_sort.hpp. Both only find the source position for each rank. The keys and values are then gathered once.
template <class Job, unsigned MaxThreads, unsigned Items>
class on_chip_sort {
  using staged = staged_range<Job, MaxThreads, Items>;
  using code = typename staged::code;
  using digits = digit_sort<staged>;
  using bins = interpolation_sort<staged>;
  static constexpr unsigned row_batch = staged::row_batch;

  /// What a wave sees of its keys while it stages them.
  struct wave_summary {
    code least;
    code greatest;
    u32 repeated;  ///< the position of a key that equals the one in the row before, or zero
  };

 public:
  struct storage {
    wave_summary summaries[MaxThreads / min_wave_size];
    uninitialized_array<key_statistics<code>, MaxThreads / min_wave_size> surveys;
    u32 fullest;
    u32 failures;  ///< ranges on which the interpolation sort has failed or been skipped since its last success
    typename staged::storage staging;  ///< last, since a block of fewer threads leaves its end unused
  };

  static constexpr std::size_t unused_bytes(unsigned threads) {
    return (MaxThreads - threads) * std::size_t{staged::thread_bytes};
  }

  /// One thread calls this before the first `run`, and again whenever the storage has had another use.
  static WAVESORT_DEVICE void prepare(storage& shared) { shared.failures = 0; }

  /// Sorts `items`, which is not empty, into the same positions of the output. Put a barrier between two calls.
  static WAVESORT_DEVICE void run(const Job& whole_job, const item_range& items, storage& shared) {
    staged range(whole_job, static_cast<unsigned>(items.length), shared.staging);
    if (!try_interpolation_sort(range, items, shared)) digits::sort(range, shared.surveys[0]);

    const Job& job = whole_job.at_group(items.begin);
    const unsigned first = opaque(range.tile.first);
    gather_values<Items>(
        job.values, {protect_values(job, items), side::output, items.begin, first},
        [&](auto read) { for_held<Items, row_batch>(range.tile, [&](unsigned i) { read(i, i * wave_size, 0); }); },
        [&] {
          if (job.wants_keys) gather(range, range.stage(), job.keys.at(side::output, items.begin + first), 0);
        },
        [] { __syncthreads(); },
        [&](const auto& to, const auto& pieces, unsigned part) {
          auto* const stage = range.template stage<typename Job::piece>();
          range.for_items([&](unsigned i) { stage[range.tile.position(i)] = pieces[i]; });
          __syncthreads();
          gather(range, stage, to, part);
        });
  }

 private:
  /// Stages the keys and tries the interpolation sort. If that does not sort them, it returns false and leaves their
  /// statistics in `shared.surveys[0]`.
  static WAVESORT_DEVICE bool try_interpolation_sort(const staged& range, const item_range& items, storage& shared) {
    typename Job::key keys[Items];
    load_keys<row_batch>(range.job.at_group(items.begin), items, 0, range.tile, keys);
    bins binning(range, shared.fullest);
    code codes[Items]{};
    unsigned repeats = stage_keys(range, keys, codes, shared);
    const wave_summary& seen = summary_for_lane(shared);
    const code least = ~wave_greatest<code>(~seen.least);
    typename bins::extent extent{least, wave_greatest(seen.greatest), range.job.order.begin_bit, least, 0};
    const bool surveyed =
        repeats > range.count / keys_per_chance_repeat && find_heavy_key(range, seen.repeated, extent);
    if (surveyed) {
      survey_keys(range, extent.heavy, shared.surveys);
      const key_statistics<code>& others = shared.surveys[0];
      if (!suits_bins(others)) return false;
      extent = {others.least, others.greatest, lowest_bit(others.varying_bits()), extent.heavy, others.heavy_count};
      repeats = others.repeats;
    }
    // A failure takes as long as a success, and the ranges of one call tend to be alike.
    const u32 failures = wave_max(shared.failures);
    if (failures < failures_before_skipping || failures % ranges_per_retry == 0) {
      binning.spread(extent, codes, repeats);
      if (binning.sort(repeats)) {
        if (threadIdx.x == 0) shared.failures = 0;
        return true;
      }
    }
    // The greatest key is the likeliest to be padding.
    if (!surveyed) survey_keys(range, wave_greatest(summary_for_lane(shared).greatest), shared.surveys);
    __syncthreads();
    if (threadIdx.x == 0) ++shared.failures;
    return false;
  }

  /// Returns how many threads have a key that equals their previous key. That compares about one pair per key, so the
  /// result estimates the number of copies of a typical key.
  static WAVESORT_DEVICE unsigned stage_keys(const staged& range, const typename Job::key (&keys)[Items],
                                             code (&codes)[Items], storage& shared) {
    wave_summary mine{~code{0}, 0, 0};
    range.for_items([&](unsigned i) {
      range.stage()[range.tile.position(i)] = keys[i];
      codes[i] = range.job.order(keys[i]);
      if (i < range.tile.held) {
        mine.least = lesser(mine.least, codes[i]);
        mine.greatest = larger(mine.greatest, codes[i]);
        if (i > 0 && codes[i] == codes[i - 1]) mine.repeated = i;
      }
    });
    const bool repeats = mine.repeated != 0;
    if (repeats) mine.repeated = range.tile.position(mine.repeated);
    mine = {~wave_greatest<code>(~mine.least), wave_greatest(mine.greatest), wave_max(mine.repeated)};
    if (lane_id() == 0) shared.summaries[threadIdx.x / wave_size] = mine;
    return staged::count_votes(repeats);
  }

  static WAVESORT_DEVICE const wave_summary& summary_for_lane(const storage& shared) {
    return shared.summaries[lesser(lane_id(), staged::threads() / wave_size - 1)];
  }

  /// Looks for one very common key. The chance of seeing a key repeat is the square of its frequency, so a heavy key is
  /// the one that most waves see. Even a less common key is worth setting aside if it is the least or the greatest,
  /// since it may be padding that lies far from the rest.
  static WAVESORT_DEVICE bool find_heavy_key(const staged& range, u32 repeated, typename bins::extent& keys) {
    const u32 chosen = wave_max(repeated);
    keys.heavy = range.code_at(chosen);
    const bool confirmed = ballot(repeated != 0 && repeated != chosen && range.code_at(repeated) == keys.heavy) != 0;
    return confirmed || keys.heavy == keys.least || keys.heavy == keys.greatest;
  }

  static WAVESORT_DEVICE bool suits_bins(const key_statistics<code>& keys) {
    const code bits = keys.varying_bits();
    return keys.unsorted != 0 && keys.repeats < bin_networks<staged>::max_bin_length * 5 / 8 &&
           bit_length(bits) - lowest_bit(bits) > digits::digit_bits();
  }

  /// Returns the side to read the values from. An iterator may compute a later piece of a value from memory that an
  /// earlier piece has overwritten, so such values are first copied to the spare array, if there is one.
  static WAVESORT_DEVICE side protect_values([[maybe_unused]] const Job& job, item_range items) {
    if constexpr (has_iterators<decltype(Job::values)> && Job::value_pieces > 1) {
      if (items.where != side::input || job.values.spare == nullptr) return items.where;
      const auto from = job.values.at(side::input, items.begin);
      const auto to = job.values.at(side::spare, items.begin);
      WAVESORT_NO_UNROLL
      for (unsigned i = threadIdx.x; i < items.length * Job::value_pieces; i += staged::threads()) {
        to.set(i / Job::value_pieces, from.get(i / Job::value_pieces, i % Job::value_pieces), i % Job::value_pieces);
      }
      __syncthreads();
      return side::spare;
    } else {
      return items.where;
    }
  }

  template <class Item, class View>
  static WAVESORT_DEVICE void gather(const staged& range, const Item* from, const View& to, unsigned part) {
    const u32* const entries = range.words + range.tile.position(0);
    const unsigned written = excess(range.count, opaque(range.tile.first));
    const u32 position_mask = staged::position_mask();
    range.for_items([&](unsigned i) {
      const Item item = from[entries[i * wave_size] & position_mask];
      if (i * wave_size < written) to.set(i * wave_size, item, part);
    });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
