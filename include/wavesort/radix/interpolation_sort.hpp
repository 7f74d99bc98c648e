// The counting pass ahead of the bitonic sort: orders a block's keys by interpolation, if they are not too crowded.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/radix/ranked_code.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::detail {

/// Each key is interpolated between the least and the greatest into one of `count` bins. Where the bins come out
/// uneven, their counts serve as a piecewise-linear map and the keys are binned again. A counting sort then leaves each
/// key within a bin's length of its place, and a few rounds of odd-even exchange take it there.
///
/// Whole steps of rows are worked on, with no test of each item: a position past `count` has a bin to itself, and
/// stays.
template <class Job, unsigned Threads, unsigned Items>
class interpolation_sort {
  using key = typename Job::key;
  using code = typename Job::code;
  using wide_code = typename Job::wide_code;
  static constexpr unsigned capacity = Threads * Items;
  static_assert(capacity <= 16384, "wavesort: a block sorts at most 16,384 items on chip");

  // A spot is a bin above a fraction. A scanned bin is its count above its start. An entry is, from the top: the low
  // bits of its bin's start, which order it among its neighbours; the top of its fraction; the item's position.
  static constexpr unsigned fraction_bits = 17;
  static constexpr u32 fraction_mask = (1U << fraction_bits) - 1;
  static constexpr unsigned start_shift = 25;
  static constexpr unsigned position_bits = capacity <= 2048 ? 11 : capacity <= 8192 ? 13 : 14;

  /// A thread's consecutive words. Twice an odd number, so that pairs of them meet no bank twice.
  static constexpr unsigned run = (Items + 1) / 4 * 4 + 2;
  static constexpr unsigned margin = exchange_rounds;
  static_assert(run + 2 * margin + crowded_bin <= 1U << (32 - start_shift),
                "wavesort: too many items a thread on chip");

  struct alignas(8) word_pair {
    u32 first;
    u32 second;
  };

 public:
  static constexpr u32 position_mask = (1U << position_bits) - 1;
  /// Short steps waste less of a short range on padding, and long ones keep more loads in flight.
  static constexpr unsigned step = sizeof(key) <= 4 && Threads <= 64 ? 2 : 4;
  using layout = striped_layout<Threads, Items>;

  struct words_storage {
    alignas(8) u32 all[margin + Threads * run + margin];  ///< the bins, and later the entries

    WAVESORT_DEVICE u32* words() { return all + margin; }
  };

  struct small_storage {
    typename block_scan<u32, Threads>::storage scan;
    wide_code extremes[2][Threads / min_wave_size];
    u32 fullest;
  };

  WAVESORT_DEVICE interpolation_sort(const Job& job, unsigned count, words_storage& words, small_storage& shared)
      : job_(job),
        count_(count),
        tile_(count),
        padded_(lesser(ceil_div(tile_.rows, step) * step, Items) * Threads),
        words_(words.words()),
        shared_(shared) {}

  /// Loads the keys into `staged`, and leaves in each word, under `position_mask`, the position of the one that belongs
  /// there. Returns false, with only `staged` set, if too many keys share a bin.
  WAVESORT_DEVICE bool find_sources(item_range range, key* staged) {
    u32 spots[Items]{};
    const interpolation map = interpolate(range, staged, spots);
    bool exact = map.exact;
    unsigned fullest = 0;
    WAVESORT_NO_UNROLL
    for (bool again = false;; again = true) {
      fullest = count_bins(spots);
      if (fullest <= uneven_bin || again) break;
      for_items([&](unsigned i) {
        const u32 bin = bin_of(spots[i]);
        spots[i] = ((bin & 0xffff) << fraction_bits) + (spots[i] & fraction_mask) * (bin >> 16);
      });
      restart_bins();
    }
    if (fullest > crowded_bin) {
      // A crowd is most often of equal keys, which the passes before this one have left in order.
      if (is_sorted(staged)) {
        for_items([&](unsigned i) { words_[tile_.position(i)] = tile_.position(i); });
        return true;
      }
      fullest = bin_deeply(map, staged, spots);
      if (fullest > crowded_bin) return false;
      exact = false;
    }
    place_entries(spots);
    u32 nearest = 0;
    WAVESORT_NO_UNROLL
    for (unsigned done = 0; done < fullest; done += exchange_rounds) nearest = exchange_neighbours();
    if (!exact) settle_ties(staged, nearest);
    return true;
  }

 private:
  struct interpolation {
    wide_code least;
    unsigned span_bits;  ///< of the greatest code less the least
    bool exact;          ///< different codes are sure to differ in the part of a spot that an entry keeps
  };

  template <class Body>
  WAVESORT_DEVICE void for_items(Body body) const {
    for_rows<Items, step>(tile_.rows, body);
  }

  /// Opaque, so that the address takes two instructions and not three.
  [[nodiscard]] WAVESORT_DEVICE u32& bin_of(u32 spot) const { return words_[opaque(spot >> fraction_bits)]; }
  [[nodiscard]] WAVESORT_DEVICE bool has_run() const { return threadIdx.x * run < padded_; }
  [[nodiscard]] WAVESORT_DEVICE word_pair* my_run() const {
    return reinterpret_cast<word_pair*>(words_ + threadIdx.x * run);
  }

  WAVESORT_DEVICE void clear_bins() {
    if (threadIdx.x == 0) shared_.fullest = exchange_rounds;
    if (!has_run()) return;
    WAVESORT_UNROLL
    for (unsigned i = 0; i < run / 2; ++i) my_run()[i] = {};
  }

  WAVESORT_DEVICE void restart_bins() {
    __syncthreads();
    clear_bins();
    __syncthreads();
  }

  /// Stages the keys, clears the bins, and maps each code to a spot, keeping their order.
  WAVESORT_DEVICE interpolation interpolate(item_range range, key* staged, u32 (&spots)[Items]) {
    key keys[Items];
    load_keys<step>(job_, range, 0, tile_, keys);
    clear_bins();
    wide_code codes[Items]{};
    wide_code least = ~wide_code{0};
    wide_code greatest = 0;
    for_items([&](unsigned i) {
      staged[tile_.position(i)] = keys[i];
      codes[i] = job_.order(keys[i]);
      if (i < tile_.held) {
        least = lesser(least, codes[i]);
        greatest = larger(greatest, codes[i]);
      }
    });
    const wide_code mine[2] = {wave_greatest<wide_code>(~least), wave_greatest(greatest)};
    if (lane_id() == 0) {
      shared_.extremes[0][threadIdx.x / wave_size] = mine[0];
      shared_.extremes[1][threadIdx.x / wave_size] = mine[1];
    }
    __syncthreads();
    const unsigned wave = lesser(lane_id(), Threads / wave_size - 1);
    least = ~wave_greatest(shared_.extremes[0][wave]);
    const wide_code span = (wave_greatest(shared_.extremes[1][wave]) - least) | 1;

    const unsigned span_bits = bit_length(span);
    const auto leading_word = [&](wide_code x) {
      return static_cast<u32>(x << (bits_in<wide_code> - span_bits) >> (bits_in<wide_code> - 32));
    };
    // Rounded down, so that the greatest code falls short of bin `count`.
    const u32 scale = (count_ << fraction_bits) / ((leading_word(span) >> 16) + 1) << 16;
    for_items([&](unsigned i) {
      const u32 spot = __umulhi(leading_word(codes[i] - least), scale);
      spots[i] = i < tile_.held ? spot : tile_.position(i) << fraction_bits;
    });
    // Codes have no bits below the range, so the spots of two different ones are at least scale / 2^spread apart.
    const unsigned spread = excess(span_bits, job_.order.begin_bit);
    return {least, span_bits, spread < 32 && scale >> spread >> (position_bits + fraction_bits - start_shift) != 0};
  }

  [[nodiscard]] WAVESORT_DEVICE bool is_sorted(const key* staged) const {
    bool sorted = true;
    for (unsigned position = threadIdx.x + 1; sorted && position < count_; position += Threads) {
      sorted = job_.order(staged[position - 1]) <= job_.order(staged[position]);
    }
    return !barrier_any(!sorted);
  }

  /// Starts over with 32 more bits to each spot. Each round stretches a bin by its count, which in time parts a tight
  /// cluster, and spreads a bin of equal keys by their positions. Returns as `count_bins`.
  WAVESORT_DEVICE unsigned bin_deeply(const interpolation& map, const key* staged, u32 (&spots)[Items]) {
    using wider = std::conditional_t<(sizeof(code) > 8), code, u64>;
    constexpr unsigned all_fraction_bits = 32 + fraction_bits;
    const auto code_at = [&](unsigned position) { return job_.order(staged[lesser(position, count_ - 1)]); };
    u32 finer[Items]{};
    const auto set_spot = [&](unsigned i, u64 spot) {
      spots[i] = static_cast<u32>(spot >> 32);
      finer[i] = static_cast<u32>(spot);
    };
    for_items([&](unsigned i) {
      const wider above_least = code_at(tile_.position(i)) - map.least;
      const auto fraction =
          static_cast<u64>(above_least << (bits_in<wider> - map.span_bits) >> (bits_in<wider> - all_fraction_bits));
      set_spot(i, i < tile_.held ? fraction * count_ : u64{tile_.position(i)} << all_fraction_bits);
    });

    // Bins never join again, so all the items of one are spread by position or none is.
    u64 by_position = 0;  // a bit a row
    const u32 a_position = ~0U / padded_;
    WAVESORT_NO_UNROLL
    for (unsigned round = 1;; ++round) {
      restart_bins();
      const unsigned fullest = count_bins(spots);
      if (fullest <= crowded_bin || round == deep_rounds) return fullest;

      // The word of each bin now serves to pick one of its items, and then to say whether any differs from that one.
      constexpr u32 mixed = 1U << 31;
      const auto word = [&](unsigned i) -> u32& { return bin_of(spots[i]); };
      u32 bins[Items]{};
      for_items([&](unsigned i) { bins[i] = word(i); });
      __syncthreads();
      for_items([&](unsigned i) { atomicExch(&word(i), tile_.position(i)); });
      __syncthreads();
      u64 differs = 0;
      for_items([&](unsigned i) { differs |= u64{code_at(word(i)) != code_at(tile_.position(i))} << i; });
      __syncthreads();
      for_items([&](unsigned i) {
        if ((differs >> i & 1) != 0) atomicOr(&word(i), mixed);
      });
      __syncthreads();
      for_items([&](unsigned i) {
        u64 fraction = u64{spots[i] & fraction_mask} << 32 | finer[i];
        if (word(i) < mixed && (by_position >> i & 1) == 0) {
          fraction = u64{tile_.position(i) * a_position} << fraction_bits;
          by_position |= u64{1} << i;
        }
        set_spot(i, (u64{bins[i] & 0xffff} << all_fraction_bits) + fraction * (bins[i] >> 16));
      });
    }
  }

  /// Counts the spots into cleared bins and scans them. Returns a count that no bin exceeds.
  WAVESORT_DEVICE unsigned count_bins(const u32 (&spots)[Items]) {
    for_items([&](unsigned i) { atomicAdd(&bin_of(spots[i]), 1U); });
    __syncthreads();
    word_pair counts[run / 2]{};
    u32 start = 0;
    if (has_run()) {
      u32 fullest = 0;
      WAVESORT_UNROLL
      for (unsigned i = 0; i < run / 2; ++i) {
        counts[i] = my_run()[i];
        start += counts[i].first + counts[i].second;
        fullest = larger(fullest, larger(counts[i].first, counts[i].second));
      }
      if (fullest > exchange_rounds) atomicMax(&shared_.fullest, fullest);
    }
    block_scan<u32, Threads>(shared_.scan).exclusive(start, 0);
    if (has_run()) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < run / 2; ++i) {
        my_run()[i] = {(counts[i].first << 16) + start, (counts[i].second << 16) + start + counts[i].first};
        start += counts[i].first + counts[i].second;
      }
    }
    __syncthreads();
    return shared_.fullest;
  }

  /// Atomics fill a bin in no fixed order. The position in each entry restores it.
  WAVESORT_DEVICE void place_entries(const u32 (&spots)[Items]) {
    u32 bins[Items]{};
    for_items([&](unsigned i) { bins[i] = atomicSub(&bin_of(spots[i]), 1U << 16); });
    __syncthreads();
    for_items([&](unsigned i) {
      const u32 fraction = spots[i] << (start_shift - fraction_bits) & ((1U << start_shift) - 1) & ~position_mask;
      words_[(bins[i] & 0xffff) + (bins[i] >> 16) - 1] = (bins[i] << start_shift) + fraction + tile_.position(i);
    });
    // The first and last threads read past the entries. They find there what bins of one would have put.
    if (threadIdx.x < margin) *(words_ - margin + threadIdx.x) = (threadIdx.x - margin) << start_shift;
    WAVESORT_NO_UNROLL
    for (unsigned past = padded_ + threadIdx.x; past < ceil_div(padded_, run) * run + margin; past += Threads) {
      words_[past] = past << start_shift;
    }
    __syncthreads();
  }

  /// Runs `exchange_rounds` rounds of an odd-even transposition sort over all the entries; k rounds order a bin of k.
  /// An entry moves one place a round, so a thread that also takes a margin on each side needs nothing from the others.
  /// Returns the least difference between two neighbours in this thread's run.
  WAVESORT_DEVICE u32 exchange_neighbours() {
    constexpr unsigned width = margin + run + margin;
    // Taking this away keeps the starts in one window from wrapping round.
    const u32 origin = (threadIdx.x * run - margin - crowded_bin) << start_shift;
    u32 window[width]{};
    const bool active = has_run();
    if (active) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < width / 2; ++i) {
        const word_pair pair = (my_run() - margin / 2)[i];
        window[2 * i] = pair.first - origin;
        window[2 * i + 1] = pair.second - origin;
      }
      WAVESORT_UNROLL
      for (unsigned round = 0; round < exchange_rounds; ++round) {
        WAVESORT_UNROLL
        for (unsigned i = round; i + 1 + round < width; i += 2) {
          const u32 low = lesser(window[i], window[i + 1]);
          window[i + 1] = larger(window[i], window[i + 1]);
          window[i] = low;
        }
      }
    }
    __syncthreads();
    u32 nearest = ~0U;
    if (active) {
      WAVESORT_UNROLL
      for (unsigned i = margin + 1; i < margin + run; ++i) nearest = lesser(nearest, window[i] - window[i - 1]);
      WAVESORT_UNROLL
      for (unsigned i = 0; i < run / 2; ++i) {
        my_run()[i] = {window[margin + 2 * i] + origin, window[margin + 2 * i + 1] + origin};
      }
    }
    __syncthreads();
    return nearest;
  }

  /// Neighbours with equal fractions are in their first order, which says nothing of their codes.
  WAVESORT_DEVICE void settle_ties(const key* staged, u32 nearest) {
    const auto tied = [](u32 a, u32 b) { return (a ^ b) <= position_mask; };
    const auto ranked = [&](u32 entry) {
      return ranked_code<code>(job_.order(staged[entry & position_mask]), entry & position_mask);
    };
    bool wrong = false;
    if (has_run()) {
      const u32* const mine = words_ + threadIdx.x * run;
      WAVESORT_NO_UNROLL
      for (unsigned i = nearest <= position_mask ? 0 : run - 1; i < run; ++i) {
        if (tied(mine[i], mine[i + 1])) wrong = wrong || ranked(mine[i + 1]) < ranked(mine[i]);
      }
    }
    if (!barrier_any(wrong)) return;

    u32 moves[Items]{};  // the slot above the position
    for_items([&](unsigned i) {
      const u32* const mine = words_ + tile_.position(i);
      unsigned slot = tile_.position(i);
      if (tied(mine[0], mine[-1]) || tied(mine[0], mine[1])) {
        const u32* other = mine;
        WAVESORT_NO_UNROLL
        for (; tied(mine[0], other[-1]); --other) --slot;
        WAVESORT_NO_UNROLL
        for (; tied(mine[0], other[0]); ++other) slot += ranked(other[0]) < ranked(mine[0]) ? 1U : 0U;
      }
      moves[i] = slot << 16 | (mine[0] & position_mask);
    });
    __syncthreads();
    for_items([&](unsigned i) { words_[moves[i] >> 16] = moves[i] & position_mask; });
    __syncthreads();
  }

  const Job& job_;
  unsigned count_;
  layout tile_;
  unsigned padded_;  ///< the positions that are worked on
  u32* words_;
  small_storage& shared_;
};

}  // namespace wavesort::detail
