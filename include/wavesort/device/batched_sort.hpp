// Stable MSB sort of many separate small buffers, each in place, in one launch and with no scratch.
//
// `keys`, `values` and `lengths` are arrays on the device, with one entry for each of `count` buffers. The buffers must
// not overlap. A buffer with a negative length, or with items and a null pointer, is left untouched. `synchronize` then
// returns an error, unless the caller counts such buffers through `batch_options::skipped`.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/batch_operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// The options of the batched sorts. All but `skipped` mean the same as in `options`.
struct batch_options {
  bool descending = false;
  unsigned begin_bit = 0;
  unsigned end_bit = all_bits;
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  /// A counter in device memory, or null. The call adds one for each invalid buffer that it skips. The caller zeroes
  /// it.
  std::uint64_t* skipped = nullptr;
};

/// The longest buffer that is sorted in shared memory, on every GPU: 4,096 for keys and values of up to 8 bytes, and at
/// least 2,048 for keys of up to 16. `Config::on_chip` sets another limit, and a lower one is faster on short buffers.
/// A longer buffer is merged in device memory by one block, in O(n log^2 n) time.
template <radix_key Key, detail::optional_value Value = void, config Config = default_config>
inline constexpr unsigned batch_limit =
    detail::capacity_of(detail::batch_shape_for<Key, detail::value_or_none<Value>, Config>);

/// Stably sorts each of `count` separate buffers in place. Buffer i has `lengths[i]` keys, starting at the pointer
/// `keys[i]`. The arrays `keys` and `lengths` are themselves in device memory.
template <config Config = default_config, detail::indexable Keys, detail::offset_range Lengths,
          detail::count_type Count, detail::options_argument<batch_options> How = batch_options>
[[nodiscard]] static hipError_t batched_sort_keys(Keys keys, Lengths lengths, Count count, const How& given = {}) {
  const auto how = detail::options_from<batch_options>(given);
  return detail::call({how.stream}, detail::batch_sort<Config>{detail::order_of(how)},
                      detail::whole_array(count, "the number of buffers"), detail::input_argument("keys", keys),
                      detail::array_argument<detail::no_value* const*>{}, detail::input_argument("lengths", lengths),
                      detail::skipped_counter{how.skipped});
}

/// Like `batched_sort_keys`, and moves each value with its key. `values[i]` points to the values of buffer i.
template <config Config = default_config, detail::indexable Keys, detail::indexable Values,
          detail::offset_range Lengths, detail::count_type Count,
          detail::options_argument<batch_options> How = batch_options>
[[nodiscard]] static hipError_t batched_sort_pairs(Keys keys, Values values, Lengths lengths, Count count,
                                                   const How& given = {}) {
  const auto how = detail::options_from<batch_options>(given);
  return detail::call({how.stream}, detail::batch_sort<Config>{detail::order_of(how)},
                      detail::whole_array(count, "the number of buffers"), detail::input_argument("keys", keys),
                      detail::input_argument("values", values), detail::input_argument("lengths", lengths),
                      detail::skipped_counter{how.skipped});
}

WAVESORT_USAGE(batched_sort_keys, "batched_sort_keys(keys, lengths, count, batch_options = {})")
WAVESORT_USAGE(batched_sort_pairs, "batched_sort_pairs(keys, values, lengths, count, batch_options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
