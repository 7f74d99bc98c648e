// Finds things in sorted keys. Equal and less mean what they mean to a sort with the same options.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/table/find_runs.hpp>
#include <wavesort/table/group_ids.hpp>
#include <wavesort/table/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Writes the first key of each run of equal keys, `*run_count + 1` offsets, and the count. `unique_keys` has room for
/// n or is a literal `nullptr`, and `offsets` has room for n + 1.
template <config Config = default_config, detail::indexable Keys, detail::optional_output Unique,
          detail::offset_range Offsets, detail::offset_range Count, detail::array_shape Shape,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t find_runs(Keys keys, Unique unique_keys, Offsets offsets, Count run_count,
                                          const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::run_finding<Config>{detail::order_of(how)},
                      detail::groups_of(shape), detail::run_keys_of(keys, unique_keys),
                      detail::run_outputs_of(offsets, run_count));
}

/// Writes, for each item, the number of its group. Over the runs of `find_runs` that is the dense rank. Items in no
/// group are not written.
template <config Config = default_config, detail::offset_range Ids, detail::call_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t group_ids(Ids ids, const Shape& shape, const How& how = {}) {
  const auto output = detail::output_argument("ids", ids);
  const detail::group_numbering<decltype(output.items)> numbering{output};
  return detail::call(detail::context_of(how), numbering, detail::groups_of(shape), numbering);
}

/// For integer keys in ascending order, writes `m + 1` offsets: `offsets[v]` keys have bits in the range that are below
/// `v`.
template <config Config = default_config, detail::indexable Keys, detail::offset_range Offsets,
          detail::count_type Count, detail::array_shape Shape, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t key_offsets(Keys keys, Offsets offsets, Count m, const Shape& shape,
                                            const How& how = {}) {
  const auto found = detail::output_argument("offsets", offsets);
  const detail::offset_search<detail::input_range<Keys>, decltype(found.items)> search{
      detail::input_argument("keys", keys), found, detail::any_count(m).value, detail::order_of(how)};
  return detail::call(detail::context_of(how), search,
                      detail::indexed_by<detail::element_of<Offsets>>(detail::groups_of(shape), true), search);
}

/// For each of a group's `m` needles, writes how many of its keys come before it.
template <class Config = default_config, detail::indexable Keys, detail::call_shape Shape, detail::indexable Needles,
          detail::offset_range Positions, detail::count_type Count, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t lower_bound(Keys sorted, const Shape& shape, Needles needles, Positions positions,
                                            Count m, const How& how = {}) {
  return detail::search_bounds<detail::own_config<Config>>(detail::context_of(how), detail::order_of(how), false,
                                                           sorted, detail::groups_of(shape), needles, positions, m);
}

/// The same, with the keys that equal it.
template <class Config = default_config, detail::indexable Keys, detail::call_shape Shape, detail::indexable Needles,
          detail::offset_range Positions, detail::count_type Count, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t upper_bound(Keys sorted, const Shape& shape, Needles needles, Positions positions,
                                            Count m, const How& how = {}) {
  return detail::search_bounds<detail::own_config<Config>>(detail::context_of(how), detail::order_of(how), true, sorted,
                                                           detail::groups_of(shape), needles, positions, m);
}

WAVESORT_USAGE(group_ids, "group_ids(ids, shape, call_options = {})")
WAVESORT_USAGE(find_runs, "find_runs(keys, unique_keys, offsets, run_count, n, options = {})")
WAVESORT_USAGE(key_offsets, "key_offsets(keys, offsets, m, n, options = {})")
WAVESORT_USAGE(lower_bound, "lower_bound(sorted, shape, needles, positions, m, options = {})")
WAVESORT_USAGE(upper_bound, "upper_bound(sorted, shape, needles, positions, m, options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
