// Batcher's odd-even merge sort across a block.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Sorts a block's items by a comparator. Not stable. For `sort`, see core/sort_interface.hpp.
///
/// The network's wires are threads, each with its items in order. Where two meet, the earlier keeps the lesser half of
/// their items. That sorts with any number of items a thread, since it does for one.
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
    const unsigned busy = detail::ceil_div(count, Items);
    detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, thread, valid, less};
    network.sort_thread();
    for (unsigned half = 1; half < busy; half *= 2) {
      for (unsigned gap = half; gap >= 1; gap /= 2) {
        // A merge opens across its two halves. Then each odd stretch of `gap` threads meets the even one after it.
        const unsigned partner = ((thread & gap) != 0) == (gap != half) ? thread + gap : thread - gap;
        const bool paired = (thread ^ partner) < 2 * half && thread < busy && partner < busy;
        if (half < wave_size) {
          // Every lane takes part in a shuffle, so one without a partner goes through it with nothing valid.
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
