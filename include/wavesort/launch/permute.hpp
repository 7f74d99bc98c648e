// Gathers large values by index, `to[i] = from[sources[i]]`, after their keys have been sorted with their positions.
#pragma once

#include <wavesort/core/blob.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/launch/launcher.hpp>
#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An item has `Words` words. Neighbouring lanes take neighbouring words, so the read of an item is coalesced.
template <class Word, unsigned Words>
struct permute_kernel {
  const Word* from;
  const u64* sources;  ///< where each item of `to` comes from, or null for a plain copy
  Word* to;
  array_extent extent;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = permute_shape(sizeof(Word));
    struct storage {};

    static WAVESORT_DEVICE void run(const permute_kernel& self, storage& /*shared*/) {
      constexpr unsigned threads = shape.threads;
      constexpr unsigned items = shape.items;
      const u64 words = self.extent.count() * Words;
      for (u64 first = u64{blockIdx.x} * threads * items; first < words; first += u64{gridDim.x} * threads * items) {
        const auto count = static_cast<unsigned>(lesser(words - first, threads * items));
        u64 positions[items];
        for_rows<items>(items, [&](unsigned i) {
          const unsigned word = static_cast<unsigned>(first % Words) + lesser(i * threads + threadIdx.x, count - 1);
          const u64 item = first / Words + word / Words;
          positions[i] = (self.sources == nullptr ? item : self.sources[item]) * Words + word % Words;
        });
        Word held[items];
        for_rows<items>(items, [&](unsigned i) { held[i] = self.from[positions[i]]; });
        for_rows<items>(items, [&](unsigned i) {
          if (i * threads + threadIdx.x < count) self.to[first + i * threads + threadIdx.x] = held[i];
        });
      }
    }
  };
};

/// `from` and `to` must not overlap.
template <class T>
void permute(launcher& gpu, const T* from, const u64* sources, T* to, array_extent extent) {
  using word = unsigned_of_size<useful_alignment<T>>;
  constexpr unsigned words = sizeof(T) / sizeof(word);
  using kernel = permute_kernel<word, words>;
  const u64 tiles = ceil_div(extent.capacity * words, capacity_of(gpu.shape_of<kernel>()));
  gpu.launch(sources == nullptr ? "copy" : "permute",
             extent.is_on_device() ? lesser(tiles, gpu.resident_blocks<kernel>()) : tiles,
             kernel{reinterpret_cast<const word*>(from), sources, reinterpret_cast<word*>(to), extent});
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
