// Bitonic sort across a block: by shuffles inside a wave, through shared memory between waves.
#pragma once

#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// The shared memory through which threads of different waves exchange items.
template <class Key, class Value, unsigned Threads, unsigned Items>
struct network_storage {
  uninitialized_array<Key, Threads * Items> keys;
  uninitialized_array<value_or_none<Value>, std::is_void_v<Value> ? 1 : Threads * Items> values;

  /// One step of `network`, for the whole block. A thread that is not `paired` only joins the barriers.
  ///
  /// For each comparator, one thread sends its item to the other, which alone calls `less` and sends one item back. So
  /// an inconsistent `less` cannot lose an item. In a mirrored step, each thread sends the later half of its items.
  template <bool Mirrored, class V, class Valid, class Less>
  WAVESORT_DEVICE void exchange(bitonic_network<Key, V, Items, Valid, Less>& network, unsigned partner, bool paired) {
    constexpr bool pairs = !std::same_as<V, no_value>;
    const auto for_items = [&](bool sending, auto body) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) {
        const bool sends = Mirrored && 2 * i + 1 != Items ? 2 * i >= Items : partner < network.thread;
        if (paired && sends == sending) body(i);
      }
    };
    for_items(true, [&](unsigned i) {
      keys[i * Threads + network.thread] = network.keys[i];
      if constexpr (pairs) values[i * Threads + network.thread] = network.values[i];
    });
    __syncthreads();
    for_items(false, [&](unsigned i) {
      const unsigned theirs = Mirrored ? Items - 1 - i : i;
      Key key = keys[theirs * Threads + partner];
      const bool swap = network.should_swap(i, partner, theirs, key);
      swap_if(swap, network.keys[i], key);
      keys[theirs * Threads + partner] = key;
      if constexpr (pairs) swap_if(swap, network.values[i], values[theirs * Threads + partner]);
    });
    __syncthreads();
    for_items(true, [&](unsigned i) {
      network.keys[i] = keys[i * Threads + network.thread];
      if constexpr (pairs) network.values[i] = values[i * Threads + network.thread];
    });
  }
};

}  // namespace detail

/// Sorts a block's items by a comparator, with a bitonic network. It is not stable. The block is `DimX` by `DimY` by
/// `DimZ` threads, each with `Items` items. Call `sort(keys, [values,] [valid,] [less])` from all the threads.
template <detail::plain_data Key, unsigned DimX, unsigned Items, detail::optional_value Value = void, unsigned DimY = 1,
          unsigned DimZ = 1>
class block_bitonic_sort : public detail::sort_interface<block_bitonic_sort<Key, DimX, Items, Value, DimY, DimZ>, Key,
                                                         Value, DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  using base = detail::sort_interface<block_bitonic_sort, Key, Value, threads, Items>;
  friend base;

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage = detail::network_storage<Key, Value, threads, Items>;

  WAVESORT_DEVICE explicit block_bitonic_sort(storage& shared) : shared_(shared) {}

  /// Sorts `length` keys that are already in shared memory, in place. `length` is not limited by `Items`. The call
  /// needs no `storage` and few registers, and begins and ends with a barrier. It sorts nothing if `length` is
  /// negative, or is 2^20 or more, which no shared memory could hold.
  template <detail::count_like Count, detail::order_argument Less = less<>>
  static WAVESORT_DEVICE void sort_shared(Key* keys, Count length, Less less = {}) {
    constexpr unsigned impossible = 1U << 20;
    const unsigned clamped = detail::clamp_count<impossible>(length);
    detail::assert_usage(clamped != impossible, "sort_shared was given %llu keys, which no shared memory holds",
                         static_cast<unsigned long long>(+length));
    const unsigned count = clamped % impossible;
    __syncthreads();
    for (unsigned run_length = 1; run_length < count; run_length *= 2) {
      for (unsigned gap = run_length; gap >= 1; gap /= 2) {
        WAVESORT_NO_UNROLL
        for (unsigned pair = detail::flat_thread_id<DimX, DimY, DimZ>();; pair += threads) {
          const unsigned low = 2 * pair - (pair & (gap - 1));
          if (low >= count) break;
          const unsigned high = low ^ (gap == run_length ? 2 * run_length - 1 : gap);
          if (high >= count) continue;
          const Key first = keys[low];
          const Key second = keys[high];
          if (less(second, first)) {
            keys[low] = second;
            keys[high] = first;
          }
        }
        __syncthreads();
      }
    }
  }

 private:
  template <class V, class Valid, class Less>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Less less) {
    // The network spans a power-of-two number of threads. Those that the block lacks are treated as past the valid
    // items.
    if constexpr (std::same_as<Valid, detail::whole_tile> && !detail::is_power_of_two(threads)) {
      run(keys, values, threads * Items, less);
    } else {
      const unsigned thread = detail::flat_thread_id<DimX, DimY, DimZ>();
      detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, thread, valid, less};
      network.sort_thread();
      const unsigned active_threads = detail::ceil_div(detail::valid_count<threads * Items>(valid), Items);
      network.merge_threads(active_threads, [&](auto mirrored, unsigned mask) {
        constexpr bool mirror = decltype(mirrored)::value;
        if (mask < wave_size) {
          if (thread - thread % wave_size < active_threads)
            network.template exchange_by_shuffle<mirror, wave_size>(mask);
        } else {
          shared_.template exchange<mirror>(network, thread ^ mask,
                                            thread < active_threads && (thread ^ mask) < active_threads);
        }
      });
    }
  }

  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
