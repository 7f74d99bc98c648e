// Sorting networks over one thread's registers. Every comparator puts the lesser item at the lower index, so leaving
// out those that reach past the valid count acts as if the rest were infinite, and no sentinel is needed.
#pragma once

#include <wavesort/core/sort_interface.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Counts its comparators, and keeps as many as it has room for.
template <unsigned Room>
struct comparator_list {
  unsigned size = 0;
  unsigned low[Room + 1]{};
  unsigned high[Room + 1]{};

  constexpr void add(unsigned a, unsigned b) {
    low[lesser(size, Room)] = a;
    high[lesser(size++, Room)] = b;
  }

  /// Batcher's odd-even merge sort of [first, first + count).
  constexpr void add_sort(unsigned first, unsigned count) {
    for (unsigned run = 1; run < count; run *= 2) {
      for (unsigned gap = run; gap >= 1; gap /= 2) {
        for (unsigned i = 0; i + gap < count; ++i) {
          const bool same_merge = i / (2 * run) == (i + gap) / (2 * run);
          if (same_merge && ((i & gap) != 0) == (gap != run)) add(first + i, first + i + gap);
        }
      }
    }
  }

  /// Sorts a bitonic sequence. Halving works for any even length; an odd one gets a full sort.
  constexpr void add_bitonic_merge(unsigned first, unsigned count) {  // NOLINT(misc-no-recursion): compile time only
    if (count % 2 != 0) {
      add_sort(first, count);
      return;
    }
    for (unsigned i = first; i < first + count / 2; ++i) add(i, i + count / 2);
    add_bitonic_merge(first, count / 2);
    add_bitonic_merge(first + count / 2, count / 2);
  }
};

enum class network_kind : u8 { sort, bitonic_merge };

template <unsigned Items, network_kind Kind, unsigned Room>
constexpr comparator_list<Room> make_network() {
  comparator_list<Room> list;
  if (Kind == network_kind::sort) list.add_sort(0, Items);
  if (Kind == network_kind::bitonic_merge) list.add_bitonic_merge(0, Items);
  return list;
}

/// `condition ? a : b`. For a class that would choose between addresses, and so move both out of registers.
template <class T>
WAVESORT_DEVICE T choose(bool condition, const T& a, const T& b) {
  if constexpr (std::is_scalar_v<T>) {
    const T yes = a;
    const T no = b;
    return condition ? yes : no;
  } else {
    const auto yes = copy_bits<words_of<T>>(a);
    auto chosen = copy_bits<words_of<T>>(b);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words_of<T>::count; ++i)
      chosen.words[i] = choose(condition, yes.words[i], chosen.words[i]);
    return copy_bits<T>(chosen);
  }
}

template <class T>
WAVESORT_DEVICE void swap_if(bool condition, T& a, T& b) {
  const T first = choose(condition, b, a);
  b = choose(condition, a, b);
  a = first;
}

/// `valid && less(a, b)`. A trusted order may be shown any bits, and asking it regardless saves a branch.
template <class Less, class Key>
WAVESORT_DEVICE bool valid_and_less(bool valid, Less& less, Key& a, Key& b) {
  if constexpr (is_trusted_order<Key, Less>) {
    const bool answer = less(a, b);
    return valid && answer;
  } else {
    return valid && less(a, b);
  }
}

/// One phase of an odd-even transposition sort: orders items i and i + 1 for every other i from `parity` on. Only
/// neighbours trade places, so it is stable. Says whether any did. `first` is as below.
template <class Key, class Value, unsigned Items, class Valid, class Less>
WAVESORT_DEVICE bool transpose(Key (&keys)[Items], Value (&values)[Items], unsigned parity, unsigned first, Valid valid,
                               Less& less) {
  bool moved = false;
  WAVESORT_UNROLL
  for (unsigned i = 1; i < Items; ++i) {
    if (i % 2 == parity) continue;
    const bool swap = valid_and_less(is_valid(first + i, valid), less, keys[i], keys[i - 1]);
    swap_if(swap, keys[i - 1], keys[i]);
    if constexpr (!std::same_as<Value, no_value>) swap_if(swap, values[i - 1], values[i]);
    moved = moved || swap;
  }
  return moved;
}

/// `first` is the position of this thread's item 0, which `valid` is measured against.
template <unsigned Items, network_kind Kind>
class thread_network {
  static constexpr unsigned size = make_network<Items, Kind, 0>().size;
  static constexpr auto comparators = make_network<Items, Kind, size>();

 public:
  /// With `run` a power of two below `Items`, the sort network sorts each aligned run of that many items by itself.
  template <class Key, class Value, class Valid, class Less>
  static WAVESORT_DEVICE void apply(Key (&keys)[Items], Value (&values)[Items], unsigned first, Valid valid, Less less,
                                    unsigned run = ~0U) {
    constexpr auto list = comparators;  // device code may copy a host constant, but not index it
    WAVESORT_UNROLL
    for (unsigned c = 0; c != size; ++c) {
      const unsigned low = list.low[c];
      const unsigned high = list.high[c];
      const bool swap =
          valid_and_less((low ^ high) < run && is_valid(first + high, valid), less, keys[high], keys[low]);
      swap_if(swap, keys[low], keys[high]);
      if constexpr (!std::same_as<Value, no_value>) swap_if(swap, values[low], values[high]);
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
