// Bitonic sort across a block: by shuffles inside a wave, through shared memory between waves.
#pragma once

#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort {

/// Sorts a block's items by a comparator. Not stable. For `sort`, see core/sort_interface.hpp.
template <detail::trivially_copyable Key, unsigned DimX, unsigned Items, detail::optional_value Value = void,
          unsigned DimY = 1, unsigned DimZ = 1>
class block_bitonic_sort : public detail::sort_interface<block_bitonic_sort<Key, DimX, Items, Value, DimY, DimZ>, Key,
                                                         Value, DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  using interface = detail::sort_interface<block_bitonic_sort, Key, Value, threads, Items>;
  friend interface;

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  struct storage {
    detail::uninitialized_array<Key, threads * Items> keys;
    detail::uninitialized_array<detail::value_or_none<Value>, std::is_void_v<Value> ? 1 : threads * Items> values;
  };

  WAVESORT_DEVICE explicit block_bitonic_sort(storage& shared) : shared_(shared) {}

 private:
  template <class V, class Valid, class Less>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Less less) {
    // The network spans a power of two of threads. Those that the block lacks count as past the valid items.
    if constexpr (std::same_as<Valid, detail::whole_tile> && !detail::is_power_of_two(threads)) {
      run(keys, values, threads * Items, less);
    } else {
      const unsigned thread = detail::flat_thread_id<DimX, DimY, DimZ>();
      detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, thread, valid, less};
      network.sort_thread();
      const unsigned busy = detail::ceil_div(detail::valid_count<threads * Items>(valid), Items);
      network.merge_threads(busy, [&](auto mirrored, unsigned mask) {
        constexpr bool mirror = decltype(mirrored)::value;
        if (mask < wave_size) {
          if (thread - thread % wave_size < busy) network.template exchange_by_shuffle<mirror, wave_size>(mask);
        } else {
          exchange_in_storage<mirror>(network, mask, busy);
        }
      });
    }
  }

  template <bool Mirrored, class V, class Valid, class Less>
  WAVESORT_DEVICE void exchange_in_storage(detail::bitonic_network<Key, V, Items, Valid, Less>& network, unsigned mask,
                                           unsigned busy) {
    constexpr bool pairs = !std::same_as<V, detail::no_value>;
    const unsigned partner = network.thread ^ mask;
    const bool paired = network.thread < busy && partner < busy;
    if (paired) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) {
        shared_.keys[i * threads + network.thread] = network.keys[i];
        if constexpr (pairs) shared_.values[i * threads + network.thread] = network.values[i];
      }
    }
    __syncthreads();
    if (paired) {
      const auto their_value = [&]([[maybe_unused]] unsigned i) {
        if constexpr (pairs) {
          return shared_.values[i * threads + partner];
        } else {
          return V{};
        }
      };
      network.template exchange<Mirrored>(
          mask, [&](unsigned i) { return shared_.keys[i * threads + partner]; }, their_value);
    }
    __syncthreads();
  }

  storage& shared_;
};

}  // namespace wavesort
