// The first items of each group's stable order, or one item of it, without sorting the rest.
//
// An output has the same number of items for each group, and may be a literal `nullptr`. Where a group has no such
// item, the index has all its bits set and the key is not written.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/select/operation.hpp>
#include <wavesort/select/top_p.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

struct top_k_options {
  bool smallest = false;
  bool sorted = true;  ///< without this, the same items come in any order
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::size_t* scratch_needed = nullptr;

  operator call_options() const { return {stream, scratch, scratch_needed}; }
};

/// The rank `floor(fraction * (length - 1))` of each group.
struct quantile {
  double fraction;
};

/// In place of `k`, gives group i its own: `ks[i]`, read on the device and clamped to [0, `most`]. The outputs have
/// `most` places for each group.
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

inline rank_ask ask_for(any_count rank) { return {rank.value, 0, false}; }
inline rank_ask ask_for(quantile rank) { return {0, rank.fraction, true}; }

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

/// The first `k` items of each group's stable `argsort`, which is descending unless `smallest`.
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

/// The item at `rank`, from zero, of each group's stable `argsort` with the same options.
template <config Config = default_config, detail::indexable KeysIn, detail::optional_output KeysOut,
          detail::optional_output Indices, detail::call_shape Shape, detail::rank_type Rank,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t select_nth(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape,
                                           Rank rank, const How& how = {}) {
  const detail::rank_selection<Config> one{{{detail::order_of(how)}, detail::ask_for(rank)}};
  return detail::select(detail::context_of(how), one, detail::groups_of(shape), keys_in, keys_out, indices);
}

/// Finds in each group the shortest head of the stable descending order whose weights add up to `p` times the group's
/// total. It writes the head's last weight, the position of that, and the head's length. Negative weights and NaNs
/// count as zero. `p` is a number from 0 to 1, or a pointer to one for each group.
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
