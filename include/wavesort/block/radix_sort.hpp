// LSD radix sort across a block.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/core/key_order.hpp>

namespace wavesort {
namespace detail {

/// `block_radix_sort` after its order is settled. The device sorts enter here, with keys that are plain bits.
template <class Key, class Value, unsigned DimX, unsigned Items, unsigned DimY, unsigned DimZ>
class radix_sort_passes {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  /// A pass clears and scans a word for each team and digit, which only many items a thread repay. Wide digits in a
  /// large block would also outgrow the 48 KiB that a `__shared__` variable may have.
  static constexpr unsigned digit_bits = threads > 512 ? 6 : Items >= 6 ? 8 : 7;

 public:
  using ranker = block_radix_rank<DimX, Items, digit_bits, DimY, DimZ>;

  union storage {
    typename ranker::storage ranking;
    uninitialized_array<Key, threads * Items> keys;
    uninitialized_array<Value, threads * Items> values;
  };

  /// Takes items team-striped, as `tile` lays them out, and leaves item i holding position `final_position(i)`,
  /// wherever that is valid.
  template <class V, class Order, class Valid, class FinalPosition>
  static WAVESORT_DEVICE void sort(storage& shared, Key (&keys)[Items], V (&values)[Items],
                                   const typename ranker::layout& tile, const Order& order, Valid valid,
                                   FinalPosition final_position, Key (&sorted_keys)[Items], V (&sorted_values)[Items]) {
    unsigned ranks[Items]{};
    // An empty bit range takes one pass too, by a digit of no bits, which brings the items to their final positions.
    for (unsigned shift = lesser(order.begin_bit, bits_in<typename Order::code> - 1);; shift += digit_bits) {
      const digit_place place{shift, lesser(order.end_bit - larger(shift, order.begin_bit), digit_bits)};
      const auto digit_of = [&](const Key& key) { return order.digit(copy_bits<typename Order::bits>(key), place); };
      ranker(shared.ranking).rank(keys, ranks, digit_of, tile);
      const auto held = [&](unsigned i) { return i < tile.held; };
      const auto rank_of = [&](unsigned i) { return ranks[i]; };
      if (shift + digit_bits >= order.end_bit) {
        const auto wanted = [&](unsigned i) { return is_valid(final_position(i), valid); };
        move(shared, keys, values, held, rank_of, sorted_keys, sorted_values, wanted, final_position);
        return;
      }
      move(shared, keys, values, held, rank_of, keys, values, held, [&](unsigned i) { return tile.position(i); });
      __syncthreads();
    }
  }

  /// Sends item i to position `to(i)` where `sends(i)`, and fills item i from position `from(i)` where `takes(i)`.
  template <class V, class Sends, class To, class Takes, class From>
  static WAVESORT_DEVICE void move(storage& shared, const Key (&keys)[Items], const V (&values)[Items], Sends sends,
                                   To to, Key (&new_keys)[Items], V (&new_values)[Items], Takes takes, From from) {
    const auto through = [&](auto& stage, const auto& items, auto& new_items) {
      __syncthreads();
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) {
        if (sends(i)) stage[to(i)] = items[i];
      }
      __syncthreads();
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) {
        if (takes(i)) new_items[i] = stage[from(i)];
      }
    };
    through(shared.keys, keys, new_keys);
    if constexpr (!std::same_as<V, no_value>) through(shared.values, values, new_values);
  }
};

WAVESORT_DEVICE radix_order as_radix_order(radix_order order) { return order; }
template <class T>
WAVESORT_DEVICE radix_order as_radix_order(less<T> /*order*/) {
  return {};
}
template <class T>
WAVESORT_DEVICE radix_order as_radix_order(greater<T> /*order*/) {
  return {.descending = true};
}

}  // namespace detail

/// Sorts a block's items by their bits. Stable. The order is `less`, `greater` or a `radix_order`, whose bit range is
/// clamped to the key. For `sort`, see core/sort_interface.hpp.
template <radix_key Key, unsigned DimX, unsigned Items, detail::optional_value Value = void, unsigned DimY = 1,
          unsigned DimZ = 1>
class block_radix_sort : public detail::sort_interface<block_radix_sort<Key, DimX, Items, Value, DimY, DimZ>, Key,
                                                       Value, DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  using passes = detail::radix_sort_passes<Key, detail::value_or_none<Value>, DimX, Items, DimY, DimZ>;
  friend detail::sort_interface<block_radix_sort, Key, Value, threads, Items>;

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage = typename passes::storage;

  WAVESORT_DEVICE explicit block_radix_sort(storage& shared) : shared_(shared) {}

  /// As `sort`, but item i of thread t ends up holding position `i * threads + t`, ready for a coalesced store.
  template <class... Arguments>
  WAVESORT_DEVICE void sort_to_striped(Key (&keys)[Items], Arguments&&... arguments) {
    striped_ = true;
    this->sort(keys, arguments...);
    striped_ = false;
  }

 private:
  template <class V, class Valid, class Order>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Order order) {
    static_assert(
        requires { detail::as_radix_order(order); },
        "wavesort: a radix sort orders by less, greater or a radix_order; a comparator needs a comparison sort");
    using layout = typename passes::ranker::layout;
    const unsigned thread = detail::flat_thread_id<DimX, DimY, DimZ>();
    const layout tile =
        std::same_as<Valid, detail::whole_tile> ? layout() : layout(detail::valid_count<threads * Items>(valid));
    const auto blocked = [&](unsigned i) { return thread * Items + i; };

    Key dealt_keys[Items];
    V dealt_values[Items];
    passes::move(
        shared_, keys, values, [&](unsigned i) { return detail::is_valid(blocked(i), valid); }, blocked, dealt_keys,
        dealt_values, [&](unsigned i) { return i < tile.held; }, [&](unsigned i) { return tile.position(i); });
    __syncthreads();
    passes::sort(
        shared_, dealt_keys, dealt_values, tile, detail::make_key_order<Key>(detail::as_radix_order(order)), valid,
        [&](unsigned i) { return striped_ ? i * threads + thread : blocked(i); }, keys, values);
  }

  storage& shared_;
  bool striped_ = false;
};

}  // namespace wavesort
