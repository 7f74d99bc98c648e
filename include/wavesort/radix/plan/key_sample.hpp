// A random sample of an array's codes, held by one block.
#pragma once

#include <bit>
#include <wavesort/radix/job.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// It depends on `n` alone, so every block draws the same sample.
WAVESORT_HOST_DEVICE u64 sampled_position(unsigned index, u64 n) {
  constexpr unsigned fraction_bits = 25;  // times a count, it fits 64 bits
  return (scrambled(index) >> (64 - fraction_bits)) * n >> fraction_bits;
}

/// Has up to `Rows` codes a thread. All the threads call together.
template <class Job, unsigned Threads, unsigned Rows>
class key_sample {
  using code = typename Job::wide_code;
  static constexpr unsigned capacity = Threads * Rows;
  static constexpr unsigned table_size = std::bit_ceil(2 * capacity);
  /// A word of the hash table is zero, or:  | fingerprint | 1 | how many more samples have it, 13 bits |
  static constexpr u32 count_mask = (1U << 13) - 1;
  static constexpr u16 leads = 0x8000;
  static_assert(capacity <= count_mask + 1);

 public:
  struct storage {
    code codes[capacity];
    u32 table[table_size];
    u16 slot_of[capacity];  ///< with `leads` for one of the samples that share the slot
    u16 twins[capacity];
    code of_wave[2][Threads / min_wave_size];
    u32 commonest;  ///< its twins above its index
    u32 distinct;
    u32 single;
  };

  /// Empty if `least` is above `greatest`.
  struct bounds {
    code least;
    code greatest;
  };

  /// Draws about one key in `spacing`, in whole rows.
  WAVESORT_DEVICE key_sample(const Job& job, u64 n, unsigned spacing, storage& shared)
      : size_(static_cast<unsigned>(lesser<u64>(ceil_div(n, u64{Threads} * spacing), Rows)) * Threads),
        shared_(shared) {
    const auto keys = job.keys.at(side::input, 0);
    typename Job::key drawn[Rows]{};
    for_rows<Rows, 1>(size_ / Threads,
                      [&](unsigned row) { drawn[row] = keys.get(sampled_position(row * Threads + threadIdx.x, n)); });
    clear_table();
    for_rows<Rows, 1>(size_ / Threads,
                      [&](unsigned row) { shared.codes[row * Threads + threadIdx.x] = job.order(drawn[row]); });
    if (threadIdx.x == 0) shared.commonest = shared.distinct = shared.single = 0;

    count_alike([](code coded) { return coded; });
    u32 commonest = 0;
    for_mine([&](unsigned i) {
      shared.twins[i] = static_cast<u16>(others_like(i));
      commonest = larger(commonest, u32{shared.twins[i]} << 16 | i);
    });
    commonest = wave_max(commonest);
    if (lane_id() == 0) atomicMax(&shared.commonest, commonest);
    __syncthreads();
    clear_table();
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned size() const { return size_; }
  [[nodiscard]] WAVESORT_DEVICE code commonest() const { return shared_.codes[shared_.commonest & 0xffff]; }

  [[nodiscard]] WAVESORT_DEVICE unsigned twins_of_commonest() const { return shared_.commonest >> 16; }

  /// The bounds of the codes that are `wanted`. `trimmed` takes the bounds that every wave's part of the sample
  /// reaches, which leaves out a few in a hundred at each end.
  template <class Wanted>
  WAVESORT_DEVICE bounds bounds_of(Wanted wanted, bool trimmed) {
    code ends[2]{};  // the least is complemented, so that both are found as the greatest
    for_mine([&](unsigned i) {
      if (!wanted(shared_.codes[i])) return;
      ends[0] = larger(ends[0], ~shared_.codes[i]);
      ends[1] = larger(ends[1], shared_.codes[i]);
    });
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(ends[end]);
      if (lane_id() == 0) shared_.of_wave[end][threadIdx.x / wave_size] = ends[end];
    });
    __syncthreads();
    const code flip = trimmed ? ~code{0} : 0;
    unrolled<2>([&](unsigned end) {
      ends[end] = wave_greatest(shared_.of_wave[end][lesser(lane_id(), Threads / wave_size - 1)] ^ flip) ^ flip;
    });
    __syncthreads();
    return {~ends[0], ends[1]};
  }

  struct census {
    u32 distinct;
    u32 single;  ///< samples with no twin
  };

  /// Leaves different codes in `listed`, in no order: all but any that hash alike. Past `most`, it only counts them.
  WAVESORT_DEVICE census list_distinct(code* listed, unsigned most) {
    for_mine([&](unsigned i) {
      if (shared_.twins[i] == 0) atomicAdd(&shared_.single, 1U);
      if (shared_.slot_of[i] < leads) return;
      const unsigned slot = atomicAdd(&shared_.distinct, 1U);
      if (slot < most) listed[slot] = shared_.codes[i];
    });
    __syncthreads();
    return {shared_.distinct, shared_.single};
  }

  /// Calls `body(bucket, mates, twins)` for this thread's part of the sample. Mates are the other samples in the same
  /// `bucket_of(code)`, and twins those with the same code. It may be called once.
  template <class BucketOf, class Body>
  WAVESORT_DEVICE void for_each_in_buckets(BucketOf bucket_of, Body body) {
    count_alike(bucket_of);
    for_mine([&](unsigned i) { body(bucket_of(shared_.codes[i]), others_like(i), u32{shared_.twins[i]}); });
  }

 private:
  template <class Body>
  WAVESORT_DEVICE void for_mine(Body body) const {
    WAVESORT_NO_UNROLL
    for (unsigned i = threadIdx.x; i < size_; i += Threads) body(i);
  }

  WAVESORT_DEVICE void clear_table() {
    unrolled<ceil_div(table_size, Threads)>(
        [&](unsigned row) { shared_.table[(row * Threads + threadIdx.x) % table_size] = 0; });
  }

  /// Enters the samples' labels in the cleared table. An odd stride reaches every slot, and half of them stay free.
  template <class LabelOf>
  WAVESORT_DEVICE void count_alike(LabelOf label_of) {
    __syncthreads();
    for_mine([&](unsigned i) {
      const u64 hash = scrambled(label_of(shared_.codes[i]));
      const u32 word = (static_cast<u32>(hash) & ~count_mask) | (count_mask + 1);
      auto slot = static_cast<u32>(hash >> 32);
      u32 held = 0;
      do {
        slot = (slot + (static_cast<u32>(hash) | 1)) % table_size;
        held = atomicCAS(&shared_.table[slot], 0U, word);
      } while (held != 0 && (held ^ word) > count_mask);
      if (held != 0) atomicAdd(&shared_.table[slot], 1U);
      shared_.slot_of[i] = static_cast<u16>(held == 0 ? slot | leads : slot);
    });
    __syncthreads();
  }

  [[nodiscard]] WAVESORT_DEVICE u32 others_like(unsigned i) const {
    return shared_.table[shared_.slot_of[i] % table_size] & count_mask;
  }

  unsigned size_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
