// A block's histogram, in shared memory, of the digits of its keys' bucket indices (plan/key_map.hpp).
#pragma once

#include <wavesort/radix/plan/key_map.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Counts up to `Digits` digits of each key's bucket index, in batches of `Items` keys per thread. All the threads call
/// together.
///
/// The counters of two digits share a word, with 16 bits each. Each counter has `Columns` copies, and lanes use
/// different copies, so that a common digit does not serialise their atomics. With 32 columns there are no bank
/// conflicts.
template <class Job, unsigned Threads, unsigned Items, unsigned Digits, unsigned Columns>
class digit_counter {
  using code = typename Job::wide_code;

 public:
  static constexpr unsigned batch = Threads * Items;
  static constexpr unsigned batches_before_overflow = 0xffff / ceil_div(Threads, Columns) / Items;

  struct storage {
    u32 words[ceil_div(Digits, 2) * radix * Columns];
  };

  /// The bits in which any of this thread's codes differed from the reference. With several `Digits`, they are computed
  /// only if the map may have strays.
  code differences = 0;
  /// Whether any of this thread's keys has a code that a key with different bits can have too.
  bool met_shared_code = false;

  WAVESORT_DEVICE digit_counter(const Job& job, const key_map<Job>& map, code reference, storage& shared)
      : job_(job), map_(map), reference_(reference), digits_(lesser(map.digits(), Digits)), shared_(shared) {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i < rows() * Columns; i += Threads) shared.words[i] = 0;
    __syncthreads();
  }

  /// Counts the batches that begin at `first`, `first + stride` and so on in `range`, as long as they begin before
  /// `end`. A stride that wraps around reads backward.
  template <class Tree = std::nullptr_t>
  WAVESORT_DEVICE void add(item_range range, u64 first, u64 end, u64 stride = batch, Tree tree = nullptr) {
    WAVESORT_NO_UNROLL
    for (; first < end; first += stride) {
      // Prefetches the next batch. A counter of one digit usually takes consecutive batches, in a block that has its
      // multiprocessor almost to itself.
      if (Digits == 1 && first + batch < end)
        expect_keys<Threads>(
            job_, {range, first + batch, static_cast<unsigned>(lesser<u64>(end - first - batch, batch)), side::output});
      add_batch(range, first, static_cast<unsigned>(lesser<u64>(end - first, batch)), tree);
    }
    __syncthreads();
  }

  /// Calls `body(index, digit, count)` in one thread for each value of each digit.
  template <class Body>
  WAVESORT_DEVICE void for_counts(Body body) const {
    WAVESORT_NO_UNROLL
    for (unsigned row = opaque(threadIdx.x); row < rows(); row += Threads) {
      u32 sums[2]{};
      constexpr unsigned at_once = lesser(Columns, 8);
      WAVESORT_NO_UNROLL
      for (unsigned first = row; first < row + Columns; first += at_once) {
        unrolled<at_once>([&](unsigned i) {
          const u32 word = shared_.words[row * Columns + (first + i) % Columns];
          sums[0] += word & 0xffff;
          sums[1] += word >> 16;
        });
      }
      body(row / radix * 2, row % radix, sums[0]);
      if (row / radix * 2 + 1 < digits_) body(row / radix * 2 + 1, row % radix, sums[1]);
    }
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE unsigned rows() const { return ceil_div(digits_, 2) * radix; }

  /// A short batch is padded with copies of its last key. The last row's weight subtracts those copies from the counts.
  template <class Tree>
  WAVESORT_DEVICE void add_batch(item_range range, u64 first, unsigned count, Tree tree) {
    typename Job::key keys[Items];
    u32 last_weight = 1;
    if (count == batch) {
      load_keys(job_, range, first, striped_layout<Threads, Items>{}, keys);
    } else {
      const auto from = job_.keys.at(range.where, range.begin + first);
      const unsigned thread = opaque(threadIdx.x);
      unrolled<Items>([&](unsigned i) { keys[i] = from.get(lesser(i * Threads + thread, count - 1)); });
      // Where segments overlap, another block may change that key between two loads.
      unrolled<Items - 1>([&](unsigned i) { keys[i] = i * Threads + thread < count ? keys[i] : keys[Items - 1]; });
      last_weight -= Items - ceil_div(excess(count, thread), Threads);
    }
    if (Digits == 1 || map_.may_have_strays()) {
      code differing = 0;
      unrolled<Items>([&](unsigned i) { differing |= job_.order.codec(keys[i]) ^ reference_; });
      differences |= differing & job_.order.in_range;
    }
    if constexpr (!Job::has_values) {
      unrolled<Items>([&](unsigned i) { met_shared_code |= job_.order.shares_code(keys[i]); });
    }
    code buckets[Items]{};
    map_.template find_buckets<Items>(
        job_.order, tree, keys, whole_tile{}, 0,
        [&](unsigned /*first*/, const code* found) { unrolled<Items>([&](unsigned i) { buckets[i] = found[i]; }); });
    auto* const bytes = reinterpret_cast<unsigned char*>(shared_.words);
    const unsigned column = threadIdx.x % Columns * sizeof(u32);
    for_rows<Digits, 1>(digits_, [&](unsigned d) {
      const unsigned mask = map_.digit_mask(d) * Columns * unsigned{sizeof(u32)};
      unrolled<Items>([&](unsigned i) {
        const unsigned row = static_cast<unsigned>(buckets[i] >> d * radix_bits) * Columns * unsigned{sizeof(u32)};
        // With an OR, masking the digit and adding the column take one instruction.
        u32* const word = reinterpret_cast<u32*>(bytes + ((row & mask) | column));
        atomicAdd(word + d / 2 * radix * Columns, (i + 1 == Items ? last_weight : 1) << d % 2 * 16);
      });
    });
  }

  const Job& job_;
  const key_map<Job>& map_;
  code reference_;
  unsigned digits_;
  storage& shared_;
};

/// For one digit of one tile of a partition pass.
template <class Job, unsigned Threads, unsigned Items>
using tile_counter = digit_counter<Job, Threads, tile_counter_items(Items), 1, tile_counter_columns>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
