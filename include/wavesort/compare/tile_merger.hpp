// One block's merge of two sorted ranges into one output tile. compare/merge_splits.hpp finds the ranges.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/bits_less.hpp>
#include <wavesort/compare/merge_splits.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The keys, or the values, of a merge: where its two inputs and its output are.
template <class A, class B, class Out>
struct merge_buffers {
  using piece = typename A::piece;
  static constexpr unsigned pieces = A::pieces;
  A a;
  B b;
  Out out;
};

template <class View>
concept is_pointer_view = std::is_pointer_v<decltype(View::items)>;

/// A block loads and stages the keys, merges them on chip, and gathers their values.
template <class Keys, class Values, unsigned Threads, unsigned Items, bool Trusted>
struct tile_merger {
  using key = typename Keys::piece;
  using position = std::conditional_t<(Threads * Items > 65536), u32, u16>;

  struct storage {
    staged_tile<key, Threads + (Trusted ? 1 : 0), Items> keys;  ///< a trusted merge may read past the end
    staged_tile<position, Values::pieces != 0 ? Threads : 1, Items> sources;
    share_check<Threads> check;
  };

  const Keys& key_runs;
  const Values& value_runs;
  side from;
  side to;
  storage& shared;

  template <class Valid, class Body>
  static WAVESORT_DEVICE void striped(Valid valid, Body body) {
    const striped_layout<Threads, Items> layout(threadIdx.x, valid);
    for_held<Items>(layout, [&](unsigned i) { body(i, layout.position(i)); });
  }

  /// A tile holds the keys of one run and then those of the other.
  WAVESORT_DEVICE void load_keys(const tile_inputs& inputs, key (&keys)[Items]) const {
    const auto a = key_runs.a.at(from, inputs.a_first);
    const auto b = key_runs.b.at(from, inputs.b_first);
    if constexpr (is_pointer_view<decltype(a)> && is_pointer_view<decltype(b)>) {
      // With raw pointers, each address is one of two bases plus a constant, which takes a third of the instructions.
      const unsigned in_a = excess(inputs.a_count, threadIdx.x);
      const key* const from_a = a.items + threadIdx.x;
      const key* const from_b = b.items + (i64{threadIdx.x} - inputs.a_count);
      striped(inputs.count, [&](unsigned i, unsigned /*at*/) {
        keys[i] = opaque_address(i * Threads < in_a ? from_a : from_b)[i * Threads];
      });
    } else {
      striped(inputs.count,
              [&](unsigned i, unsigned at) { keys[i] = at < inputs.a_count ? a.get(at) : b.get(at - inputs.a_count); });
    }
  }

  /// Stores the loaded keys in shared memory, and ends with a barrier.
  WAVESORT_DEVICE void stage_keys(const key (&keys)[Items]) const {
    // clang keeps a struct in registers only if some code accesses its words, hence the identity `map_words`.
    striped(whole_tile{},
            [&](unsigned i, unsigned at) { shared.keys[at] = map_words(keys[i], [](u32 word) { return word; }); });
    __syncthreads();
  }

  /// Merges the staged keys and writes the tile. Put a barrier between this call and the next `stage_keys`.
  template <class Less>
  WAVESORT_DEVICE void merge(const tile_inputs& inputs, u64 out_first, Less& less) const {
    const unsigned first = threadIdx.x * Items;
    key keys[Items];
    unsigned sources[Items];
    merge_in_tile<Trusted, Trusted>(shared.keys, shared.check, {0, inputs.a_count, inputs.count}, threadIdx.x, Threads,
                                    keys, sources, whole_tile{}, less);
    if constexpr (Trusted || Threads <= wave_size) __syncthreads();  // otherwise the check ended with a barrier
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      shared.keys[first + i] = keys[i];
      if constexpr (Values::pieces != 0) shared.sources[first + i] = static_cast<position>(sources[i]);
    }
    __syncthreads();
    const auto keys_out = key_runs.out.at(to, out_first);
    striped(inputs.count, [&](unsigned /*i*/, unsigned at) { keys_out.set(at, shared.keys[at]); });
    if constexpr (Values::pieces != 0) {
      // Neighbours in the output are neighbours in one run or the other, so gathering from memory coalesces.
      const auto a = value_runs.a.at(from, inputs.a_first);
      const auto b = value_runs.b.at(from, inputs.b_first);
      const auto values_out = value_runs.out.at(to, out_first);
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Values::pieces; ++part) {
        typename Values::piece values[Items]{};
        striped(inputs.count, [&](unsigned i, unsigned at) {
          const unsigned source = shared.sources[at];
          values[i] = source < inputs.a_count ? a.get(source, part) : b.get(source - inputs.a_count, part);
        });
        striped(inputs.count, [&](unsigned i, unsigned at) { values_out.set(at, values[i], part); });
      }
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
