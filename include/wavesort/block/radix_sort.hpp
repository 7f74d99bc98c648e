// Stable radix sort across a block: LSD passes through shared memory. block/static_memory.hpp defines a *tight* sort,
// and block/radix_rank.hpp defines the *team-striped* order in which items are held between passes.
#pragma once

#include <wavesort/block/exchange.hpp>
#include <wavesort/block/radix_rank.hpp>
#include <wavesort/core/key_order.hpp>
#include <wavesort/core/network.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// The size of the caller's key or value, whichever is larger. It decides whether the tile fits in static shared
/// memory. cub_api/ specialises it for the keys and values that it packs together.
template <class Key, class Value>
inline constexpr std::size_t widest_item = larger(sizeof(Key), sizeof(Value));

/// An item cut into slices of at most `Bytes` bytes. The last slice is padded with zeros.
template <class T, std::size_t Bytes>
struct sliced_item {
  static constexpr std::size_t alignment = lesser(alignof(T), Bytes >= 8 ? 8 : Bytes >= 4 ? 4 : Bytes >= 2 ? 2 : 1);
  using slice = bits_of_size<Bytes / alignment * alignment, alignment>;
  static constexpr unsigned count = ceil_div(sizeof(T), sizeof(slice));

  slice slices[count];
};

/// The LSD passes of `block_radix_sort`, once the bit range has been chosen. Keys and values are plain bits.
template <class Key, class Value, unsigned DimX, unsigned Items, unsigned DimY, unsigned DimZ, bool Tight>
class radix_sort_passes {
  static constexpr unsigned threads = DimX * DimY * DimZ;

  /// A tight sort moves an item that is wider than this in slices.
  static constexpr std::size_t max_item_bytes =
      larger<std::size_t>(static_memory_limit / larger(threads * Items, 1), 1);
  template <class T>
  static constexpr bool is_sliced = Tight && sizeof(T) > max_item_bytes;
  template <class T>
  using stage_for = staged_tile<std::conditional_t<is_sliced<T>, typename sliced_item<T, max_item_bytes>::slice, T>,
                                threads, Items, Tight>;

 public:
  /// A pass clears and scans one word per team and digit, so wide digits pay off only with many items per thread. In a
  /// large block they would also exceed the 48 KiB that a `__shared__` variable may have.
  static constexpr unsigned digit_bits = threads > 512 ? 6 : Items >= 6 ? 8 : 7;
  using ranker = block_radix_rank<DimX, Items, digit_bits, DimY, DimZ>;

  union storage {
    typename ranker::storage ranking;
    stage_for<Key> keys;
    stage_for<Value> values;
  };

  /// Sorts items that are team-striped as `tile` describes. Afterwards, item i of `sorted_keys` and `sorted_values` is
  /// the item of rank `final_position(i)`, if that is valid.
  template <class V, class Order, class Valid, class FinalPosition>
  static WAVESORT_DEVICE void sort(storage& shared, Key (&keys)[Items], V (&values)[Items],
                                   const typename ranker::layout& tile, const Order& order, Valid valid,
                                   FinalPosition final_position, Key (&sorted_keys)[Items], V (&sorted_values)[Items]) {
    unsigned ranks[Items]{};
    // An empty bit range still takes one pass, by a zero-width digit, which moves the items to their final positions.
    for (unsigned shift = lesser(order.begin_bit, bits_in<typename Order::code> - 1);; shift += digit_bits) {
      const digit_field field{shift, lesser(order.end_bit - larger(shift, order.begin_bit), digit_bits)};
      const auto digit_of = [&](const Key& key) { return order.digit(copy_bits<typename Order::bits>(key), field); };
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

  /// Exchanges items through shared memory: writes item i to position `to(i)` if `sends(i)`, and then reads new item i
  /// from position `from(i)` if `takes(i)`.
  template <class V, class Sends, class To, class Takes, class From>
  static WAVESORT_DEVICE void move(storage& shared, const Key (&keys)[Items], const V (&values)[Items], Sends sends,
                                   To to, Key (&new_keys)[Items], V (&new_values)[Items], Takes takes, From from) {
    const auto exchange_array = [&](auto& stage, const auto& items, auto& new_items) {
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
    move_array(exchange_array, shared.keys, keys, new_keys, takes);
    if constexpr (!std::same_as<V, no_value>) move_array(exchange_array, shared.values, values, new_values, takes);
  }

 private:
  template <class ExchangeArray, class T, class Takes>
  static WAVESORT_DEVICE void move_array(const ExchangeArray& exchange_array, stage_for<T>& stage,
                                         const T (&items)[Items], T (&new_items)[Items],
                                         [[maybe_unused]] const Takes& takes) {
    if constexpr (is_sliced<T>) {
      using sliced = sliced_item<T, max_item_bytes>;
      sliced cut[Items];
      unrolled<Items>([&](unsigned i) { cut[i] = copy_bits<sliced>(items[i]); });
      unrolled<sliced::count>([&](unsigned part) {
        typename sliced::slice slices[Items];
        unrolled<Items>([&](unsigned i) { slices[i] = cut[i].slices[part]; });
        exchange_array(stage, slices, slices);
        unrolled<Items>([&](unsigned i) { cut[i].slices[part] = slices[i]; });
      });
      unrolled<Items>([&](unsigned i) {
        if (takes(i)) new_items[i] = copy_bits<T>(cut[i]);
      });
    } else {
      exchange_array(stage, items, new_items);
    }
  }
};

/// The bits that are one in some code, and the bits that are zero in some code.
template <class Code>
struct seen_bits {
  Code ones;
  Code zeros;
};

/// The first and the last item of each thread, for its neighbours to read.
template <class Key, class Value, unsigned Threads>
struct thread_edges {
  template <class T>
  struct edges {
    T first[Threads];
    T last[Threads];
  };
  edges<Key> keys;
  edges<Value> values;
};

template <class Key, class Value, class Code, unsigned DimX, unsigned Items, unsigned DimY, unsigned DimZ, bool Tight>
union radix_sort_storage {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  using passes = radix_sort_passes<Key, Value, DimX, Items, DimY, DimZ, Tight>;
  using bit_scan = block_scan<seen_bits<Code>, DimX, DimY, DimZ>;
  /// Whether the sort may finish by odd-even transposition. That needs two items per thread, and space for the edges.
  static constexpr bool can_transpose = Items > 1 &&
                                        (!Tight || sizeof(thread_edges<Key, Value, threads>) <= static_memory_limit);

  typename passes::storage pass_storage;
  typename bit_scan::storage scanning;
  thread_edges<Key, Value, can_transpose ? threads : 1> transposing;
  u32 votes;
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

/// Sorts a block's items with a stable radix sort. The block is `DimX` by `DimY` by `DimZ` threads, each with `Items`
/// items. Call `sort(keys, [values,] [valid,] [order])` from all the threads. The order is `less`, `greater` or a
/// `radix_order`, whose bit range is clamped to the key.
///
/// Leading and trailing bits that are the same in all the keys cost no pass. Of the other bits, the leading few usually
/// distinguish nearly all of a tile's keys, so it sorts by those and finishes with a few rounds of odd-even
/// transposition. If that fails, or looks likely to fail, it makes a pass for every digit.
template <radix_key Key, unsigned DimX, unsigned Items, detail::optional_value Value = void, unsigned DimY = 1,
          unsigned DimZ = 1>
class block_radix_sort : public detail::sort_interface<block_radix_sort<Key, DimX, Items, Value, DimY, DimZ>, Key,
                                                       Value, DimX * DimY * DimZ, Items> {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  friend detail::sort_interface<block_radix_sort, Key, Value, threads, Items>;

  /// Items move as plain bits, so they need no default constructor.
  template <class V>
  using held = std::conditional_t<std::same_as<V, detail::no_value>, V, detail::bits_of<V>>;
  using key_bits = held<Key>;
  using value_bits = held<detail::value_or_none<Value>>;
  using key_order = detail::key_order<detail::codec_for<Key>>;
  using code = typename key_order::code;

  template <bool Tight>
  using storage_for = detail::radix_sort_storage<key_bits, value_bits, code, DimX, Items, DimY, DimZ, Tight>;
  static constexpr bool tight = detail::is_tight(
      detail::widest_item<Key, detail::value_or_none<Value>> * threads * Items, sizeof(storage_for<false>));
  using passes = typename storage_for<tight>::passes;
  using bit_scan = typename storage_for<tight>::bit_scan;
  using seen_bits = detail::seen_bits<code>;

  /// The bits that the first attempt sorts by: enough whole digits for eight values per key, so that few random keys
  /// tie.
  static constexpr unsigned leading_bits = [] {
    unsigned bits = passes::digit_bits;
    while ((1U << bits) < 8 * threads * Items) bits += passes::digit_bits;
    return bits;
  }();
  /// Enough to sort about 24 neighbouring keys that tie in their leading bits, as normally distributed floats do. These
  /// rounds cost as much as two passes.
  static constexpr unsigned transposition_rounds = 12;

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  using storage = storage_for<tight>;

  WAVESORT_DEVICE explicit block_radix_sort(storage& shared) : shared_(shared) {}

  /// Like `sort`, but item i of thread t ends up holding position `i * threads + t`, ready for a coalesced store.
  template <class... Arguments>
  WAVESORT_DEVICE void sort_to_striped(Key (&keys)[Items], Arguments&&... arguments) {
    striped_ = true;
    this->sort(keys, arguments...);
    striped_ = false;
  }

 private:
  static WAVESORT_DEVICE unsigned thread() { return detail::flat_thread_id<DimX, DimY, DimZ>(); }
  static WAVESORT_DEVICE unsigned blocked(unsigned i) { return thread() * Items + i; }

  WAVESORT_DEVICE unsigned count_votes(bool vote) {
    if constexpr (tight) {
      return detail::barrier_count_in(shared_.votes, thread(), vote);
    } else {
      return detail::barrier_count(vote);
    }
  }

  template <class V, class Valid, class Order>
  WAVESORT_DEVICE void run(Key (&keys)[Items], V (&values)[Items], Valid valid, Order order) {
    static_assert(
        requires { detail::as_radix_order(order); },
        "wavesort: a radix sort orders by less, greater or a radix_order; a comparator needs a comparison sort");
    constexpr bool pairs = !std::same_as<V, detail::no_value>;
    key_bits my_keys[Items];
    held<V> my_values[Items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      my_keys[i] = detail::copy_bits<key_bits>(keys[i]);
      if constexpr (pairs) my_values[i] = detail::copy_bits<held<V>>(values[i]);
    }
    sort_bits(my_keys, my_values, valid, detail::make_key_order<Key>(detail::as_radix_order(order)));

    const auto wanted_at = [&](unsigned i) { return striped_ ? i * threads + thread() : blocked(i); };
    const auto wanted = [&](unsigned i) { return detail::is_valid(wanted_at(i), valid); };
    if (striped_) {
      const auto sent = [&](unsigned i) { return detail::is_valid(blocked(i), valid); };
      passes::move(
          shared_.pass_storage, my_keys, my_values, sent, [](unsigned i) { return blocked(i); }, my_keys, my_values,
          wanted, wanted_at);
    }
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      if (!wanted(i)) continue;
      keys[i] = detail::copy_bits<Key>(my_keys[i]);
      if constexpr (pairs) values[i] = detail::copy_bits<V>(my_values[i]);
    }
  }

  template <class V, class Valid>
  WAVESORT_DEVICE void sort_bits(key_bits (&keys)[Items], V (&values)[Items], Valid valid, key_order order) {
    // Without values, stability cannot be observed if equal keys have identical bits. A whole tile can then skip the
    // exchange from blocked to team-striped order.
    const bool any_order =
        std::same_as<V, detail::no_value> && std::same_as<Valid, detail::whole_tile> && order.is_one_to_one();
    const bool few_digits = order.end_bit - order.begin_bit <= 2 * passes::digit_bits;
    const code varying = few_digits ? order.in_range : varying_bits(keys, valid, order);
    if (varying == 0) return;
    const unsigned lowest = detail::bit_length(static_cast<code>(varying ^ (varying - 1))) - 1;
    order.end_bit = detail::bit_length(varying);
    const bool try_leading_bits = storage::can_transpose &&
                                  order.end_bit - lowest > leading_bits + passes::digit_bits &&
                                  !has_many_leading_ties(keys, valid, order);
    order.begin_bit = try_leading_bits ? order.end_bit - leading_bits : lowest;

    using layout = typename passes::ranker::layout;
    const layout tile =
        std::same_as<Valid, detail::whole_tile> ? layout() : layout(detail::valid_count<threads * Items>(valid));
    const auto blocked_at = [](unsigned i) { return blocked(i); };
    // A failed attempt keeps equal keys in order, so the second attempt can start from its result.
    for (;; order.begin_bit = lowest) {
      if (!any_order) {
        passes::move(
            shared_.pass_storage, keys, values, [&](unsigned i) { return detail::is_valid(blocked(i), valid); },
            blocked_at, keys, values, [&](unsigned i) { return i < tile.held; },
            [&](unsigned i) { return tile.position(i); });
      }
      __syncthreads();
      passes::sort(shared_.pass_storage, keys, values, tile, order, valid, blocked_at, keys, values);
      if (order.begin_bit == lowest || finish_by_transposition(keys, values, valid, order)) return;
    }
  }

  /// The bits of the bit range that differ among the valid keys' codes.
  template <class Valid>
  WAVESORT_DEVICE code varying_bits(const key_bits (&keys)[Items], Valid valid, const key_order& order) {
    const auto both = [](const seen_bits& a, const seen_bits& b) {
      return seen_bits{static_cast<code>(a.ones | b.ones), static_cast<code>(a.zeros | b.zeros)};
    };
    seen_bits seen{};
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      if (detail::is_valid(blocked(i), valid)) seen = both(seen, {order(keys[i]), static_cast<code>(~order(keys[i]))});
    }
    seen = bit_scan(shared_.scanning).inclusive(seen, both);
    return static_cast<code>(seen.ones & seen.zeros);
  }

  /// Estimates whether too many keys tie in their leading bits for the transposition rounds to finish. It counts the
  /// threads with adjacent keys that tie in those bits and are out of order. In a shuffled tile, the number of such
  /// pairs is about half the size of a typical key's set of ties.
  template <class Valid>
  WAVESORT_DEVICE bool has_many_leading_ties(const key_bits (&keys)[Items], Valid valid, const key_order& order) {
    const auto below = detail::low_bits<code>(order.end_bit - leading_bits);
    bool found = false;
    WAVESORT_UNROLL
    for (unsigned i = 1; i < Items; ++i) {
      if (!detail::is_valid(blocked(i), valid)) continue;
      const code earlier = order(keys[i - 1]);
      const code later = order(keys[i]);
      found = found || (later < earlier && static_cast<code>(later ^ earlier) <= below);
    }
    return count_votes(found) > transposition_rounds / 2;
  }

  /// Runs up to `transposition_rounds` rounds of odd-even transposition across the block. Returns whether the keys are
  /// known to be sorted.
  template <class V, class Valid>
  WAVESORT_DEVICE bool finish_by_transposition(key_bits (&keys)[Items], V (&values)[Items], Valid valid,
                                               const key_order& order) {
    constexpr bool pairs = !std::same_as<V, detail::no_value>;
    constexpr unsigned last = Items - 1;
    const auto before = [&](const key_bits& a, const key_bits& b) { return order(a) < order(b); };
    const unsigned t = thread();
    auto& edge_items = shared_.transposing;
    __syncthreads();
    WAVESORT_NO_UNROLL
    for (unsigned round = 0; round < transposition_rounds; ++round) {
      bool moved = detail::odd_even_phase(keys, values, 0, blocked(0), valid, before);
      moved = detail::odd_even_phase(keys, values, 1, blocked(0), valid, before) || moved;
      edge_items.keys.first[t] = keys[0];
      edge_items.keys.last[t] = keys[last];
      if constexpr (pairs) {
        edge_items.values.first[t] = values[0];
        edge_items.values.last[t] = values[last];
      }
      __syncthreads();
      if (t > 0 && detail::is_valid(blocked(0), valid) && before(keys[0], edge_items.keys.last[t - 1])) {
        keys[0] = edge_items.keys.last[t - 1];
        if constexpr (pairs) values[0] = edge_items.values.last[t - 1];
        moved = true;
      }
      if (t + 1 < threads && detail::is_valid(blocked(Items), valid) &&
          before(edge_items.keys.first[t + 1], keys[last])) {
        keys[last] = edge_items.keys.first[t + 1];
        if constexpr (pairs) values[last] = edge_items.values.first[t + 1];
      }
      if (count_votes(moved) == 0) return true;
    }
    return false;
  }

  storage& shared_;
  bool striped_ = false;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
