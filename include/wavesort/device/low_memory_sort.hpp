// Stable sorts in place, for an array that leaves no room for a second copy. Their scratch is at most an eighth of the
// data plus 4 MiB, and their result is exactly that of `sort_keys` and `sort_pairs`.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/low_memory/sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

template <config Config = default_config, detail::indexable Keys, detail::count_type Count,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t low_memory_sort_keys(Keys keys, Count n, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::low_memory_sort<Config>{{detail::order_of(how)}},
                      detail::whole_array(n), detail::in_place("keys", keys), detail::keys_only{});
}

template <config Config = default_config, detail::indexable Keys, detail::indexable Values, detail::count_type Count,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t low_memory_sort_pairs(Keys keys, Values values, Count n, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::low_memory_sort<Config>{{detail::order_of(how)}},
                      detail::whole_array(n), detail::in_place("keys", keys), detail::in_place("values", values));
}

WAVESORT_USAGE(low_memory_sort_keys, "low_memory_sort_keys(keys, n, options = {})")
WAVESORT_USAGE(low_memory_sort_pairs, "low_memory_sort_pairs(keys, values, n, options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
