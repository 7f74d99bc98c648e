// Stable in-place sorts, for an array that is too large for a second copy to fit in memory.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/low_memory/sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Sorts `n` keys in place, with exactly the result of `sort_keys`. Its scratch is at most an eighth of the data plus 4
/// MiB.
template <config Config = default_config, detail::indexable Keys, detail::count_type Count,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t low_memory_sort_keys(Keys keys, Count n, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::low_memory_sort<Config>{{detail::order_of(how)}},
                      detail::whole_array(n), detail::in_place("keys", keys), detail::keys_only{});
}

/// Like `low_memory_sort_keys`, and moves each value with its key.
template <config Config = default_config, detail::indexable Keys, detail::indexable Values, detail::count_type Count,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t low_memory_sort_pairs(Keys keys, Values values, Count n, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::low_memory_sort<Config>{{detail::order_of(how)}},
                      detail::whole_array(n), detail::in_place("keys", keys), detail::in_place("values", values));
}

WAVESORT_USAGE(low_memory_sort_keys, "low_memory_sort_keys(keys, n, options = {})")
WAVESORT_USAGE(low_memory_sort_pairs, "low_memory_sort_pairs(keys, values, n, options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
