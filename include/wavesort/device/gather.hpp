// Gather and scatter, by indices that are positions within a group. An index outside its group is an error, which
// `synchronize` returns. Neither function works in place.
#pragma once

#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/table/gather.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Applies the permutation that `argsort` wrote: within each group, `out[i] = in[indices[i]]`. With `rows`, `indices`
/// has the stride of `out`.
template <config Config = default_config, detail::indexable Input, detail::offset_range Indices,
          detail::indexable Output, detail::call_shape Shape, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t gather(Input in, Indices indices, Output out, const Shape& shape, const How& how = {}) {
  return detail::move_indexed<detail::indexed_move::gather>(detail::context_of(how), detail::groups_of(shape), in,
                                                            indices, out);
}

/// Gathers by the `k` indices per group that `top_k` wrote, into `k` items per group of `out`. `shape` describes `in`.
/// If an index has all its bits set, its output item is not written.
template <config Config = default_config, detail::indexable Input, detail::offset_range Indices,
          detail::indexable Output, detail::call_shape Shape, detail::count_type Count,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t gather(Input in, Indices indices, Output out, const Shape& shape, Count k,
                                       const How& how = {}) {
  return detail::move_indexed<detail::indexed_move::gather_heads>(detail::context_of(how), detail::groups_of(shape), in,
                                                                  indices, out, detail::any_count(k).value);
}

/// The inverse of `gather`: within each group, `out[indices[i]] = in[i]`. With `rows`, `indices` has the stride of
/// `in`.
template <config Config = default_config, detail::indexable Input, detail::offset_range Indices,
          detail::indexable Output, detail::call_shape Shape, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t scatter(Input in, Indices indices, Output out, const Shape& shape,
                                        const How& how = {}) {
  return detail::move_indexed<detail::indexed_move::scatter>(detail::context_of(how), detail::groups_of(shape), in,
                                                             indices, out);
}

WAVESORT_USAGE(gather, "gather(in, indices, out, shape, [k,] call_options = {})")
WAVESORT_USAGE(scatter, "scatter(in, indices, out, shape, call_options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
