// Bitonic sort in registers, across the lanes of a logical warp.
#pragma once

#include <wavesort/core/network.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// The bitonic network over threads that each hold `Items` consecutive positions. Each merge opens by comparing
/// mirrored positions, so that all comparators point the same way; see core/network.hpp for what that buys.
template <class Key, class Value, unsigned Items, class Valid, class Less>
struct bitonic_network {
  Key (&keys)[Items];
  Value (&values)[Items];
  unsigned thread;
  Valid valid;
  Less less;

  static constexpr bool pairs = !std::same_as<Value, no_value>;
  static constexpr bool either_will_do = !pairs && (std::same_as<Less, distinct_less> || ties_are_identical<Key, Less>);

  /// Sorts each aligned run of `threads` threads, rounded up to a power of two. `step(mirrored, mask)` must
  /// exchange items with thread `thread ^ mask`. Runs of `sorted` threads are in order already.
  template <class Step>
  WAVESORT_DEVICE void merge_threads(unsigned threads, Step step, unsigned sorted = 1) {
    for (unsigned half = sorted; half < threads; half *= 2) {
      step(std::true_type{}, 2 * half - 1);
      for (unsigned mask = half / 2; mask >= 1; mask /= 2) step(std::false_type{}, mask);
      thread_network<Items, network_kind::bitonic_merge>::apply(keys, values, thread * Items, valid, less);
    }
  }

  WAVESORT_DEVICE void sort_thread(unsigned run = ~0U) {
    thread_network<Items, network_kind::sort>::apply(keys, values, thread * Items, valid, less, run);
  }

  /// Whether this thread's item `mine` should trade places with `key`, which is item `theirs` of `partner`. If
  /// `BothAsk`, the two threads must agree on a tie.
  template <bool BothAsk = false>
  WAVESORT_DEVICE bool should_trade(unsigned mine, unsigned partner, unsigned theirs, const Key& key) {
    // Opaque, or nvcc tests it once for all the items. That takes the shuffles into a branch, and splits the wave.
    const bool upper = opaque(partner) < thread;
    const bool both_valid = is_valid(upper ? thread * Items + mine : partner * Items + theirs, valid);
    if constexpr (either_will_do || !BothAsk) {
      return both_valid && static_cast<bool>(less(key, keys[mine])) != upper;
    } else {
      return both_valid && less(choose(upper, keys[mine], key), choose(upper, key, keys[mine]));
    }
  }

  /// One step between threads of the same `Width` aligned lanes. Two threads that each asked an untrusted comparator
  /// could both keep one item, so only one of them asks it.
  template <bool Mirrored, unsigned Width>
  WAVESORT_DEVICE void exchange_by_shuffle(unsigned mask) {
    const unsigned partner = thread ^ mask;
    [[maybe_unused]] const auto keep = [&](unsigned mine, [[maybe_unused]] unsigned theirs, const Key& key,
                                           const Value& value) {
      if constexpr (either_will_do && std::integral<Key> && std::same_as<Valid, whole_tile>) {
        // Two selections that compile to a minimum and a maximum.
        const Key first = choose(less(key, keys[mine]), key, keys[mine]);
        const Key second = choose(less(keys[mine], key), key, keys[mine]);
        keys[mine] = choose(opaque(partner) < thread, second, first);
      } else {
        take_if(should_trade<true>(mine, partner, theirs, key), mine, key, value);
      }
    };
    // With the later thread's keys reversed, any step is a mirrored one, which needs half the comparisons.
    constexpr bool reverses =
        !Mirrored && !pairs && !either_will_do && Items % 2 == 0 && std::same_as<Valid, whole_tile>;
    if constexpr (reverses) reverse_if_after(partner);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < (Mirrored || reverses ? (Items + 1) / 2 : Items); ++i) {
      const unsigned j = Mirrored || reverses ? Items - 1 - i : i;
      const Key key = item_across<Width>(keys[j], mask);
      const Value value = item_across<Width>(values[j], mask);
      if (j != i && !either_will_do) {
        // Each thread has lent the other its item j, and gets one back. A partner with no items may not exist.
        const bool trade = should_trade(i, partner, j, key);
        take_if(is_valid(partner * Items, valid), j, item_across<Width>(choose(trade, keys[i], key), mask),
                item_across<Width>(choose(trade, values[i], value), mask));
        take_if(trade, i, key, value);
      } else if constexpr (is_trusted_order<Key, Less>) {
        if (j != i) keep(j, i, item_across<Width>(keys[i], mask), value);
        keep(i, j, key, value);
      } else {
        const lane_mask trades = ballot<Width>(should_trade(i, partner, j, key));
        take_if((trades >> lesser(thread, partner) % Width & 1) != 0, i, key, value);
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

/// Sorts `Lanes * Items` items by a comparator, in registers. Not stable. For `sort`, see core/sort_interface.hpp.
template <detail::plain_data Key, unsigned Lanes, unsigned Items, detail::optional_value Value = void>
class warp_bitonic_sort
    : public detail::sort_interface<warp_bitonic_sort<Key, Lanes, Items, Value>, Key, Value, Lanes, Items> {
  static_assert(detail::is_logical_warp<Lanes>, "wavesort: a logical warp is a power of two, up to the wave size");
  friend detail::sort_interface<warp_bitonic_sort, Key, Value, Lanes, Items>;

 public:
  /// Empty. It is here so that this sort is called as the block sorts are.
  struct storage {};

  warp_bitonic_sort() = default;
  WAVESORT_DEVICE explicit warp_bitonic_sort(storage& /*unused*/) {}

  /// Sorts each aligned run of `length` positions by itself. `length` is the same in every lane, and is `Items` times a
  /// power of two. Where `Items` is a power of two, it may also be a smaller power of two.
  /// A length past the capacity sorts all the items, and one below 2 sorts none.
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
      network.sort_thread();  // without a test of the length in each comparator
    } else {
      network.sort_thread(length);
    }
    network.merge_threads(lanes, [&](auto mirrored, unsigned mask) {
      network.template exchange_by_shuffle<decltype(mirrored)::value, Lanes>(mask);
    });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE
