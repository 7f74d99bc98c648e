// Between two passes, a key and its value are kept side by side as one item.
//
// The ends of a run share their 32-byte sectors with the runs of other tiles, and a sector that is written in parts
// costs much more than a whole one. One array has half as many such sectors as two.
#pragma once

#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Keys and values of one size, behind pointers.
template <class Job>
concept has_pairable_items =
    Job::value_pieces == 1 && !hides_its_input<decltype(Job::keys)> && !hides_its_input<decltype(Job::values)> &&
    std::same_as<typename Job::key, typename Job::piece> &&
    (std::same_as<typename Job::key, u32> || std::same_as<typename Job::key, u64>);

/// Whether any GPU that this build can meet pairs them. Only the pipelined pass does.
template <class Job>
constexpr bool keeps_pairs() {
  bool is_pipelined = false;
  for (const gpu_family family : platform_families) is_pipelined = is_pipelined || Job::is_pipelined(family);
  return has_pairable_items<Job> && is_pipelined;
}

template <class Job>
struct alignas(has_pairable_items<Job> ? 2 * sizeof(typename Job::key) : alignof(typename Job::key)) key_and_value {
  typename Job::key key;
  typename Job::key value;
};

/// The pairs of one side take no more memory than its keys and values. The first `half` of them lie in the array of the
/// keys, as many again in that of the values, and a few in scratch. No tile straddles two of those parts.
template <class Job>
class pair_array {
  using pair = key_and_value<Job>;

 public:
  /// Its indices have 32 bits.
  static constexpr u64 most_items = ~u32{0};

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
    const u64 base = i < half_ ? first_ : i < 2 * half_ ? second_ : rest_;
    return opaque_address(reinterpret_cast<pair*>(base + u64{i} * sizeof(pair)));  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  /// This skips at most one key.
  static WAVESORT_DEVICE u64 aligned(const void* items) {
    return ceil_div(reinterpret_cast<u64>(items), sizeof(pair)) * sizeof(pair);
  }

  // Where pair zero would lie, if the part began with it.
  u64 first_ = 0;
  u64 second_ = 0;
  u64 rest_ = 0;
  u32 half_ = 0;
  u32 unused_ = 0;  ///< in place of padding
};

/// Where a pass finds and leaves the items, for each of the two that is not in the arrays of keys and values.
template <class Job>
struct paired_sides {
  pair_array<Job> from;
  pair_array<Job> to;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
