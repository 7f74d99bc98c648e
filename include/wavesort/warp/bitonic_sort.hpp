// Bitonic sort in registers, across the lanes of a logical warp.
#pragma once

#include <wavesort/core/network.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort {
namespace detail {

/// A comparator says `static constexpr bool never_ties = true` when one comparison settles both directions.
template <class Less>
concept tie_free = Less::never_ties;

/// Keys that tie under `Less` are identical, so no one can tell whether a sort of them alone was stable.
template <class Key, class Less>
concept ties_are_identical = std::integral<Key> && (std::same_as<Less, less<>> || std::same_as<Less, less<Key>> ||
                                                    std::same_as<Less, greater<>> || std::same_as<Less, greater<Key>>);

/// The bitonic network over threads that each hold `Items` consecutive positions. Each merge opens by comparing
/// mirrored positions, so that all comparators point the same way; see core/network.hpp for what that buys.
template <class Key, class Value, unsigned Items, class Valid, class Less>
struct bitonic_network {
  Key (&keys)[Items];
  Value (&values)[Items];
  unsigned thread;
  Valid valid;
  Less less;

  static constexpr bool either_will_do =
      std::same_as<Value, no_value> && (tie_free<Less> || ties_are_identical<Key, Less>);

  /// Sorts each aligned run of `threads` threads, rounded up to a power of two. `step(mirrored, mask)` must call
  /// `exchange` with the items of thread `thread ^ mask`.
  template <class Step>
  WAVESORT_DEVICE void merge_threads(unsigned threads, Step step) {
    for (unsigned half = 1; half < threads; half *= 2) {
      step(std::true_type{}, 2 * half - 1);
      for (unsigned mask = half / 2; mask >= 1; mask /= 2) step(std::false_type{}, mask);
      thread_network<Items, network_kind::bitonic_merge>::apply(keys, values, thread * Items, valid, less);
    }
  }

  WAVESORT_DEVICE void sort_thread(unsigned run = ~0U) {
    thread_network<Items, network_kind::sort>::apply(keys, values, thread * Items, valid, less, run);
  }

  /// `their_key(i)` and `their_value(i)` give the partner's item i as it was before this step.
  template <bool Mirrored, class TheirKey, class TheirValue>
  WAVESORT_DEVICE void exchange(unsigned mask, TheirKey their_key, TheirValue their_value) {
    const unsigned partner = thread ^ mask;
    const auto keep = [&](unsigned mine, unsigned theirs, const Key& key, const Value& value) {
      // Opaque, or nvcc tests it once for all the items. That takes the shuffles into a branch, and splits the wave.
      const bool upper = opaque(partner) < thread;
      bool take = is_valid(upper ? thread * Items + mine : partner * Items + theirs, valid);
      if constexpr (either_will_do && std::integral<Key> && std::same_as<Valid, whole_tile>) {
        // Two selections that compile to a minimum and a maximum.
        const Key first = choose(less(key, keys[mine]), key, keys[mine]);
        const Key second = choose(less(keys[mine], key), key, keys[mine]);
        keys[mine] = choose(upper, second, first);
        return;
      } else if constexpr (either_will_do) {
        take = take && less(key, keys[mine]) != upper;
      } else {
        take = take && less(choose(upper, keys[mine], key), choose(upper, key, keys[mine]));
      }
      keys[mine] = choose(take, key, keys[mine]);
      if constexpr (!std::same_as<Value, no_value>) values[mine] = choose(take, value, values[mine]);
    };
    WAVESORT_UNROLL
    for (unsigned i = 0; i < (Mirrored ? (Items + 1) / 2 : Items); ++i) {
      const unsigned j = Mirrored ? Items - 1 - i : i;
      const Key key = their_key(j);
      const Value value = their_value(j);
      if (j != i) {
        const Key mirror_key = their_key(i);
        keep(j, i, mirror_key, their_value(i));
      }
      keep(i, j, key, value);
    }
  }

  template <bool Mirrored, unsigned Width>
  WAVESORT_DEVICE void exchange_by_shuffle(unsigned mask) {
    exchange<Mirrored>(
        mask, [&](unsigned i) { return item_across<Width>(keys[i], mask); },
        [&](unsigned i) { return item_across<Width>(values[i], mask); });
  }
};

}  // namespace detail

/// Sorts `Lanes * Items` items by a comparator, in registers. Not stable. For `sort`, see core/sort_interface.hpp.
template <detail::trivially_copyable Key, unsigned Lanes, unsigned Items, detail::optional_value Value = void>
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
  template <detail::order_argument Less = less<>>
  WAVESORT_DEVICE void sort_runs(Key (&keys)[Items], unsigned length, Less less = {}) {
    detail::no_value values[Items];
    run(keys, values, detail::whole_tile{}, less, length, detail::lesser(length / Items, Lanes));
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

}  // namespace wavesort
