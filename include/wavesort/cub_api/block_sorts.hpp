// CUB's `BlockRadixSort` and `BlockMergeSort`. As in CUB, an integer after the items of a radix sort is `begin_bit`,
// whereas in wavesort's own block sorts it is a valid count.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/radix_sort.hpp>
#include <wavesort/core/decomposer.hpp>
#include <wavesort/cub_api/types.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

template <class Value>
using void_if_null = std::conditional_t<null_value<Value>, void, Value>;

/// As in CUB, a block sort uses its own `__shared__` variable unless its constructor is given a `TempStorage`.
template <class Sort>
class with_temp_storage {
 public:
  using TempStorage = typename Sort::storage;

  WAVESORT_DEVICE with_temp_storage() : shared_(own_storage()) {}
  WAVESORT_DEVICE with_temp_storage(TempStorage& shared) : shared_(shared) {}

 protected:
  [[nodiscard]] WAVESORT_DEVICE Sort sorter() const { return Sort(shared_); }

 private:
  static WAVESORT_DEVICE TempStorage& own_storage() {
    __shared__ TempStorage own;
    return own;
  }

  TempStorage& shared_;
};

/// A key that needs a decomposer is sorted by its code. The key itself moves with the value, in this struct.
template <class Key, class Value>
struct carried_item {
  bits_of<Key> key;
  bits_of<Value> value;
};

/// CUB and rocPRIM exchange the keys and the values in turn, so any tile in which the wider of the two fits must
/// compile.
template <class Code, class Key, class Value>
inline constexpr std::size_t widest_item<Code, carried_item<Key, Value>> = larger(sizeof(Key), sizeof(Value));

template <class Key, unsigned DimX, unsigned Items, class Value, unsigned DimY, unsigned DimZ>
struct radix_sort_for {
  using type = block_radix_sort<unsigned_of_size<sizeof(Key)>, DimX, Items, carried_item<Key, Value>, DimY, DimZ>;
};

template <radix_key Key, unsigned DimX, unsigned Items, class Value, unsigned DimY, unsigned DimZ>
struct radix_sort_for<Key, DimX, Items, Value, DimY, DimZ> {
  using type = block_radix_sort<Key, DimX, Items, void_if_null<Value>, DimY, DimZ>;
};

}  // namespace detail

namespace cub_api {

#define WAVESORT_BLOCK_SORTS(name, descending, striped)                                                         \
  WAVESORT_DEVICE void name(Key(&keys)[Items], int begin_bit = 0, int end_bit = detail::bits_in<Key>) {         \
    sort<striped>(order_of(descending, begin_bit, end_bit), keys);                                              \
  }                                                                                                             \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], int begin_bit = 0,                        \
                            int end_bit = detail::bits_in<Key>) {                                               \
    sort<striped>(order_of(descending, begin_bit, end_bit), keys, values);                                      \
  }                                                                                                             \
  template <detail::decomposer_of<Key> Decomposer>                                                              \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Decomposer decomposer, int begin_bit = 0,                        \
                            int end_bit = detail::bits_in<Key>) {                                               \
    sort_fields<striped>(order_of(descending, begin_bit, end_bit), decomposer, keys);                           \
  }                                                                                                             \
  template <detail::decomposer_of<Key> Decomposer>                                                              \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], Decomposer decomposer, int begin_bit = 0, \
                            int end_bit = detail::bits_in<Key>) {                                               \
    sort_fields<striped>(order_of(descending, begin_bit, end_bit), decomposer, keys, values);                   \
  }

/// CUB's `BlockRadixSort`. The four parameters after `Value` tune CUB's algorithm, and are ignored.
template <detail::plain_data Key, unsigned DimX, unsigned Items, detail::plain_data Value = NullType, int RadixBits = 4,
          bool Memoize = true, auto ScanAlgorithm = 0, auto BankSize = 0, unsigned DimY = 1, unsigned DimZ = 1>
class BlockRadixSort
    : public detail::with_temp_storage<typename detail::radix_sort_for<Key, DimX, Items, Value, DimY, DimZ>::type> {
  using base = detail::with_temp_storage<typename detail::radix_sort_for<Key, DimX, Items, Value, DimY, DimZ>::type>;

 public:
  using base::base;

  WAVESORT_BLOCK_SORTS(Sort, false, false)
  WAVESORT_BLOCK_SORTS(SortDescending, true, false)
  WAVESORT_BLOCK_SORTS(SortBlockedToStriped, false, true)
  WAVESORT_BLOCK_SORTS(SortDescendingBlockedToStriped, true, true)

 private:
  static WAVESORT_DEVICE radix_order order_of(bool descending, int begin_bit, int end_bit) {
    return {descending, detail::clamp_count<all_bits>(begin_bit), detail::clamp_count<all_bits>(end_bit)};
  }

  template <bool Striped, class Code, class... Carried>
  WAVESORT_DEVICE void sort(radix_order order, Code (&keys)[Items], [[maybe_unused]] Carried (&... values)[Items]) {
    static_assert(radix_key<Code>, "wavesort: this key type needs a decomposer");
    if constexpr ((detail::null_value<Carried> || ...)) {
      sort<Striped>(order, keys);
    } else if constexpr (Striped) {
      this->sorter().sort_to_striped(keys, values..., order);
    } else {
      this->sorter().sort(keys, values..., order);
    }
  }

  template <bool Striped, class Decomposer, class... Values>
  WAVESORT_DEVICE void sort_fields(radix_order order, Decomposer decomposer, Key (&keys)[Items],
                                   Values (&... values)[Items]) {
    using code = detail::unsigned_of_size<sizeof(Key)>;
    using codec = detail::decomposed_codec<Key, Decomposer>;
    static_assert(!radix_key<Key> && codec::width <= detail::bits_in<code>,
                  "wavesort: a block's decomposer is for a struct, and names no more bits than that has");
    code codes[Items];
    detail::carried_item<Key, Value> items[Items]{};
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      items[i].key = detail::copy_bits<detail::bits_of<Key>>(keys[i]);
      ((items[i].value = detail::copy_bits<detail::bits_of<Value>>(values[i])), ...);
      codes[i] = codec{0, decomposer}(items[i].key);
    }
    sort<Striped>(order, codes, items);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      keys[i] = detail::copy_bits<Key>(items[i].key);
      ((values[i] = detail::copy_bits<Value>(items[i].value)), ...);
    }
  }
};

#undef WAVESORT_BLOCK_SORTS

#define WAVESORT_BLOCK_SORTS(name)                                                                  \
  template <detail::order_argument Less>                                                            \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Less less) {                                         \
    this->sorter().sort(keys, less);                                                                \
  }                                                                                                 \
  template <detail::order_argument Less>                                                            \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Less less, int valid, const Key& /*past_the_end*/) { \
    this->sorter().sort(keys, valid, less);                                                         \
  }                                                                                                 \
  template <detail::order_argument Less>                                                            \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], Less less) {                  \
    sort(keys, values, less);                                                                       \
  }                                                                                                 \
  template <detail::order_argument Less, bool IsLastTile = true>                                    \
  WAVESORT_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], Less less, int valid,         \
                            const Key& /*past_the_end*/) {                                          \
    sort(keys, values, IsLastTile ? valid : static_cast<int>(DimX * DimY * DimZ * Items), less);    \
  }

/// CUB's `BlockMergeSort`. Both `Sort` and `StableSort` are stable. Items from `valid` on are left unchanged, and the
/// out-of-bounds default key is ignored.
template <detail::plain_data Key, unsigned DimX, unsigned Items, detail::plain_data Value = NullType, unsigned DimY = 1,
          unsigned DimZ = 1>
class BlockMergeSort
    : public detail::with_temp_storage<block_merge_sort<Key, DimX, Items, detail::void_if_null<Value>, DimY, DimZ>> {
  using base = detail::with_temp_storage<block_merge_sort<Key, DimX, Items, detail::void_if_null<Value>, DimY, DimZ>>;

 public:
  using base::base;

  WAVESORT_BLOCK_SORTS(Sort)
  WAVESORT_BLOCK_SORTS(StableSort)

 private:
  WAVESORT_DEVICE void sort(Key (&keys)[Items], [[maybe_unused]] Value (&values)[Items], auto... others) {
    if constexpr (detail::null_value<Value>) {
      this->sorter().sort(keys, others...);
    } else {
      this->sorter().sort(keys, values, others...);
    }
  }
};

#undef WAVESORT_BLOCK_SORTS

}  // namespace cub_api
}  // namespace wavesort::inline WAVESORT_RELEASE
