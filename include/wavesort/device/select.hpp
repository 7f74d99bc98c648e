// The first items of each group's stable order, or one item of it, without sorting the rest.
//
// An output has the same number of items for each group, and may be a literal `nullptr`. Where a group has no such
// item, the index has all its bits set and the key is not written.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/select/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

struct top_k_options {
  bool smallest = false;
  bool sorted = true;  ///< without this, the same items come in any order
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::size_t* scratch_needed = nullptr;
};

/// The rank `floor(fraction * (length - 1))` of each group.
struct quantile {
  double fraction;
};

namespace detail {

inline ask ask_for(any_count rank) { return {ask::at_rank, 0, rank.value}; }
inline ask ask_for(quantile rank) { return {ask::at_quantile, 0, 0, rank.fraction}; }

template <class T>
concept rank_type = count_type<T> || std::same_as<T, quantile>;

}  // namespace detail

/// The first `k` items of each group's stable `argsort`, which is descending unless `smallest`.
template <config Config = default_config, detail::indexable KeysIn, detail::optional_output KeysOut,
          detail::optional_output Indices, detail::call_shape Shape, detail::count_type Count>
[[nodiscard]] static hipError_t top_k(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape, Count k,
                                      const top_k_options& how = {}) {
  const detail::selection<Config> head{{{!how.smallest, 0, all_bits, how.nans}},
                                       {detail::ask::head, how.sorted ? 1U : 0U, detail::any_count(k).value}};
  return detail::select(detail::context_of(how), head, detail::groups_of(shape), keys_in, keys_out, indices);
}

/// The item at `rank`, from zero, of each group's stable `argsort` with the same options.
template <config Config = default_config, detail::indexable KeysIn, detail::optional_output KeysOut,
          detail::optional_output Indices, detail::call_shape Shape, detail::rank_type Rank>
[[nodiscard]] static hipError_t select_nth(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape,
                                           Rank rank, const options& how = {}) {
  const detail::selection<Config> one{{detail::order_of(how)}, detail::ask_for(rank)};
  return detail::select(detail::context_of(how), one, detail::groups_of(shape), keys_in, keys_out, indices);
}

}  // namespace wavesort::inline WAVESORT_RELEASE
