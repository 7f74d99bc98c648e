// Bitonic sort in registers, across the lanes of a logical warp: an aligned, power-of-two group of a wave's lanes.
#pragma once

#include <wavesort/core/network.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// The bitonic network over threads that each hold `Items` consecutive positions. Each merge begins with a *mirrored*
/// step, which compares the first position with the last, the second with the second last, and so on. All comparators
/// then point the same way, so a partial tile needs no sentinels (see core/network.hpp).
template <class Key, class Value, unsigned Items, class Valid, class Less>
struct bitonic_network {
  Key (&keys)[Items];
  Value (&values)[Items];
  unsigned thread;
  Valid valid;
  Less less;

  static constexpr bool pairs = !std::same_as<Value, no_value>;
  /// Whether it makes no difference which of two equal keys a thread keeps.
  static constexpr bool ties_interchangeable =
      !pairs && (std::same_as<Less, distinct_less> || ties_are_identical<Key, Less>);

  /// Sorts each aligned group of `threads` threads, rounded up to a power of two. `step(mirrored, mask)` must compare
  /// and exchange items with thread `thread ^ mask`. Aligned groups of `sorted` threads must already be in order.
  template <class Step>
  WAVESORT_DEVICE void merge_threads(unsigned threads, Step step, unsigned sorted = 1) {
    for (unsigned half = sorted; half < threads; half *= 2) {
      step(std::true_type{}, 2 * half - 1);
      for (unsigned mask = half / 2; mask >= 1; mask /= 2) step(std::false_type{}, mask);
      merge_thread();
    }
  }

  /// The last steps of a merge, which stay within each thread.
  WAVESORT_DEVICE void merge_thread() {
    thread_network<Items, network_kind::bitonic_merge>::apply(keys, values, thread * Items, valid, less);
  }

  WAVESORT_DEVICE void sort_thread(unsigned run = ~0U) {
    thread_network<Items, network_kind::sort>::apply(keys, values, thread * Items, valid, less, run);
  }

  /// Whether this thread's item `mine` should be swapped with `key`, which is item `theirs` of thread `partner`. With
  /// `BothCompare`, the partner makes the same test, so the two threads must agree on a tie.
  template <bool BothCompare = false>
  WAVESORT_DEVICE bool should_swap(unsigned mine, unsigned partner, unsigned theirs, const Key& key) {
    // Without `opaque`, nvcc tests this once for all the items, which moves the shuffles into a divergent branch.
    const bool upper = opaque(partner) < thread;
    const bool both_valid = is_valid(upper ? thread * Items + mine : partner * Items + theirs, valid);
    if constexpr (ties_interchangeable || !BothCompare) {
      return both_valid && static_cast<bool>(less(key, keys[mine])) != upper;
    } else {
      return both_valid && less(choose(upper, keys[mine], key), choose(upper, key, keys[mine]));
    }
  }

  /// One step between threads of the same `Width` aligned lanes. If both threads called an untrusted comparator, they
  /// could disagree and keep the same item, so only one thread's result is used.
  template <bool Mirrored, unsigned Width>
  WAVESORT_DEVICE void exchange_by_shuffle(unsigned mask) {
    const unsigned partner = thread ^ mask;
    [[maybe_unused]] const auto keep = [&](unsigned mine, [[maybe_unused]] unsigned theirs, const Key& key,
                                           const Value& value) {
      if constexpr (ties_interchangeable && std::integral<Key> && sizeof(Key) <= 4 && std::same_as<Valid, whole_tile>) {
        // Two selections that compile to a minimum and a maximum.
        const Key first = choose(less(key, keys[mine]), key, keys[mine]);
        const Key second = choose(less(keys[mine], key), key, keys[mine]);
        keys[mine] = choose(opaque(partner) < thread, second, first);
      } else {
        take_if(should_swap<true>(mine, partner, theirs, key), mine, key, value);
      }
    };
    // Reversing the higher thread's keys turns any step into a mirrored one, which needs half the comparisons.
    constexpr bool reverses =
        !Mirrored && !pairs && !ties_interchangeable && Items % 2 == 0 && std::same_as<Valid, whole_tile>;
    if constexpr (reverses) reverse_if_after(partner);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < (Mirrored || reverses ? (Items + 1) / 2 : Items); ++i) {
      const unsigned j = Mirrored || reverses ? Items - 1 - i : i;
      const Key key = shuffle_item_xor<Width>(keys[j], mask);
      const Value value = shuffle_item_xor<Width>(values[j], mask);
      if (j != i && !ties_interchangeable) {
        // Each thread has sent its item j to its partner, which compares it and sends the right item back. A partner
        // with no valid items may not exist.
        const bool swap = should_swap(i, partner, j, key);
        take_if(is_valid(partner * Items, valid), j, shuffle_item_xor<Width>(choose(swap, keys[i], key), mask),
                shuffle_item_xor<Width>(choose(swap, values[i], value), mask));
        take_if(swap, i, key, value);
      } else if constexpr (is_trusted_order<Key, Less>) {
        if (j != i) keep(j, i, shuffle_item_xor<Width>(keys[i], mask), value);
        keep(i, j, key, value);
      } else {
        const lane_mask swaps = ballot<Width>(should_swap(i, partner, j, key));
        take_if((swaps >> lesser(thread, partner) % Width & 1) != 0, i, key, value);
      }
    }
    if constexpr (reverses) reverse_if_after(partner);
  }

  WAVESORT_DEVICE void reverse_if_after(unsigned partner) {
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items / 2; ++i) swap_if(opaque(partner) < thread, keys[i], keys[Items - 1 - i]);
  }

  WAVESORT_DEVICE void take_if(bool take, unsigned mine, const Key& key, const Value& value) {
    keys[mine] = choose(take, key, keys[mine]);
    if constexpr (pairs) values[mine] = choose(take, value, values[mine]);
  }
};

}  // namespace detail

/// Sorts `Lanes * Items` items by a comparator, in registers. It is not stable. `Lanes` is a power of two up to the
/// wave size, and `Items` is the number of items per lane. Call `sort(keys, [values,] [valid,] [less])` from all the
/// lanes.
template <detail::plain_data Key, unsigned Lanes, unsigned Items, detail::optional_value Value = void>
class warp_bitonic_sort
    : public detail::sort_interface<warp_bitonic_sort<Key, Lanes, Items, Value>, Key, Value, Lanes, Items> {
  static_assert(detail::is_logical_warp<Lanes>, "wavesort: a logical warp is a power of two, up to the wave size");
  friend detail::sort_interface<warp_bitonic_sort, Key, Value, Lanes, Items>;

 public:
  /// Empty. It lets this sort be constructed in the same way as the block sorts.
  struct storage {};

  warp_bitonic_sort() = default;
  WAVESORT_DEVICE explicit warp_bitonic_sort(storage& /*unused*/) {}

  /// Sorts each aligned group of `length` positions separately. `length` must be the same in every lane, and be `Items`
  /// times a power of two. If `Items` is a power of two, `length` may also be a smaller power of two. A length above
  /// the capacity sorts all the items, and one below 2 does nothing.
  template <detail::count_like Count, detail::order_argument Less = less<>>
  WAVESORT_DEVICE void sort_runs(Key (&keys)[Items], Count length, Less less = {}) {
    const unsigned clamped = detail::clamp_count<Lanes * Items>(length);
    if (!detail::is_power_of_two(Items) && clamped < 2) return;
    detail::no_value values[Items];
    run(keys, values, detail::whole_tile{}, less, clamped, clamped / Items);
  }

 private:
  template <class V, class Valid, class Less>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Less less, unsigned length = ~0U,
                           unsigned lanes = Lanes) {
    detail::bitonic_network<Key, V, Items, Valid, Less> network{keys, values, detail::lane_id() % Lanes, valid, less};
    if (length >= Items || !detail::is_power_of_two(Items)) {
      network.sort_thread();  // avoids testing the length in each comparator
    } else {
      network.sort_thread(length);
    }
    network.merge_threads(lanes, [&](auto mirrored, unsigned mask) {
      network.template exchange_by_shuffle<decltype(mirrored)::value, Lanes>(mask);
    });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE
