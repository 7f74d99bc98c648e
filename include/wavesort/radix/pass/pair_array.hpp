// Between two passes, keys and values are stored interleaved, as one array of pairs.
//
// A tile writes one run of items for each digit. The ends of a run share their 32-byte sectors with the runs of other
// tiles, and a partly written sector costs much more than a whole one. One array has half as many such sectors as two.
#pragma once

#include <wavesort/block/static_memory.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Whether keys and values are both 4 bytes or both 8 bytes, and are behind pointers.
template <class Job>
concept has_pairable_items =
    Job::value_pieces == 1 && !has_iterators<decltype(Job::keys)> && !has_iterators<decltype(Job::values)> &&
    std::same_as<typename Job::key, typename Job::piece> &&
    (std::same_as<typename Job::key, u32> || std::same_as<typename Job::key, u64>);

template <class Job>
struct alignas(has_pairable_items<Job> ? 2 * sizeof(typename Job::key) : alignof(typename Job::key)) key_and_value {
  typename Job::key key;
  typename Job::key value;
};

/// The pairs of one side reuse the memory of its keys and values. The first `half_` pairs lie in the array of keys, the
/// next `half_` in the array of values, and the few that remain in scratch. No tile straddles two of those parts.
template <class Job>
class pair_array {
  using pair = key_and_value<Job>;

 public:
  /// Its indices have 32 bits.
  static constexpr u64 max_items = ~u32{0};

  /// The pairs that the two sides need in scratch, together, for up to `n` items in tiles of up to `tile_length`.
  static constexpr u64 scratch_pairs(u64 n, unsigned tile_length) { return 2 * lesser(n, 2 * tile_length + 2); }

  pair_array() = default;

  WAVESORT_DEVICE pair_array(const Job& job, side which, u64 n, unsigned tile_length, pair* scratch)
      : half_(static_cast<u32>(n - 1) / 2 / tile_length * tile_length) {
    const u64 in_scratch = n - 2 * u64{half_};
    first_ = aligned(job.keys.at(which, 0).items);
    second_ = aligned(job.values.at(which, 0).items) - half_ * sizeof(pair);
    rest_ = reinterpret_cast<u64>(scratch + (which == side::output ? 0 : in_scratch)) - 2 * u64{half_} * sizeof(pair);
  }

  [[nodiscard]] WAVESORT_DEVICE bool exists() const { return first_ != 0; }

  [[nodiscard]] WAVESORT_DEVICE pair* at(u32 i) const {
    // Selecting among the members themselves selects an address, which forces this object into private memory on AMD.
    // So on AMD the selection is among copies.
    using part = std::conditional_t<built_for_amd, const u64, const u64&>;
    part first = first_;
    part second = second_;
    part rest = rest_;
    const u64 base = i < half_ ? first : i < 2 * half_ ? second : rest;
    return device_pointer<pair>(base + u64{i} * sizeof(pair));
  }

 private:
  /// Rounds up to the alignment of a pair, which skips at most one key.
  static WAVESORT_DEVICE u64 aligned(const void* items) {
    return ceil_div(reinterpret_cast<u64>(items), sizeof(pair)) * sizeof(pair);
  }

  // For each part, the address that pair zero would have if the part extended back to it.
  u64 first_ = 0;
  u64 second_ = 0;
  u64 rest_ = 0;
  u32 half_ = 0;
  u32 unused_ = 0;  ///< in place of padding
};

/// The pair arrays that a pass reads and writes. If one does not exist, the pass uses the arrays of keys and values.
template <class Job>
struct paired_sides {
  pair_array<Job> from;
  pair_array<Job> to;
};

/// As `load_keys` and `load_values` together, for a tile of pairs that is not empty.
template <class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_pairs(const key_and_value<Job>* tile, const Layout& layout, typename Job::key (&keys)[Items],
                                typename Job::piece (&values)[Items]) {
  [[maybe_unused]] key_and_value<Job> filler{};
  if constexpr (!Job::safe_on_any_bits) filler.key = tile->key;
  const key_and_value<Job>* const from = tile + layout.first;
  unrolled<Items>([&](unsigned i) {
    key_and_value<Job> both{};  // if this copied a zero `filler`, AMD's compiler would split the load in two
    if constexpr (!Job::safe_on_any_bits) both = filler;
    if (i < layout.held) both = from[i * layout.stride];
    keys[i] = both.key;
    values[i] = both.value;
  });
}

/// Calls `body(writer_at)` to store a tile whose items each have a `key` and a `value`. `writer_at(position)` returns a
/// function of `(shift, item)` that writes the item at `position + shift` in the range. The items go to `pairs` if that
/// exists, and otherwise to the keys and values on the tile's target side.
template <class Job, class Body>
WAVESORT_DEVICE void with_item_writer(const Job& job, const range_tile& tile,
                                      [[maybe_unused]] const pair_array<Job>& pairs, Body body) {
  if constexpr (has_pairable_items<Job>) {
    if (const pair_array<Job> to = pairs; to.exists()) {
      body([&](unsigned position) {
        return [&to, position](i64 shift, const auto& both) { *to.at(position + static_cast<u32>(shift)) = both; };
      });
      return;
    }
  }
  body([&](unsigned position) {
    const auto keys = job.keys.at(tile.target, tile.range.begin + position);
    if constexpr (Job::has_values) {
      return [keys, values = job.values.at(tile.target, tile.range.begin + position)](i64 shift, const auto& item) {
        keys.set(shift, item.key);
        values.set(shift, item.value);
      };
    } else {
      return [keys](i64 shift, const auto& item) { keys.set(shift, item.key); };
    }
  });
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
