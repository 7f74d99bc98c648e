// Top-k, top-p and selection by rank, which find items of each group's stable order without sorting the whole group. A
// *head* is the first k items of that order.
//
// An output has the same number of items for each group, and a literal `nullptr` omits it. If a group is too short to
// have some item, that item's index has all its bits set and its key is not written.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/select/operation.hpp>
#include <wavesort/select/top_p.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// The options of `top_k`. `nans`, `stream`, `scratch` and `scratch_needed` mean the same as in `options`.
struct top_k_options {
  bool smallest = false;  ///< selects the smallest keys instead of the largest
  bool sorted = true;     ///< if false, the same items are written in an unspecified order
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::size_t* scratch_needed = nullptr;

  operator call_options() const { return {stream, scratch, scratch_needed}; }
};

/// In place of a rank, selects the rank `floor(fraction * (length - 1))` of each group.
struct quantile {
  double fraction;
};

/// In place of `k`, gives each group its own: group i uses `ks[i]`, read on the device and clamped to [0, `most`]. The
/// outputs have `most` entries per group.
struct per_group {
  template <detail::count_type Count>
  per_group(const Count* ks, detail::any_count most) : k{most.value, detail::integer_array(ks)} {}

  detail::array_extent k;
};

namespace detail {

inline array_extent head_for(any_count k) { return {k.value, {}}; }
inline array_extent head_for(const per_group& each) { return each.k; }

template <class T>
concept head_type = count_type<T> || std::same_as<T, per_group>;

inline rank_request rank_request_for(any_count rank) { return {rank.value, 0, false}; }
inline rank_request rank_request_for(quantile rank) { return {0, rank.fraction, true}; }

template <class T>
concept rank_type = count_type<T> || std::same_as<T, quantile>;

template <class Config>
top_p_selection<Config, float> top_p_for(double p) {
  return {{p, nullptr}, false};
}
template <class Config, class Number>
top_p_selection<Config, Number> top_p_for(const Number* p) {
  return {{0, p}, true};
}

template <class T>
concept wide_float = float_key<T> && sizeof(T) >= 2;

/// A number, or a pointer to floats.
template <class T>
concept fraction_type =
    std::is_arithmetic_v<T> || (std::is_pointer_v<T> && wide_float<std::remove_cv_t<std::remove_pointer_t<T>>>);

}  // namespace detail

/// Finds the `k` largest keys of each group, or the smallest if `smallest` is set. Writes the keys to `keys_out` and
/// their positions within the group to `indices`, `k` per group. Among equal keys, the earlier comes first. A literal
/// `nullptr` omits an output. If a group has fewer than `k` items, its remaining indices have all their bits set, and
/// its remaining keys are not written.
template <config Config = default_config, detail::indexable KeysIn, detail::optional_output KeysOut,
          detail::optional_output Indices, detail::call_shape Shape, detail::head_type Count,
          detail::options_argument<top_k_options> How = top_k_options>
[[nodiscard]] static hipError_t top_k(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape, Count k,
                                      const How& how = {}) {
  const auto given = detail::options_from<top_k_options>(how);
  const detail::head_selection<Config, std::same_as<Count, per_group>> head{
      {{{!given.smallest, 0, all_bits, given.nans}}, {detail::head_for(k), given.sorted}}};
  return detail::select(detail::context_of(how), head, detail::groups_of(shape), keys_in, keys_out, indices);
}

/// Finds the item that a stable sort with the same options would put at `rank` in each group. `rank` counts from zero,
/// or is a `quantile`. Writes one key and one position per group. A literal `nullptr` omits an output.
template <config Config = default_config, detail::indexable KeysIn, detail::optional_output KeysOut,
          detail::optional_output Indices, detail::call_shape Shape, detail::rank_type Rank,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t select_nth(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape,
                                           Rank rank, const How& how = {}) {
  const detail::rank_selection<Config> one{{{detail::order_of(how)}, detail::rank_request_for(rank)}};
  return detail::select(detail::context_of(how), one, detail::groups_of(shape), keys_in, keys_out, indices);
}

/// Nucleus selection: finds the shortest prefix of each group's stable descending order whose weights add up to at
/// least `p` times the group's total. For each group, it writes the prefix's last weight to `cuts`, that weight's
/// position in the group to `cut_indices`, and the prefix's length to `counts`. A literal `nullptr` omits an output.
/// Negative weights and NaNs count as zero. `p` is a number from 0 to 1, or a device pointer to one such number per
/// group.
template <config Config = default_config, detail::indexable Weights, detail::optional_output Cuts,
          detail::optional_output Indices, detail::optional_output Counts, detail::call_shape Shape,
          detail::fraction_type Fraction, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t top_p(Weights weights, Cuts cuts, Indices cut_indices, Counts counts,
                                      const Shape& shape, Fraction p, const How& how = {}) {
  return detail::select_top_p(detail::context_of(how), detail::top_p_for<Config>(p), detail::groups_of(shape), weights,
                              cuts, cut_indices, counts);
}

WAVESORT_USAGE(top_k, "top_k(keys_in, keys_out, indices, shape, k, top_k_options = {}), where an output may be nullptr")
WAVESORT_USAGE(select_nth,
               "select_nth(keys_in, keys_out, indices, shape, rank, options = {}), where an output may be nullptr, and "
               "a rank is an integer or quantile{q}")
WAVESORT_USAGE(top_p,
               "top_p(weights, cuts, cut_indices, counts, shape, p, call_options = {}), where an output may be nullptr")

}  // namespace wavesort::inline WAVESORT_RELEASE
