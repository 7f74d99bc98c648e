// The maps (key_map.hpp) that divide the range of a sample into buckets of equal width.
#pragma once

#include <wavesort/radix/plan/key_map.hpp>
#include <wavesort/radix/plan/sample_summary.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Each of these maps preserves the order of all keys, whether or not they were sampled.
template <class Job>
class fitted_maps {
  using map = key_map<Job>;
  using code = typename Job::wide_code;

 public:
  static constexpr unsigned kinds = map::of_floats ? 3 : 2;

  WAVESORT_DEVICE fitted_maps(const typename map::order_type& order, const sample_summary<code>& keys)
      : order_(order), keys_(keys) {}

  [[nodiscard]] WAVESORT_DEVICE map by_kind(unsigned kind, unsigned digits) const {
    return kind == 0 ? by_prefix(digits) : kind == 1 ? by_codes(digits) : by_values(digits);
  }

  /// For an LSD sort. Floats near zero often lack the sample's prefix, and a window for them costs as much as one more
  /// pass. So a prefix of one digit is left to the histogram, which skips that digit if it is constant.
  [[nodiscard]] WAVESORT_DEVICE map by_all_varying_bits() const {
    const unsigned bits = larger(excess(bit_length(keys_.least ^ keys_.greatest), order_.begin_bit), 1);
    const unsigned digits = ceil_div(bits, radix_bits);
    return by_prefix(map::of_floats && digits + 1 == order_.digits() ? digits + 1 : digits);
  }

 private:
  /// The leading `digits` digits below the prefix that all the samples share. The histogram checks that all keys share
  /// it.
  [[nodiscard]] WAVESORT_DEVICE map by_prefix(unsigned digits) const {
    const unsigned varying = bit_length(keys_.least ^ keys_.greatest);
    const unsigned shift = larger(excess(varying, digits * radix_bits), order_.begin_bit);
    const unsigned top = lesser(shift + digits * radix_bits, order_.end_bit);
    return map::of_prefix(keys_.least, {shift, top - shift}, top == order_.end_bit ? map_kind::bits : map_kind::codes);
  }

  /// The narrowest buckets with which `digits` digits can cover the bulk of the sample. Unused bucket indices widen the
  /// window at both ends.
  [[nodiscard]] WAVESORT_DEVICE map by_codes(unsigned digits) const {
    const code_range<code> keys = widened_bulk();
    constexpr unsigned edges = 2;
    const unsigned bucket_bits = digits * radix_bits;
    const code last_bucket = low_bits<code>(bucket_bits);
    const auto buckets_at = [&](unsigned shift) { return (keys.last >> shift) - (keys.first >> shift); };
    unsigned shift = larger(excess(bit_length(keys.last - keys.first), bucket_bits), order_.begin_bit);
    WAVESORT_NO_UNROLL
    while (buckets_at(shift) > last_bucket - edges) ++shift;
    const code first = excess(keys.first >> shift, (last_bucket - buckets_at(shift)) / 2);
    const code last = first + lesser(last_bucket, (code{order_.in_range} >> shift) - first);
    map windowed = map::of_window(first << shift, last << shift, {shift, bucket_bits}, map_kind::codes);
    windowed.has_edges = 1;
    return windowed;
  }

  /// Buckets of equal width in a float's value. If no such map is possible, the result has no digits.
  [[nodiscard]] WAVESORT_DEVICE map by_values([[maybe_unused]] unsigned digits) const {
    if constexpr (map::of_floats) {
      const auto value_of = [&](code coded) { return map::value_of(map::key_of_code(order_, coded)); };
      // Magnitudes from 2^60 up and ranges under 2^-60 have no map, so that the slope is finite and flushing denormals
      // changes nothing.
      const auto is_moderate = [](float x) { return (copy_bits<u32>(x) & ~top_bit<u32>) < copy_bits<u32>(0x1p60F); };
      const float first = value_of(keys_.bulk.first);
      const float last = value_of(keys_.bulk.last);
      const float range = last - first;  // negative if descending
      if (digits <= 2 && order_.in_range == ~code{0} && is_moderate(first) && is_moderate(last) &&
          fabsf(range) >= 0x1p-60F) {
        const auto margin = [&](float inner, float outer) {
          return is_moderate(outer) ? lesser(4 * fabsf((outer - inner) / range), 0.25F) : 0.25F;
        };
        const float below = margin(first, value_of(keys_.least));
        const float above = margin(last, value_of(keys_.greatest));
        map linear = map::of_window(0, 0, {0, digits * radix_bits}, map_kind::values);
        const bool by_bits = order_.codec.nan_threshold == ~code{0};
        const bool negative = !by_bits && (order_.codec.nan_code == 0) == (order_.codec.flip == 0);
        linear.nan_keeps = by_bits ? top_bit<u32> : 0;
        linear.nan_sets = static_cast<u32>(infinity_bits<float>) | (negative ? top_bit<u32> : 0);
        linear.last_bucket = low_bits<code>(linear.bucket_bits);
        linear.slope = 1 / (range * (1 + below + above));
        linear.intercept = -linear.slope * (first - below * range);
        return linear;
      }
    }
    return map::of_bits({});
  }

  /// The bulk of the sample, with each end extended by up to a quarter of its width if samples lie beyond that end.
  [[nodiscard]] WAVESORT_DEVICE code_range<code> widened_bulk() const {
    const auto [first, last] = keys_.bulk;
    const code max_margin = (last - first) / 16;
    const code below = 4 * lesser(first - keys_.least, max_margin);
    const code above = 4 * lesser(keys_.greatest - last, max_margin);
    return {excess(first, below), last + lesser(above, code{order_.in_range} - last)};
  }

  const typename map::order_type& order_;
  sample_summary<code> keys_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
