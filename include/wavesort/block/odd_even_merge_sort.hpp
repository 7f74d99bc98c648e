// Batcher's odd-even merge sort across a block.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Sorts a block's items by a comparator, with Batcher's odd-even merge network. It is not stable. The block is `DimX`
/// by `DimY` by `DimZ` threads, each with `Items` items. Call `sort(keys, [values,] [valid,] [less])` from all the
/// threads.
///
/// Each wire of the network is a thread, which keeps its items sorted. Each comparator is a merge-split: the lower
/// thread keeps the lesser half of the two threads' items. Any network that sorts single items also sorts in this form.
template <detail::plain_data Key, unsigned DimX, unsigned Items, detail::optional_value Value = void, unsigned DimY = 1,
          unsigned DimZ = 1>
class block_odd_even_merge_sort
    : public detail::sort_interface<block_odd_even_merge_sort<Key, DimX, Items, Value, DimY, DimZ>, Key, Value,
                                    DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  friend detail::sort_interface<block_odd_even_merge_sort, Key, Value, threads, Items>;

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage = detail::network_storage<Key, Value, threads, Items>;

  WAVESORT_DEVICE explicit block_odd_even_merge_sort(storage& shared) : shared_(shared) {}

 private:
  template <class V, class Valid, class Less>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Less less) {
    const unsigned thread = detail::flat_thread_id<DimX, DimY, DimZ>();
    const unsigned count = detail::valid_count<threads * Items>(valid);
    const unsigned active_threads = detail::ceil_div(count, Items);
    detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, thread, valid, less};
    network.sort_thread();
    for (unsigned run_threads = 1; run_threads < active_threads; run_threads *= 2) {
      for (unsigned gap = run_threads; gap >= 1; gap /= 2) {
        // A merge's first step pairs its two halves. Later steps pair each odd group of `gap` threads with the next
        // group.
        const unsigned partner = ((thread & gap) != 0) == (gap != run_threads) ? thread + gap : thread - gap;
        const bool paired = (thread ^ partner) < 2 * run_threads && thread < active_threads && partner < active_threads;
        if (run_threads < wave_size) {
          // Every lane must join a shuffle, so a lane without a partner runs the step with a valid count of zero.
          detail::bitonic_network<Key, V, Items, unsigned, Less> step{keys, values, thread, paired ? count : 0, less};
          step.template exchange_by_shuffle<true, wave_size>(paired ? thread ^ partner : 0);
        } else {
          shared_.template exchange<true>(network, partner, paired);
        }
        detail::thread_network<Items, detail::network_kind::bitonic_merge>::apply(keys, values, thread * Items, valid,
                                                                                  less);
      }
    }
  }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
