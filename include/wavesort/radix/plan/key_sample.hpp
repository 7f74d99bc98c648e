// A sorted random sample of a range's codes, held by one block.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>
#include <wavesort/radix/plan/splitters.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The position of sample `index` of 2^`bits` among `n` keys. Sampling is stratified: each sample is at a pseudo-random
/// position in its own equal part of the keys. Each `seed` gives other positions.
WAVESORT_HOST_DEVICE u64 sampled_position(unsigned index, unsigned bits, u64 n, unsigned seed = 0) {
  constexpr unsigned fraction_bits = 25;  // so that its product with a count fits in 64 bits
  const u64 fraction = scrambled(seed << bits | index) >> (64 - fraction_bits);
  return (index * n >> bits) + (fraction * (n >> bits) >> fraction_bits);
}

/// All the block's threads call each member together, and get the same answers.
template <class Job, unsigned Threads>
class key_sample {
  using code = typename Job::wide_code;

 public:
  static constexpr unsigned rows = sample_rows(Threads, sizeof(code));
  static constexpr unsigned max_bits = std::bit_width(Threads * rows) - 1;

  union storage {
    network_storage<code, void, Threads, rows> sorting;
    code codes[Threads * rows];
  };

  /// Draws 2^`bits` keys, or 2^`max_bits` if that is fewer.
  WAVESORT_DEVICE key_sample(const Job& job, item_range range, unsigned bits, storage& shared)
      : bits_(lesser(bits, max_bits)), codes_(shared.codes) {
    const auto keys = job.keys.at(range.where, range.begin);
    const unsigned first = opaque(threadIdx.x) * rows;
    code mine[rows]{};
    if (first < size()) {
      typename Job::key drawn[rows];
      unrolled<rows>([&](unsigned i) { drawn[i] = keys.get(sampled_position(first + i, bits_, range.length)); });
      unrolled<rows>([&](unsigned i) { mine[i] = job.order(drawn[i]); });
    }
    sort(mine, shared);
    __syncthreads();
    unrolled<rows>([&](unsigned i) { shared.codes[first + i] = mine[i]; });
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned size() const { return 1U << bits_; }
  WAVESORT_DEVICE code operator[](unsigned i) const { return codes_[i]; }
  [[nodiscard]] WAVESORT_DEVICE code least() const { return codes_[0]; }
  [[nodiscard]] WAVESORT_DEVICE code greatest() const { return codes_[size() - 1]; }

  /// Whether the sixteenth of the samples at either end is spread over more than a quarter of their range.
  [[nodiscard]] WAVESORT_DEVICE bool trails_off() const {
    const unsigned end = size() / 16;
    return larger(codes_[end] - least(), greatest() - codes_[size() - 1 - end]) > (greatest() - least()) / 4;
  }

  /// Whether more than `length` samples agree in their bits from `shift` up.
  [[nodiscard]] WAVESORT_DEVICE bool has_run(unsigned length, unsigned shift) const {
    bool found = false;
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i + length < size(); i += Threads)
      found |= (codes_[i] ^ codes_[i + length]) >> shift == 0;
    return barrier_any(found);
  }

  /// Builds `tree` from evenly spaced samples.
  WAVESORT_DEVICE void choose_splitters(const Job& job, const splitter_tree<Job>& tree) const {
    tree.template build<Threads>(job.order, [&](unsigned i) { return codes_[(i + 1) << bits_ >> tree.depth]; });
  }

 private:
  /// The network of the block bitonic sort, over only the threads that have samples. Their number is a power of two, so
  /// no step has to test whether an item is valid. The whole sort waits for this one block, so the steps within a wave
  /// are unrolled: a loop's branches would take longer than its shuffles.
  WAVESORT_DEVICE void sort(code (&mine)[rows], storage& shared) const {
    const unsigned thread = opaque(threadIdx.x);
    const unsigned busy = wave_max(size() / rows);
    const bool is_wave_busy = wave_index() * wave_size < busy;
    no_value values[rows];
    bitonic_network<code, no_value, rows, whole_tile, distinct_less> network{mine, values, thread, {}, {}};
    network.sort_thread();
    WAVESORT_NO_UNROLL
    for (unsigned half = 1; half < busy; half *= 2) {
      if (half >= wave_size) {
        shared.sorting.template exchange<true>(network, thread ^ (2 * half - 1), thread < busy);
        WAVESORT_NO_UNROLL
        for (unsigned mask = half / 2; mask >= wave_size; mask /= 2)
          shared.sorting.template exchange<false>(network, thread ^ mask, thread < busy);
      }
      if (!is_wave_busy) continue;
      if (half < wave_size) network.template exchange_by_shuffle<true, wave_size>(2 * half - 1);
      WAVESORT_UNROLL
      for (unsigned mask = wave_size / 2; mask >= 1; mask /= 2) {
        if (mask < half) network.template exchange_by_shuffle<false, wave_size>(mask);
      }
      network.merge_thread();
    }
  }

  unsigned bits_;
  const code* codes_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
