// Statistics of a sorted sample of keys, from which map_choice.hpp chooses a map. A *heavy* key is one so common that
// its copies alone would overflow a bucket.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/radix/plan/key_sample.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Code>
struct code_range {
  Code first;
  Code last;
};

template <class Code>
struct sample_summary {
  Code least;
  Code greatest;
  /// The range without the least and the greatest key, which are often padding, and without a few outliers at each end.
  code_range<Code> bulk;
  unsigned distinct;
  unsigned varying_digits;
  unsigned heavy;  ///< the samples of heavy keys, beyond those that a bucket can hold
  bool repeats;    ///< more keys occur twice than a few heavy keys would explain
  bool clusters;   ///< some distinct keys lie far closer together than their neighbours do
};

/// Each thread looks at a few consecutive samples. All the block's threads call together, and get the same answers.
template <class Job, unsigned Threads>
class sample_scanner {
  using code = typename Job::wide_code;
  using sample_type = key_sample<Job, Threads>;
  using scan = block_scan<u32, Threads>;

 public:
  struct storage {
    typename scan::storage scanning[2];  ///< used in turn
    code distinct[radix / 2];
    u32 varying_digits;
    u32 bulk_begin;
    u32 bulk_end;
  };

  struct two_counts {
    unsigned first;
    unsigned second;
  };

  WAVESORT_DEVICE sample_scanner(const sample_type& sample, storage& shared) : sample_(sample), shared_(shared) {}

  /// Counts the samples `i` for which `first(i)` holds, and those for which `second(i)` does.
  template <class First, class Second>
  WAVESORT_DEVICE two_counts count(First first, Second second) {
    counted_before_ = 0;
    for_my_samples([&](unsigned i) { counted_before_ += (first(i) ? 1 : 0) + (second(i) ? 1U << 16 : 0); });
    const u32 totals = scan(shared_.scanning[turn_ ^= 1]).exclusive(counted_before_, 0);
    return {totals & 0xffff, totals >> 16};
  }

  /// A bucket overflows if it has more than `too_many` samples.
  WAVESORT_DEVICE sample_summary<code> summarise(unsigned begin_bit, unsigned too_many) {
    if (threadIdx.x == 0) {
      shared_.varying_digits = 0;
      shared_.bulk_begin = sample_.size() - 1;
      shared_.bulk_end = 0;
    }
    const auto is_new = [&](unsigned i) { return !equals_earlier(i, 1); };
    const two_counts counts = count(is_new, [&](unsigned i) { return equals_earlier(i, too_many); });
    const unsigned distinct = counts.first;
    const unsigned heavy = counts.second;
    unsigned listed = counted_before_ & 0xffff;
    code differences = 0;
    for_my_samples([&](unsigned i) {
      differences |= sample_[i] ^ sample_.least();
      if (!is_new(i)) return;
      if (listed < radix / 2) shared_.distinct[listed] = sample_[i];
      if (listed == 1) shared_.bulk_begin = i;
      if (++listed == distinct) shared_.bulk_end = i;
    });
    note_varying_digits(differences >> begin_bit);
    const auto [repeated, clustered] = count([&](unsigned i) { return !is_new(i) && !equals_earlier(i, 2); },
                                             [&](unsigned i) { return is_new(i) && is_close_to_previous(i); });

    const unsigned begin = shared_.bulk_begin;
    const unsigned end = larger(shared_.bulk_end, begin + 1);
    const unsigned outliers = (end - begin) / samples_per_outlier;
    return {sample_.least(),
            sample_.greatest(),
            {sample_[begin + outliers], sample_[end - 1 - outliers]},
            distinct,
            count_ones(shared_.varying_digits),
            heavy,
            repeated > few_repeated_keys,
            clustered > few_close_keys};
  }

  /// After `summarise`, the `i`th distinct code in sorted order. Only the first `radix / 2` are kept.
  [[nodiscard]] WAVESORT_DEVICE code distinct_code(unsigned i) const { return shared_.distinct[i]; }

 private:
  template <class Body>
  WAVESORT_DEVICE void for_my_samples(Body body) const {
    constexpr unsigned rows = sample_type::rows;
    if (threadIdx.x * rows < sample_.size()) unrolled<rows>([&](unsigned i) { body(threadIdx.x * rows + i); });
  }

  [[nodiscard]] WAVESORT_DEVICE bool equals_earlier(unsigned i, unsigned distance) const {
    return sample_[i] == sample_[excess(i, distance)] && i >= distance;
  }

  /// Compares the gap with the smaller of the spans on its two sides, so that one wide gap nearby does not make
  /// ordinary keys look like a cluster.
  [[nodiscard]] WAVESORT_DEVICE bool is_close_to_previous(unsigned i) const {
    const code previous = sample_[excess(i, 1)];
    const code span = lesser(previous - sample_[excess(i, 1 + neighbouring_samples)],
                             sample_[lesser(i + neighbouring_samples, sample_.size() - 1)] - sample_[i]);
    return sample_[i] - previous <= span >> cluster_bits(sizeof(code)) && i != 0;
  }

  WAVESORT_DEVICE void note_varying_digits(code differences) {
    u32 digits = 0;
    unrolled<Job::max_digits>([&](unsigned d) {
      if (ballot((differences >> d * radix_bits) % radix != 0) != 0) digits |= 1U << d;
    });
    if (lane_id() == 0) atomicOr(&shared_.varying_digits, digits);
  }

  sample_type sample_;
  storage& shared_;
  unsigned turn_ = 0;
  u32 counted_before_ = 0;  ///< the earlier threads' two counts in the last `count`, 16 bits each
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
