// Chooses, on the device, which digits of one array get a partition pass.
#pragma once

#include <wavesort/radix/float_scale.hpp>

namespace wavesort::detail {

/// What the histogram of one digit says about the keys.
struct digit_summary {
  float collision;  ///< the chance that two keys share the digit
  bool even;        ///< its counts are as smooth as they would be if the keys neither repeated nor clustered
  bool varies;
};

/// The chosen digits are swept from the least significant up. If they are all that vary, that is an LSD sort. If they
/// are only the leading ones, it leaves the buckets of an MSB sort, for the cost of one histogram.
struct sweep_plan {
  u64 n;
  u32 digits;  ///< bit d stands for the digit that is d below the most significant
  side first_target;
  side result;
  bool copy;            ///< from `result` to the output, after the passes
  bool leaves_buckets;  ///< runs of keys that agree from `bucket_shift` up are still to be sorted
  unsigned bucket_shift;
  float_scale scale;  ///< if there is one, `digits` and `bucket_shift` speak of it and not of the key

  [[nodiscard]] WAVESORT_HOST_DEVICE bool is_scaled() const { return scale.slope != 0; }
  /// The keys of a bucket agree in their own bits from this one up.
  [[nodiscard]] WAVESORT_DEVICE unsigned bucket_top(unsigned end_bit) const {
    return is_scaled() ? end_bit : bucket_shift;
  }
  /// The buckets of one digit are known from its histogram. Those of several must be looked for in the keys.
  [[nodiscard]] WAVESORT_DEVICE bool needs_search() const { return leaves_buckets && !is_power_of_two(digits); }
};

/// Calls `body` with the job whose digits `plan` speaks of.
template <class Job, class Body>
WAVESORT_DEVICE void with_swept_digits(const Job& job, const sweep_plan& plan, Body body) {
  if constexpr (scalable<Job>) {
    if (plan.is_scaled()) {
      body(scaled(job, plan.scale));
      return;
    }
  }
  body(job);
}

/// How many of a scale's digits leave buckets that fit on chip, or zero if no number does. A smooth density is uneven
/// in the first, so only the second can tell of repeats and clusters.
WAVESORT_DEVICE unsigned scale_digits_needed(u64 n, const digit_summary* summaries, unsigned on_chip) {
  const auto most = static_cast<float>(most_scaled_bucket(on_chip));
  const float after_one = static_cast<float>(n) * summaries[0].collision;
  if (!summaries[1].even || after_one * summaries[1].collision > most) return 0;
  return after_one > most ? 2 : 1;
}

/// For keys that are in order already.
template <class Job>
WAVESORT_DEVICE sweep_plan plan_copy(const Job& job, u64 n) {
  return {n, 0, side::output, side::input, !job.is_output(side::input), false, 0, {}};
}

/// `on_chip` is the longest bucket that fits on chip, or zero where no bottom level follows.
template <class Job>
WAVESORT_DEVICE sweep_plan plan_sweep(const Job& job, u64 n, const digit_summary* summaries, unsigned on_chip,
                                      bool force_msb, [[maybe_unused]] const float_scale& scale) {
  // Forced, MSB sweeps two digits at most, and leaves what is still too large to be split bucket by bucket.
  const unsigned most_leading = force_msb ? 2 : Job::max_digits;
  u32 varying = 0;
  u32 leading = 0;
  unsigned lowest_leading = 0;
  // The size of the bucket that a typical key lands in, were the digits independent. Being wrong costs only time.
  auto bucket_size = static_cast<float>(n);
  bool uneven = false;
  bool spreads = false;
  for (unsigned d = 0; d < job.order.digits(); ++d) {
    if (!summaries[d].varies) continue;
    varying |= 1U << d;
    const bool too_large = leading == 0 || bucket_size > most_bucket_fill * static_cast<float>(on_chip);
    if (too_large && count_ones(leading) < most_leading) {
      leading |= 1U << d;
      lowest_leading = d;
      uneven = uneven || !summaries[d].even;
      bucket_size *= summaries[d].collision;
    } else {
      spreads = spreads || summaries[d].collision < most_collision_on_chip;
    }
  }
  const auto saved = count_ones(varying ^ leading);
  const bool pays = spreads && saved >= (uneven ? passes_uneven_keys_must_save : passes_a_finish_must_save);

  sweep_plan plan{};
  plan.n = n;
  plan.leaves_buckets = on_chip != 0 && saved != 0 && (force_msb || pays);
  plan.digits = plan.leaves_buckets ? leading : varying;
  plan.bucket_shift = job.order.digit_below(job.order.end_bit - lowest_leading * radix_bits).shift;
  if constexpr (scalable<Job>) {
    const unsigned needed = scale.slope == 0 ? 0 : scale_digits_needed(n, summaries + Job::max_digits, on_chip);
    if (needed != 0 && needed <= count_ones(leading) && needed + passes_a_finish_must_save <= count_ones(varying)) {
      plan.leaves_buckets = true;
      plan.digits = low_bits<u32>(needed);
      plan.bucket_shift = (scale_digits - needed) * radix_bits;
      plan.scale = scale;
    }
  }
  const bool odd = count_ones(plan.digits) % 2 != 0;
  plan.first_target = job.target(side::input, odd ? side::output : side::spare);
  plan.result = plan.digits == 0 ? side::input : odd ? plan.first_target : job.target(plan.first_target, side::output);
  plan.copy = !plan.leaves_buckets && !job.is_output(plan.result);
  return plan;
}

}  // namespace wavesort::detail
