// Run-length encoding and binary searches on sorted keys. Keys compare as they do in a sort with the same options.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/table/find_runs.hpp>
#include <wavesort/table/group_ids.hpp>
#include <wavesort/table/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Finds the runs of equal keys among n sorted keys. Writes the number of runs to `run_count[0]`, and each run's first
/// key to `unique_keys`. Run i is [`offsets[i]`, `offsets[i + 1]`). `offsets` must have space for n + 1 entries, and
/// `unique_keys` must have space for n or be a literal `nullptr`.
template <config Config = default_config, detail::indexable Keys, detail::optional_output Unique,
          detail::offset_range Offsets, detail::offset_range Count, detail::array_shape Shape,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t find_runs(Keys keys, Unique unique_keys, Offsets offsets, Count run_count,
                                          const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::run_finding<Config>{detail::order_of(how)},
                      detail::groups_of(shape), detail::run_keys_of(keys, unique_keys),
                      detail::run_outputs_of(offsets, run_count));
}

/// Writes to `ids[i]` the index of the group of `shape` that contains position i. With the runs of `find_runs` as the
/// segments, that is the dense rank. Positions in no group are not written.
template <config Config = default_config, detail::offset_range Ids, detail::call_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t group_ids(Ids ids, const Shape& shape, const How& how = {}) {
  const auto output = detail::output_argument("ids", ids);
  const detail::group_numbering<decltype(output.items)> numbering{output};
  return detail::call(detail::context_of(how), numbering, detail::groups_of(shape), numbering);
}

/// For non-negative integer keys in ascending order, writes `m + 1` offsets, such as the row pointers of a CSR matrix.
/// `offsets[v]` is the number of keys that are less than `v`. With a bit range, those bits of a key are its value.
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

/// Searches each sorted group of `shape` for `m` needles of its own, which are keys to look up. Writes to `positions`,
/// for each needle, how many of the group's keys come before it.
template <class Config = default_config, detail::indexable Keys, detail::call_shape Shape, detail::indexable Needles,
          detail::offset_range Positions, detail::count_type Count, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t lower_bound(Keys sorted, const Shape& shape, Needles needles, Positions positions,
                                            Count m, const How& how = {}) {
  return detail::search_bounds<detail::own_config<Config>>(detail::context_of(how), detail::order_of(how), false,
                                                           sorted, detail::groups_of(shape), needles, positions, m);
}

/// Like `lower_bound`, but also counts the keys that equal the needle.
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
