// The calling convention of every warp and block sort.
#pragma once

#include <wavesort/core/functional.hpp>
#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A valid count that is known at compile time to cover the whole tile. It lets a sort omit its bounds checks.
struct whole_tile {};

/// Whether the item at `position` takes part.
WAVESORT_DEVICE bool is_valid(unsigned position, unsigned valid) { return position < valid; }
WAVESORT_DEVICE bool is_valid(unsigned /*position*/, whole_tile /*valid*/) { return true; }

template <unsigned Capacity>
WAVESORT_DEVICE unsigned valid_count(unsigned valid) {
  return valid;
}
template <unsigned Capacity>
WAVESORT_DEVICE unsigned valid_count(whole_tile /*valid*/) {
  return Capacity;
}

/// An integer, or a type that promotes to one, such as an unscoped enum.
template <class T>
concept count_like = requires(T count) {
  { +count } -> count_type;
};

/// Clamps a count of any integer type to [0, `Capacity`].
template <u64 Capacity, class Result = unsigned, count_like Count>
WAVESORT_DEVICE Result clamp_count(Count count) {
  return +count > 0 ? static_cast<Result>(lesser(static_cast<u64>(+count), Capacity)) : 0;
}

/// A comparator or a `radix_order`, as opposed to a count or an array of values.
template <class T>
concept order_argument = std::is_class_v<T> || (std::is_pointer_v<T> && std::is_function_v<std::remove_pointer_t<T>>);

/// The base class that gives `Sort` its overloads of `sort(keys, [values,] [valid,] [order])`. All the threads of the
/// warp or block call together, with the same `valid` and `order`. Input and output are in blocked order: thread t
/// holds positions [t * Items, (t + 1) * Items). Items from position `valid` on are never compared and are left
/// unchanged. `valid` is clamped to [0, capacity].
///
/// `Sort` supplies `run(keys, values, valid, order)`, where `values` may be an array of `no_value` and `valid` is an
/// `unsigned` or `whole_tile`.
template <class Sort, class Key, class Value, unsigned Threads, unsigned Items>
class sort_interface {
  static_assert(Items >= 1, "wavesort: a sort needs at least one item a thread");
  static_assert(Threads >= 1 && Threads <= 1024, "wavesort: a block has 1 to 1,024 threads");

 protected:
  using value_type = value_or_none<Value>;
  static constexpr bool has_values = !std::is_void_v<Value>;

 public:
  static constexpr unsigned capacity = Threads * Items;

  /// Sorts all the keys of the warp or block. Thread t holds positions [t * Items, (t + 1) * Items), before and after.
  template <order_argument Order = less<>>
  WAVESORT_DEVICE void sort(Key (&keys)[Items], Order order = {}) {
    no_value values[Items];
    self().run(keys, values, whole_tile{}, order);
  }

  /// Sorts the first `valid` keys of the warp or block, and leaves the rest unchanged.
  template <count_type Count, order_argument Order = less<>>
  WAVESORT_DEVICE void sort(Key (&keys)[Items], Count valid, Order order = {}) {
    no_value values[Items];
    self().run(keys, values, clamp_count<capacity>(valid), order);
  }

  /// Sorts all the keys, and moves each value with its key.
  template <order_argument Order = less<>>
  WAVESORT_DEVICE void sort(Key (&keys)[Items], value_type (&values)[Items], Order order = {}) {
    self().run(keys, values, whole_tile{}, order);
  }

  /// Sorts the first `valid` keys with their values, and leaves the rest unchanged.
  template <count_type Count, order_argument Order = less<>>
  WAVESORT_DEVICE void sort(Key (&keys)[Items], value_type (&values)[Items], Count valid, Order order = {}) {
    self().run(keys, values, clamp_count<capacity>(valid), order);
  }

 private:
  friend Sort;
  sort_interface() = default;

  WAVESORT_DEVICE Sort& self() { return static_cast<Sort&>(*this); }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
