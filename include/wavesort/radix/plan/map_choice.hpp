// Chooses the map (key_map.hpp) by which one array is partitioned, from a sorted sample of its keys.
//
// Two methods suit any keys: an LSD sort of the digits that vary, and a sample sort by splitters. The *shortcut* is an
// MSB sort that sweeps only a few digits of a map with buckets of equal width. It is taken only if it is cheaper and
// the sample clearly shows that its buckets fit on chip. A misleading sample costs time but never gives a wrong result:
// every map preserves the order of all keys, and a bucket that turns out too long is split by splitters of its own.
#pragma once

#include <wavesort/radix/plan/fitted_maps.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What the choice needs to know besides the keys.
struct plan_limits {
  unsigned longest_bucket;          ///< the longest bucket that fits on chip
  unsigned usual_bucket;            ///< the bucket length that splitters aim for
  unsigned max_passes;              ///< the limit for an LSD sort
  unsigned items_per_grid_barrier;  ///< a grid-wide barrier takes as long as a pass over this many items
};

template <class Job>
struct chosen_map {
  key_map<Job> map;
  key_map<Job> if_keys_repeat;  ///< the cheaper map if keys have more copies than the sample shows
};

/// All the block's threads call together, and get the same answers.
template <class Job, unsigned Threads>
class map_chooser {
  using map = key_map<Job>;
  using code = typename Job::wide_code;
  using sample_type = key_sample<Job, Threads>;
  using scanner = sample_scanner<Job, Threads>;

 public:
  struct storage {
    typename sample_type::storage sample;
    typename scanner::storage scanning;
  };

  WAVESORT_DEVICE map_chooser(const Job& job, u64 n, plan_limits limits, storage& shared)
      : job_(job),
        n_(n),
        limits_(limits),
        cost_(phase_costs_for(sizeof(code), Job::item_bytes, map::of_floats, ratio(limits.items_per_grid_barrier, n))),
        sample_(job, {0, n, side::input}, survey_sample_bits(bit_length(n - 1)), shared.sample),
        just_fits_(ratio(u64{limits.longest_bucket} * sample_.size(), n)),
        too_many_(too_many_samples(just_fits_, ratio(sample_.size(), radix))),
        scanner_(sample_, shared.scanning),
        keys_(scanner_.summarise(job.order.begin_bit, too_many_)) {}

  /// If it returns a map of splitters, it has written their tree to `splitters`.
  WAVESORT_DEVICE chosen_map<Job> choose(code* splitters) {
    const fitted_maps<Job> maps(job_.order, keys_);
    const auto always = [](const map& only) { return chosen_map<Job>{only, only}; };
    map best = maps.by_all_varying_bits();
    if (keys_.varying_digits <= 1) return always(best);
    if (keys_.distinct < radix / 2) return always(by_distinct_keys(splitters));

    const bool allows_lsd = keys_.varying_digits <= limits_.max_passes;
    const float lsd_cost = cost_of_passes(keys_.varying_digits) + cost_of_copy(keys_.varying_digits);
    bool takes_splitters = !allows_lsd || cost_of_splitters() < lsd_cost;
    float best_cost = takes_splitters ? cost_of_splitters() : lsd_cost;

    WAVESORT_NO_UNROLL
    for (unsigned digits = 1; digits < Job::max_digits && cost_of_passes(digits) < best_cost; ++digits) {
      WAVESORT_NO_UNROLL
      for (unsigned kind = 0; kind < fitted_maps<Job>::kinds; ++kind) {
        const map shortcut = maps.by_kind(kind, digits);
        float cost = cost_if_it_fits(shortcut);
        if (shortcut.digits() == 0 || cost >= best_cost || !clearly_fits(shortcut, cost) || cost >= best_cost) continue;
        best = shortcut;
        best_cost = cost;
        takes_splitters = false;
      }
    }
    if (takes_splitters) return always(by_splitters(splitters));
    const float cost_if_keys_repeat = best_cost - cost_on_chip() + cost_.on_chip_repeats;
    if (!allows_lsd || best.is_exact(job_.order) || cost_if_keys_repeat <= lsd_cost) return always(best);
    return {best, maps.by_all_varying_bits()};
  }

 private:
  static WAVESORT_DEVICE float ratio(u64 a, u64 b) { return static_cast<float>(a) / static_cast<float>(b); }

  [[nodiscard]] WAVESORT_DEVICE float cost_of_passes(unsigned passes) const {
    return static_cast<float>(passes) * cost_.pass;
  }

  /// Where the input is also the output or the spare array, an LSD sort's passes may end in the wrong array.
  [[nodiscard]] WAVESORT_DEVICE float cost_of_copy(unsigned passes) const {
    const side wanted = passes % 2 != 0 ? side::output : side::spare;
    return job_.target(side::input, wanted) == wanted ? 0 : cost_.copy;
  }

  [[nodiscard]] WAVESORT_DEVICE float cost_on_chip() const {
    return keys_.clusters ? cost_.on_chip_clusters : keys_.repeats ? cost_.on_chip_repeats : cost_.on_chip;
  }

  [[nodiscard]] WAVESORT_DEVICE float cost_if_it_fits(const map& shortcut) const {
    const unsigned digits = shortcut.digits();
    const bool has_window = shortcut.kind == map_kind::values || shortcut.has_edges;
    const float passes = static_cast<float>(digits) * (cost_.pass + (has_window ? cost_.window : 0));
    if (shortcut.is_exact(job_.order)) return passes + cost_of_copy(digits) + (has_window ? cost_.bucket_search : 0);
    return passes + cost_on_chip() + (digits > 1 ? cost_.bucket_search : 0);
  }

  [[nodiscard]] WAVESORT_DEVICE float cost_of_splitters() const {
    const unsigned levels = ceil_div(bit_length(n_ * 2 / limits_.longest_bucket), radix_bits);
    return cost_.pass + cost_.search + static_cast<float>(levels - 1) * (cost_.level + cost_.level_barriers) +
           cost_on_chip();
  }

  /// Whether hardly any samples fall in buckets that are too long, apart from heavy keys. It adds the cost of splitting
  /// such buckets to `cost`. In a long array, even a bucket that is too long gets few samples. So the samples must also
  /// occupy about as many buckets as they would if every bucket had an acceptable length.
  WAVESORT_DEVICE bool clearly_fits(const map& shortcut, float& cost) {
    const unsigned samples = sample_.size();
    const unsigned tolerated = samples / samples_per_overflow;
    const float acceptable = just_fits_ * acceptable_fullness(shortcut.digits());
    const float buckets_per_sample = (1 - expf(-acceptable)) / acceptable;
    const auto are_enough = [&](unsigned buckets, unsigned overflow) {
      return static_cast<float>(buckets + 2) >= static_cast<float>(excess(samples, overflow)) * buckets_per_sample;
    };
    // For most long arrays, one digit cannot make enough buckets, and there is no need to count them.
    if (shortcut.digits() == 1 && !shortcut.is_exact(job_.order) && !are_enough(radix, keys_.heavy + tolerated))
      return false;

    const auto bucket_of = [&](unsigned i) { return shortcut.bucket_of_code(job_.order, sample_[i]); };
    const auto shares_bucket = [&](unsigned i, unsigned distance) {
      const bool needs_sorting = shortcut.top_of(job_.order, bucket_of(i)) != 0;
      return bucket_of(i) == bucket_of(excess(i, distance)) && i >= distance && needs_sorting;
    };
    const auto [buckets, overflow] = scanner_.count([&](unsigned i) { return !shares_bucket(i, 1); },
                                                    [&](unsigned i) { return shares_bucket(i, too_many_); });
    const unsigned heavy = lesser(keys_.heavy, overflow);
    if (overflow != 0) cost += cost_.level_barriers + ratio(heavy, samples) * (cost_.level - cost_.on_chip);
    return overflow - heavy <= tolerated && are_enough(buckets, overflow);
  }

  /// For a sample with few distinct keys. Each of them is a candidate splitter twice, and so gets a bucket to itself.
  WAVESORT_DEVICE map by_distinct_keys(code* splitters) const {
    const splitter_tree<Job> tree{splitters, bit_length(2 * keys_.distinct)};
    tree.template build<Threads>(job_.order,
                                 [&](unsigned i) { return scanner_.distinct_code(lesser(i / 2, keys_.distinct - 1)); });
    return map::of_splitters(tree.depth);
  }

  WAVESORT_DEVICE map by_splitters(code* splitters) const {
    const splitter_tree<Job> tree{splitters, depth_for(n_, limits_.usual_bucket)};
    sample_.choose_splitters(job_, tree);
    return map::of_splitters(tree.depth);
  }

  const Job& job_;
  u64 n_;
  plan_limits limits_;
  phase_costs cost_;
  sample_type sample_;
  float just_fits_;    ///< the expected number of samples in the longest bucket that fits on chip
  unsigned too_many_;  ///< a bucket with more samples than this is clearly too long
  scanner scanner_;
  sample_summary<code> keys_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
