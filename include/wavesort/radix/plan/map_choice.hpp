// The maps by which one array might be swept. Each is fitted to a sample of the keys, and priced by what it does to it.
#pragma once

#include <wavesort/radix/plan/key_map.hpp>
#include <wavesort/radix/plan/key_sample.hpp>
#include <wavesort/tuning/map_price.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job>
struct priced_map {
  static constexpr float unfit = 0x1p100F;

  key_map<Job> map;
  float price;
};

/// Where a map's window lies. Any but the first two leaves out the sample's least and greatest keys, which are often
/// sentinels. Of two equal prices, the earlier wins.
enum class window_rule : u32 {
  shared_prefix,  ///< all that has the sample's leading bits
  listed_keys,    ///< no window, but a list of the sample's keys if they are few
  all_codes,      ///< the sample, and a little more
  most_codes,     ///< the sample but for its outliers
  magnitudes,     ///< from the start of the sample's shared prefix, by logarithms. A float's code is one already
  wide_values,    ///< the sample and half as much again, which leaves room for the tails that it missed
  all_values,
  most_values,
};

/// The candidates are each rule with each number of digits that it can use.
template <class Job>
struct map_candidate {
  static constexpr unsigned code_digits = lesser(Job::max_digits, 4);
  static constexpr unsigned value_digits = key_map<Job>::of_floats ? 2 : 0;  ///< a float has too few bits for more
  static constexpr unsigned magnitude_digits = key_map<Job>::of_floats ? 0 : lesser(Job::max_digits - 1, 3);
  static constexpr unsigned count = Job::max_digits + 1 + 2 * code_digits + magnitude_digits + 3 * value_digits;

  window_rule rule = window_rule::shared_prefix;
  unsigned digits;

  WAVESORT_DEVICE explicit map_candidate(unsigned index) : digits(index + 1) {
    WAVESORT_NO_UNROLL
    while (digits > most_digits()) {
      digits -= most_digits();
      rule = static_cast<window_rule>(static_cast<u32>(rule) + 1);
    }
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned most_digits() const {
    if (rule == window_rule::shared_prefix) return Job::max_digits;
    if (rule == window_rule::magnitudes) return magnitude_digits;
    return rule == window_rule::listed_keys ? 1 : is_by_value() ? value_digits : code_digits;
  }
  [[nodiscard]] WAVESORT_DEVICE bool is_by_value() const { return rule >= window_rule::wide_values; }
  [[nodiscard]] WAVESORT_DEVICE bool is_trimmed() const {
    return rule == window_rule::most_codes || rule == window_rule::most_values;
  }
  /// The window is widened at each end by its length shifted this far.
  [[nodiscard]] WAVESORT_DEVICE unsigned margin_shift() const {
    return rule == window_rule::wide_values || is_trimmed() ? wide_margin_shift : narrow_margin_shift;
  }
};

/// What a map does to the sample. A bucket is the keys of one step, and it is large if it does not fit on chip.
struct sample_tally {
  u32 varying_digits;  ///< a bit each
  u32 fitting;         ///< samples in buckets that need sorting and are not plainly large
  u32 fitting_mates;
  u32 rare_twins;  ///< of samples whose twins do not plainly fill a large bucket
  u32 large;
  u32 large_mixed;  ///< of those, the ones whose bucket is seen to hold different keys
  u32 large_twice;  ///< and so many that it will be split twice
  u32 single;       ///< samples with no twin
  u32 other_mates;  ///< that are no twins
  u32 most_mates;   ///< of any sample that needs sorting
};

/// One block fits and prices one candidate. A wrong price costs only time, since large buckets are split afterwards.
template <class Job, unsigned Threads, unsigned Rows>
class map_pricer {
  using map_type = key_map<Job>;
  using code = typename Job::wide_code;
  using sample_type = key_sample<Job, Threads, Rows>;
  using bounds = typename sample_type::bounds;
  static constexpr float unfit = priced_map<Job>::unfit;

 public:
  struct storage {
    typename sample_type::storage sample;
    sample_tally tally;
    code listed[most_listed];
  };

  /// `on_chip` is the longest bucket that fits on chip. A wait for the whole GPU takes as long as a pass over
  /// `items_a_wait`.
  WAVESORT_DEVICE map_pricer(const Job& job, u64 n, unsigned on_chip, unsigned items_a_wait, storage& shared)
      : order_(job.order),
        sample_(job, n, on_chip, shared.sample),
        a_sample_(quotient(1, sample_.size())),
        keys_a_sample_(static_cast<float>(n) * a_sample_),
        mates_on_chip_(static_cast<float>(on_chip) / keys_a_sample_),
        wait_(quotient(items_a_wait, n)),
        shared_(shared) {
    if (threadIdx.x == 0) shared.tally = {};
  }

  /// Only the first thread gets the price. Only a list writes to `tree`.
  WAVESORT_DEVICE priced_map<Job> price(map_candidate<Job> candidate, list_tree<Job>& tree) {
    if (candidate.rule == window_rule::listed_keys) return price_list(tree);
    const bounds all = sample_.bounds_of([](code /*coded*/) { return true; }, false);
    map_type map = fit_prefix(all, candidate.digits);
    if (candidate.rule != window_rule::shared_prefix) {
      const auto wanted = [&](code coded) {
        return coded != all.least && coded != all.greatest && (!candidate.is_by_value() || is_moderate(coded));
      };
      const bounds inner = sample_.bounds_of(wanted, candidate.is_trimmed());
      if (inner.least > inner.greatest) return {map, unfit};
      if (candidate.rule == window_rule::magnitudes) {
        map = fit_magnitudes(inner, candidate.digits * radix_bits);
      } else if (!candidate.is_by_value()) {
        map = fit_codes(inner, candidate);
      } else if (!fit_values(inner, candidate, map)) {
        return {map, unfit};
      }
      const bool is_common =
          static_cast<float>(sample_.twins_of_commonest()) > price::plainly_common(mates_on_chip_ / 2);
      if (is_common && !map.is_exact(order_) && map.kind != map_kind::magnitudes)
        map.set_pivot(order_, sample_.commonest());
    }
    tally(map);
    return {map, threadIdx.x == 0 ? price::of_map(forecast(shared_.tally, map), sizeof(code) > 4, wait_) : 0};
  }

 private:
  static WAVESORT_DEVICE float quotient(u64 a, u64 b) { return static_cast<float>(a) / static_cast<float>(b); }

  /// A key that the sample missed falls between two listed ones, and is sorted with its like afterwards.
  WAVESORT_DEVICE priced_map<Job> price_list(list_tree<Job>& tree) {
    const code* const listed = shared_.listed;
    const auto census = sample_.list_distinct(shared_.listed, most_listed);
    const unsigned count = census.distinct;
    map_type map = map_type::of_window(0, 0, {0, bit_length(2 * count)}, map_kind::list);
    if (count > most_listed || census.single * price::samples_a_single > sample_.size()) return {map, unfit};

    // The step before a key's own ends one short of it. If the key is zero, there is no such step.
    bool has_zero = false;
    for (unsigned i = threadIdx.x; i < count; i += Threads) has_zero = has_zero || listed[i] == 0;
    const unsigned skipped = barrier_any(has_zero) ? 1 : 0;
    const unsigned steps = 1U << map.step_bits;
    WAVESORT_NO_UNROLL
    for (unsigned i = threadIdx.x; i < steps; i += Threads) {
      const code mine = i < 2 * count ? listed[i / 2] : ~code{0};
      unsigned rank = i < 2 * count ? 0 : i / 2;
      for (unsigned other = 0; other < count && i < 2 * count; ++other) rank += listed[other] < mine ? 1U : 0U;
      // Counted from one in order, a node is as far from the leaves as its number has trailing zeros.
      const unsigned number = 2 * rank + i % 2 + 1 - skipped;
      if (number == 0 || number == steps) continue;
      tree.nodes[(steps + number) >> bit_length(number & (0U - number))] = i < 2 * count ? mine - 1 + i % 2 : mine;
    }

    map.pivot_step = 1 - skipped;
    return {map, price::of_list(wait_)};
  }

  [[nodiscard]] WAVESORT_DEVICE map_type fit_prefix(bounds all, unsigned digits) const {
    const unsigned shift = larger(excess(bit_length(all.least ^ all.greatest), digits * radix_bits), order_.begin_bit);
    const unsigned top = lesser(shift + digits * radix_bits, order_.end_bit);
    return map_type::of_prefix(all.least, {shift, top - shift},
                               top == order_.end_bit ? map_kind::bits : map_kind::codes);
  }

  /// The finest steps of which the digits can number enough. Those that are left over widen the window at both ends.
  [[nodiscard]] WAVESORT_DEVICE map_type fit_codes(bounds inner, map_candidate<Job> candidate) const {
    const unsigned step_bits = candidate.digits * radix_bits;
    const code margin = (inner.greatest - inner.least) >> candidate.margin_shift();
    const code low = excess(inner.least, margin);
    const code high = inner.greatest + lesser(margin, code{order_.in_range} - inner.greatest);
    const code last_step = low_bits<code>(step_bits) - map_type::steps_for_pivot;
    constexpr unsigned edges = 2;
    unsigned shift = larger(excess(bit_length(high - low), step_bits), order_.begin_bit);
    WAVESORT_NO_UNROLL
    while ((high >> shift) - (low >> shift) > last_step - edges) ++shift;
    const code first = excess(low >> shift, (last_step - ((high >> shift) - (low >> shift))) / 2);
    const code last = first + lesser(last_step, (code{order_.in_range} >> shift) - first);
    map_type map = map_type::of_window(first << shift, last << shift, {shift, step_bits}, map_kind::codes);
    map.has_edges = 1;
    return map;
  }

  /// The window begins one short of the prefix, so that the commonest keys are not at an edge.
  [[nodiscard]] WAVESORT_DEVICE map_type fit_magnitudes(bounds inner, unsigned step_bits) const {
    const unsigned shift = order_.begin_bit;
    const unsigned top = bit_length(inner.least ^ inner.greatest);
    const code first = excess(inner.least & ~low_bits<code>(top), code{1} << shift);
    const code last = first + lesser(low_bits<code>(top + spare_magnitudes), code{order_.in_range} - first);
    map_type map = map_type::of_window(first, last, {shift, step_bits}, map_kind::magnitudes);
    // The last step is below (bits - fraction_bits + 1) * 2^fraction_bits.
    const unsigned bits = bit_length(map.last_step);
    map.fraction_bits = step_bits;
    WAVESORT_NO_UNROLL
    while (excess(bits, map.fraction_bits) >> (step_bits - map.fraction_bits) != 0) --map.fraction_bits;
    map.last_step = map.logarithm(map.last_step);
    map.has_edges = 1;
    return map;
  }

  [[nodiscard]] WAVESORT_DEVICE float value_of(code coded) const {
    return map_type::value_of(map_type::key_of_code(order_, coded));
  }

  // Magnitudes from 2^60 up are ignored, and a range under 2^-60 has no map, so that the slope is finite and flushing
  // denormals changes nothing.
  [[nodiscard]] WAVESORT_DEVICE bool is_moderate([[maybe_unused]] code coded) const {
    if constexpr (map_type::of_floats) {
      return (copy_bits<u32>(value_of(coded)) & ~top_bit<u32>) < copy_bits<u32>(0x1p60F);
    } else {
      return false;
    }
  }

  WAVESORT_DEVICE bool fit_values([[maybe_unused]] bounds inner, [[maybe_unused]] map_candidate<Job> candidate,
                                  [[maybe_unused]] map_type& map) const {
    if constexpr (map_type::of_floats) {
      const float first = value_of(inner.least);
      const float range = value_of(inner.greatest) - first;  // negative if descending
      if (order_.in_range != ~code{0} || fabsf(range) < 0x1p-60F) return false;
      const unsigned step_bits = candidate.digits * radix_bits;
      map = map_type::of_window(0, 0, {0, step_bits}, map_kind::values);
      const bool by_bits = order_.codec.most_ordinary == ~code{0};
      const bool negative = !by_bits && (order_.codec.nan_code == 0) == (order_.codec.flip == 0);
      map.nan_keeps = by_bits ? top_bit<u32> : 0;
      map.nan_sets = static_cast<u32>(infinity_bits<float>) | (negative ? top_bit<u32> : 0);
      map.last_step = low_bits<code>(step_bits) - map_type::steps_for_pivot;
      map.slope = 1 / (range * (1 + quotient(2, 1U << candidate.margin_shift())));
      map.intercept = 0.5F - map.slope * (first + range / 2);
    }
    return map_type::of_floats;
  }

  WAVESORT_DEVICE void tally(const map_type& map) {
    const auto step_of = [&](code coded) { return map.step_of_code(order_, coded); };
    const code any_step = step_of(sample_.commonest());
    const auto most_mates = static_cast<u32>(price::plainly_large(mates_on_chip_));
    const auto most_twins = static_cast<u32>(price::plainly_common(mates_on_chip_));
    const auto most_split_once = static_cast<u32>(price::blocks_split_twice * mates_on_chip_);
    sample_tally mine{};
    code differences = 0;
    sample_.for_each_in_buckets(step_of, [&](code step, u32 mates, u32 twins) {
      differences |= step ^ any_step;
      mine.single += twins == 0 ? 1 : 0;

      if (map.top_of(order_, step) == 0) return;
      mine.other_mates += excess(mates, twins);
      mine.most_mates = larger(mine.most_mates, mates);
      mine.rare_twins += twins > most_twins ? 0 : twins;
      const u32 large = mates > most_mates || twins > most_twins ? 1 : 0;
      mine.large += large;
      mine.large_mixed += mates > twins ? large : 0;
      mine.large_twice += mates > twins + most_split_once ? large : 0;
      mine.fitting += 1 - large;
      mine.fitting_mates += (1 - large) * mates;
    });
    for (unsigned d = 0; d < Job::max_digits; ++d) {
      if ((differences >> d * radix_bits) % radix != 0) mine.varying_digits |= 1U << d;
    }
    atomicOr(&shared_.tally.varying_digits, mine.varying_digits);
    atomicAdd(&shared_.tally.fitting, mine.fitting);
    atomicAdd(&shared_.tally.fitting_mates, mine.fitting_mates);
    atomicAdd(&shared_.tally.rare_twins, mine.rare_twins);
    atomicAdd(&shared_.tally.large, mine.large);
    atomicAdd(&shared_.tally.large_mixed, mine.large_mixed);
    atomicAdd(&shared_.tally.large_twice, mine.large_twice);
    atomicAdd(&shared_.tally.single, mine.single);
    atomicAdd(&shared_.tally.other_mates, mine.other_mates);
    atomicMax(&shared_.tally.most_mates, mine.most_mates);
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE float share(u32 samples) const { return static_cast<float>(samples) * a_sample_; }

  [[nodiscard]] WAVESORT_DEVICE map_forecast forecast(const sample_tally& seen, const map_type& map) const {
    const bool windowed = map.has_edges || map.kind == map_kind::values;
    const unsigned passes = windowed ? map.digits() : count_ones(seen.varying_digits);  // an edge changes every digit
    const bool hides_others = seen.single * price::samples_a_single > sample_.size() && seen.other_mates != 0;
    const auto buckets = static_cast<float>(u64{1} << lesser(passes, 4) * radix_bits);
    // One pair of twins may be chance, and so may two pairs of mates.
    return {.passes = passes,
            .windowed = windowed,
            .by_value = map.kind == map_kind::values,
            .by_magnitude = map.kind == map_kind::magnitudes,
            .has_pivot = map.has_pivot(),
            .searches = seen.fitting + seen.large != 0 && map.digits() > 1,
            .fitting = share(seen.fitting),
            .large = share(seen.large),
            .mixed = share(hides_others ? seen.large : seen.large_mixed),
            .twice = share(seen.large_twice),
            .mean_fill = static_cast<float>(seen.fitting) / (buckets * mates_on_chip_),
            .typical_fill = quotient(seen.fitting_mates, seen.fitting + 1) / mates_on_chip_,
            .fullest = static_cast<float>(seen.most_mates) / price::plainly_large(mates_on_chip_),
            .repeats = seen.other_mates == 0 ? 0 : share(excess(seen.rare_twins, 2)) * keys_a_sample_,
            .twin_mates = quotient(seen.rare_twins, seen.rare_twins + seen.other_mates + 1),
            .skew = share(excess(seen.other_mates, 4)) * a_sample_ * buckets};
  }

  const decltype(Job::order)& order_;
  sample_type sample_;
  float a_sample_;  ///< as a share of all
  float keys_a_sample_;
  float mates_on_chip_;  ///< the mates that a key expects in a bucket that just fits
  float wait_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
