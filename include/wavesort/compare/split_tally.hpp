// Detects that a merge pass has lost items, which a bad comparator or an unsorted input can cause.
//
// Each output tile takes a range of the first sorted run, between two splits (see compare/merge_splits.hpp). Under a
// strict weak order, each range begins where the previous one ended. Otherwise ranges may overlap or leave gaps, and no
// block can detect that alone. So the blocks keep a checksum, the *tally*. They add a hash of each position where a
// range begins, and subtract a hash of each position where one ends. The tally is zero if all the ranges meet. A single
// mismatch always shows, and several cancel with a probability of 2^-64.
//
// A pass does not change its source, so the next kernel undoes a pass that has lost items by keeping that source.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/launch/kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

WAVESORT_DEVICE u64 fingerprint(u64 tile_number, u64 split) { return scrambled(scrambled(tile_number) + split); }

/// A sort has one word of tally per pass, and its first kernel clears them. The smallest tile has 64 items.
inline constexpr unsigned max_merge_passes = 32;

/// A merge has no earlier kernel to clear a tally, so each of its blocks clears and updates a word of its own.
constexpr u64 merge_tally_words(u64 count) { return lesser(ceil_div(count, max_wave_size), 1024); }

/// Runs after the last pass. If that pass lost items, it copies the first input and then the second to the output.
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
