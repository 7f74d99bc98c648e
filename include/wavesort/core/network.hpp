// Sorting networks over one thread's registers.
//
// Every comparator puts the lesser item at the lower index. Skipping the comparators that touch an item past the valid
// count therefore acts as if those items were infinite, and no sentinel key is needed.
#pragma once

#include <wavesort/core/sort_interface.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Builds a network at compile time. It counts every comparator but stores only the first `Capacity`, so a first build
/// with a capacity of zero finds the size.
template <unsigned Capacity>
struct comparator_list {
  unsigned size = 0;
  unsigned low[Capacity + 1]{};
  unsigned high[Capacity + 1]{};

  constexpr void add(unsigned a, unsigned b) {
    low[lesser(size, Capacity)] = a;
    high[lesser(size++, Capacity)] = b;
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

  /// Sorts a bitonic sequence. An even length is split by a half-cleaner, and an odd one gets a full sort.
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

template <unsigned Items, network_kind Kind, unsigned Capacity>
constexpr comparator_list<Capacity> make_network() {
  comparator_list<Capacity> list;
  if (Kind == network_kind::sort) list.add_sort(0, Items);
  if (Kind == network_kind::bitonic_merge) list.add_bitonic_merge(0, Items);
  return list;
}

/// `condition ? a : b`, one word at a time. On a class type the built-in operator selects between two addresses, which
/// forces both objects out of registers.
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

/// `valid && less(a, b)`. A trusted order is safe on any bits, so it is called unconditionally, which saves a branch.
template <class Less, class Key>
WAVESORT_DEVICE bool valid_and_less(bool valid, Less& less, Key& a, Key& b) {
  if constexpr (is_trusted_order<Key, Less>) {
    const bool answer = less(a, b);
    return valid && answer;
  } else {
    return valid && less(a, b);
  }
}

/// One phase of an odd-even transposition sort: orders items i and i + 1 for every other i from `parity` on. It swaps
/// only neighbours, so it is stable. Returns whether it swapped any. `first` and `valid` are as in `thread_network`.
template <class Key, class Value, unsigned Items, class Valid, class Less>
WAVESORT_DEVICE bool odd_even_phase(Key (&keys)[Items], Value (&values)[Items], unsigned parity, unsigned first,
                                    Valid valid, Less& less) {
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

/// Applies a network to one thread's items. `first` is the position in the tile of this thread's item 0, and items at
/// positions from `valid` on are left out.
template <unsigned Items, network_kind Kind>
class thread_network {
  static constexpr unsigned size = make_network<Items, Kind, 0>().size;
  static constexpr auto comparators = make_network<Items, Kind, size>();

 public:
  /// If `run` is a power of two below `Items`, the sort network sorts each aligned group of `run` items separately.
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
