// The bottom level: one block sorts one range on chip, stably.
#pragma once

#include <wavesort/radix/on_chip/digit_sort.hpp>
#include <wavesort/radix/on_chip/interpolation_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The guess is the interpolation sort, which ends in a sorting network, and the way out is the digit sort. Either
/// gives each place its source, and keys and values are gathered from there.
template <class Job, unsigned MostThreads, unsigned Items>
class on_chip_sort {
  using staged = staged_range<Job, MostThreads, Items>;
  using code = typename staged::code;
  using digits = digit_sort<staged>;
  using bins = interpolation_sort<staged>;
  static constexpr unsigned step = staged::step;

  /// What a wave sees of its keys while it stages them.
  struct glance {
    code least;
    code greatest;
    u32 repeated;  ///< the position of a key that equals the one in the row before, or zero
  };

 public:
  struct storage {
    glance glances[MostThreads / min_wave_size];
    uninitialized_array<key_survey<code>, MostThreads / min_wave_size> surveys;
    u32 fullest;
    typename staged::storage staging;  ///< last, since a block of fewer threads leaves its end unused
  };

  static constexpr std::size_t unused_bytes(unsigned threads) {
    return (MostThreads - threads) * std::size_t{staged::thread_bytes};
  }

  /// Sorts `items`, which is not empty, into the same place in the output. Put a barrier between two calls.
  static WAVESORT_DEVICE void run(const Job& whole_job, const item_range& items, storage& shared) {
    const staged range(whole_job, static_cast<unsigned>(items.length), shared.staging);
    if (!sort_by_guess(range, items, shared)) digits::sort(range, shared.surveys[0]);

    const Job& job = whole_job.at_group(items.begin);
    const unsigned first = opaque(range.tile.first);
    follow_keys<Items>(
        job.values, {settle_values(job, items), side::output, items.begin, first},
        [&](auto read) { for_held<Items, step>(range.tile, [&](unsigned i) { read(i, i * wave_size, 0); }); },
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
  /// Stages the keys. Where it does not sort them, it returns false and leaves their survey.
  static WAVESORT_DEVICE bool sort_by_guess(const staged& range, const item_range& items, storage& shared) {
    typename Job::key keys[Items];
    load_keys<step>(range.job.at_group(items.begin), items, 0, range.tile, keys);
    bins guess(range, shared.fullest);
    code codes[Items]{};
    unsigned repeats = stage_keys(range, keys, codes, shared);
    const glance& seen = glance_of_a_wave(shared);
    const code least = ~wave_greatest<code>(~seen.least);
    typename bins::extent extent{least, wave_greatest(seen.greatest), range.job.order.begin_bit, least, 0};
    const bool surveyed = repeats > range.count / keys_a_chance_repeat && find_heavy_key(range, seen.repeated, extent);
    if (surveyed) {
      survey_keys(range, extent.heavy, shared.surveys);
      const key_survey<code>& others = shared.surveys[0];
      if (!suits_bins(others)) return false;
      extent = {others.least, others.greatest, lowest_bit(others.varying_bits()), extent.heavy, others.heavy_count};
      repeats = others.repeats;
    }
    guess.spread(extent, codes, repeats);
    if (guess.sort(repeats)) return true;
    // The greatest key is the likeliest to be padding.
    if (!surveyed) survey_keys(range, wave_greatest(glance_of_a_wave(shared).greatest), shared.surveys);
    return false;
  }

  /// Returns how many threads have a key that equals the one in the row before. With a pair of keys for every key, that
  /// is about as many as a typical key has copies.
  static WAVESORT_DEVICE unsigned stage_keys(const staged& range, const typename Job::key (&keys)[Items],
                                             code (&codes)[Items], storage& shared) {
    glance mine{~code{0}, 0, 0};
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
    if (lane_id() == 0) shared.glances[threadIdx.x / wave_size] = mine;
    return staged::count_votes(repeats);
  }

  static WAVESORT_DEVICE const glance& glance_of_a_wave(const storage& shared) {
    return shared.glances[lesser(lane_id(), staged::threads() / wave_size - 1)];
  }

  /// A key is seen to repeat as often as the square of its share, so a heavy one is what most waves see. Even a light
  /// one is worth taking out if it is the least or the greatest, since it may be padding that lies far from the rest.
  static WAVESORT_DEVICE bool find_heavy_key(const staged& range, u32 repeated, typename bins::extent& keys) {
    const u32 chosen = wave_max(repeated);
    keys.heavy = range.code_at(chosen);
    const bool seconded = ballot(repeated != 0 && repeated != chosen && range.code_at(repeated) == keys.heavy) != 0;
    return seconded || keys.heavy == keys.least || keys.heavy == keys.greatest;
  }

  static WAVESORT_DEVICE bool suits_bins(const key_survey<code>& keys) {
    const code bits = keys.varying_bits();
    return keys.unsorted != 0 && keys.repeats < bin_networks<staged>::most_reach * 5 / 8 &&
           bit_length(bits) - lowest_bit(bits) > digits::digit_bits;
  }

  /// Returns the side to read the values from. An iterator may make each piece of a value from what an earlier piece
  /// has overwritten, so such values are first copied to the spare array, if there is one.
  static WAVESORT_DEVICE side settle_values([[maybe_unused]] const Job& job, item_range items) {
    if constexpr (hides_its_input<decltype(Job::values)> && Job::value_pieces > 1) {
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
