// Estimates how many copies a typical key has. In a long array, the sample that chooses the map is too small to show
// keys with tens of copies, although they slow the on-chip sort.
#pragma once

#include <wavesort/radix/plan/key_sample.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A *probe* is one block that draws keys into a hash table, and counts those that it drew exactly twice. That ignores
/// a few very common keys, such as padding, which the on-chip sort handles well. Of the keys that fall in one word of
/// the table, only the one with the greatest hash is counted:
///
///     word:  | the hash's remaining bits | count: `bits` + 1 |
template <class Job>
class repeat_probe {
  static constexpr unsigned threads = Job::tuning::survey.threads;
  static constexpr unsigned rows = lesser(Job::tuning::survey.items, max_probed_keys / threads);
  static constexpr unsigned draws = threads * rows;
  static constexpr unsigned bits = std::bit_width(draws - 1);
  static constexpr u32 count_mask = (2U << bits) - 1;
  /// In an array of this many keys, a probe expects to count one key for each further copy that a typical key has. Of
  /// the pairs that it draws, a third are lost to collisions.
  static constexpr u64 unit_length = u64{draws} * draws / 3;

 public:
  struct storage {
    u32 words[1U << bits];
    u32 drawn_twice;
  };

  /// How many probes an array of `n` keys needs.
  static constexpr u64 probes_for(u64 n) { return n * pairs_per_copy / unit_length; }

  /// Returns this probe's estimate, which is too rough to use without those of the other probes. All the block's
  /// threads call together.
  static WAVESORT_DEVICE u32 copies(const Job& job, u64 n, unsigned probe, storage& shared) {
    const auto keys = job.keys.at(side::input, 0);
    u64 hashes[rows];
    unrolled<rows>([&](unsigned i) {
      const unsigned stratum = ((i * threads + threadIdx.x) << bits) / draws;
      hashes[i] = scrambled(job.order(keys.get(sampled_position(stratum, bits, n, probe + 1))));
    });
    WAVESORT_NO_UNROLL
    for (unsigned i = threadIdx.x; i < 1U << bits; i += threads) shared.words[i] = 0;
    if (threadIdx.x == 0) shared.drawn_twice = 0;
    const auto word_of = [&](unsigned i) { return &shared.words[hashes[i] >> (64 - bits)]; };
    const auto tag_of = [&](unsigned i) { return static_cast<u32>(hashes[i]) & ~count_mask; };
    __syncthreads();
    unrolled<rows>([&](unsigned i) { atomicMax(word_of(i), tag_of(i)); });
    __syncthreads();
    bool is_kept[rows];
    unrolled<rows>([&](unsigned i) { is_kept[i] = *word_of(i) == tag_of(i); });
    __syncthreads();
    // A key's second copy adds one to the total, and its third takes that back.
    u32 twice = 0;
    unrolled<rows>([&](unsigned i) {
      const u32 earlier = is_kept[i] ? atomicAdd(word_of(i), 1U) & count_mask : 0;
      twice += u32{earlier == 1} - u32{earlier == 2};
    });
    if (twice != 0) atomicAdd(&shared.drawn_twice, twice);
    __syncthreads();
    return static_cast<u32>(
        lesser((shared.drawn_twice * n + unit_length / 2) / unit_length, ~u32{0} / max_order_checks));
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
