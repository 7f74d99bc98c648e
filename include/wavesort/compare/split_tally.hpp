// How a merge pass learns that it has lost items.
//
// Each tile of the output takes a stretch of the first run, between two splits that searches find. Under a strict weak
// order each stretch begins where the last one ended. Under another comparator, or with unsorted runs, stretches may
// overlap or leave gaps, and no block can tell alone. So the blocks add to a tally a fingerprint of each place where a
// stretch begins, and subtract that of each place where one ends. The tally is zero if all of them meet. One that does
// not meet always shows, and several cancel with a chance of 2^-64.
//
// A pass leaves its source as it was. So the next kernel undoes a pass that has lost items by keeping that source.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

WAVESORT_DEVICE u64 fingerprint(u64 tile_number, u64 split) { return scrambled(scrambled(tile_number) + split); }

/// A sort has a word of tally for each pass, which its first kernel clears. The smallest tile has 64 items.
inline constexpr unsigned most_merge_passes = 32;

/// A merge has no earlier kernel, so each of its blocks clears and keeps a word of its own.
constexpr u64 merge_tally_words(u64 count) { return lesser(ceil_div(count, max_wave_size), 1024); }

/// Follows the last pass. If that lost items, it copies the first input and then the second to the output.
template <class Keys, class Values>
struct undo_merge_kernel {
  Keys keys;
  Values values;
  u64 a_count;
  u64 count;
  side from;
  const u64* tally;
  unsigned tally_words;

  template <gpu_family>
  struct on {
    static constexpr unsigned threads = 256;
    static constexpr tile_shape shape{threads, 1, 1};
    using scan = block_scan<u64, threads>;
    using storage = typename scan::storage;

    static WAVESORT_DEVICE void run(const undo_merge_kernel& self, storage& shared) {
      u64 sum = 0;
      for (unsigned i = threadIdx.x; i < self.tally_words; i += threads) sum += self.tally[i];
      if (scan(shared).inclusive(sum) == 0) return;
      for (u64 i = u64{blockIdx.x} * threads + threadIdx.x; i < self.count; i += u64{gridDim.x} * threads) {
        copy_item(self, self.keys, i);
        if constexpr (Values::pieces != 0) copy_item(self, self.values, i);
      }
    }

    template <class Buffers>
    static WAVESORT_DEVICE void copy_item(const undo_merge_kernel& self, const Buffers& items, u64 i) {
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Buffers::pieces; ++part) {
        const auto piece = i < self.a_count ? items.a.at(self.from, i).get(0U, part)
                                            : items.b.at(self.from, i - self.a_count).get(0U, part);
        items.out.at(side::output, i).set(0U, piece, part);
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
