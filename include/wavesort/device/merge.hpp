// Stable sort and merge by a comparator, which must be a strict weak order that device code can call. If it is not one,
// or a merge's inputs are not sorted, the output is the input in an unspecified order.
//
// The two-call forms begin with `(scratch, bytes)`, as in CUB. Their template parameters are in rocPRIM's order, and
// `Config` may be one of rocPRIM's configs, which is ignored.
#pragma once

#include <wavesort/compare/operations.hpp>
#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Stably sorts `n` keys by `less`. If `scratch` is null, it only sets `bytes` to the scratch that it needs.
template <class Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, class Less = less<>,
          detail::count_type Size>
[[nodiscard]] static hipError_t merge_sort(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, Size n,
                                           Less less = {}, hipStream_t stream = nullptr,
                                           bool debug_synchronous = false) {
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::by_comparator<detail::own_config<Config>, Less>{less}, detail::groups_of(n),
                      detail::keys_of(keys_in, keys_out), detail::keys_only{});
}

/// Stably sorts `n` keys by `less`, and moves each value with its key. If `scratch` is null, it only sets `bytes`.
template <class Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, class Less = less<>, detail::count_type Size>
[[nodiscard]] static hipError_t merge_sort(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                           ValuesIn values_in, ValuesOut values_out, Size n, Less less = {},
                                           hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::by_comparator<detail::own_config<Config>, Less>{less}, detail::groups_of(n),
                      detail::keys_of(keys_in, keys_out), detail::values_of(values_in, values_out));
}

/// Merges two inputs that are sorted by `less`. Among equal keys, those of `keys_a` come first. The output is only
/// written, and must not overlap an input. If `scratch` is null, it only sets `bytes` to the scratch that it needs.
template <class Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          class Less = less<>, detail::count_type SizeA, detail::count_type SizeB>
[[nodiscard]] static hipError_t merge(void* scratch, std::size_t& bytes, KeysA keys_a, KeysB keys_b, KeysOut keys_out,
                                      SizeA n_a, SizeB n_b, Less less = {}, hipStream_t stream = nullptr,
                                      bool debug_synchronous = false) {
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::by_comparator<detail::own_config<Config>, Less>{less}, detail::two_inputs(n_a, n_b),
                      detail::merge_arrays_of({"keys_a", "keys_b", "keys_out"}, keys_a, keys_b, keys_out),
                      detail::keys_only{});
}

/// Merges two inputs that are sorted by `less`, and moves each value with its key. If `scratch` is null, it only sets
/// `bytes`.
template <class Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::indexable ValuesA, detail::indexable ValuesB, detail::indexable ValuesOut, class Less = less<>,
          detail::count_type SizeA, detail::count_type SizeB>
[[nodiscard]] static hipError_t merge(void* scratch, std::size_t& bytes, KeysA keys_a, KeysB keys_b, KeysOut keys_out,
                                      ValuesA values_a, ValuesB values_b, ValuesOut values_out, SizeA n_a, SizeB n_b,
                                      Less less = {}, hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::by_comparator<detail::own_config<Config>, Less>{less}, detail::two_inputs(n_a, n_b),
                      detail::merge_arrays_of({"keys_a", "keys_b", "keys_out"}, keys_a, keys_b, keys_out),
                      detail::merge_arrays_of({"values_a", "values_b", "values_out"}, values_a, values_b, values_out));
}

/// Merges two inputs that are sorted by `less`, in one call. Among equal keys, those of `keys_a` come first. The output
/// must not overlap an input.
template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::count_type SizeA, detail::count_type SizeB, detail::operator_argument Less,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t merge(KeysA keys_a, KeysB keys_b, KeysOut keys_out, SizeA n_a, SizeB n_b, Less less,
                                      const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_comparator<Config, Less>{less}, detail::two_inputs(n_a, n_b),
                      detail::merge_arrays_of({"keys_a", "keys_b", "keys_out"}, keys_a, keys_b, keys_out),
                      detail::keys_only{});
}

/// Merges two inputs that are sorted by `less`, in one call, and moves each value with its key.
template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::indexable ValuesA, detail::indexable ValuesB, detail::indexable ValuesOut, detail::count_type SizeA,
          detail::count_type SizeB, detail::operator_argument Less,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t merge(KeysA keys_a, KeysB keys_b, KeysOut keys_out, ValuesA values_a, ValuesB values_b,
                                      ValuesOut values_out, SizeA n_a, SizeB n_b, Less less, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_comparator<Config, Less>{less}, detail::two_inputs(n_a, n_b),
                      detail::merge_arrays_of({"keys_a", "keys_b", "keys_out"}, keys_a, keys_b, keys_out),
                      detail::merge_arrays_of({"values_a", "values_b", "values_out"}, values_a, values_b, values_out));
}

/// Merges two inputs whose keys are in ascending order.
template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::count_type SizeA, detail::count_type SizeB, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t merge(KeysA keys_a, KeysB keys_b, KeysOut keys_out, SizeA n_a, SizeB n_b,
                                      const How& how = {}) {
  if (detail::sets_an_order(how)) return detail::refuse_order("Pass a comparator");
  return wavesort::merge<Config>(keys_a, keys_b, keys_out, n_a, n_b, less<>{}, how);
}

/// Merges two inputs whose keys are in ascending order, and moves each value with its key.
template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::indexable ValuesA, detail::indexable ValuesB, detail::indexable ValuesOut, detail::count_type SizeA,
          detail::count_type SizeB, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t merge(KeysA keys_a, KeysB keys_b, KeysOut keys_out, ValuesA values_a, ValuesB values_b,
                                      ValuesOut values_out, SizeA n_a, SizeB n_b, const How& how = {}) {
  if (detail::sets_an_order(how)) return detail::refuse_order("Pass a comparator");
  return wavesort::merge<Config>(keys_a, keys_b, keys_out, values_a, values_b, values_out, n_a, n_b, less<>{}, how);
}

WAVESORT_USAGE(
    merge,
    "merge([scratch, bytes,] keys_a, keys_b, keys_out, [values_a, values_b, values_out,] n_a, n_b, less = {}, ...)")
WAVESORT_USAGE(merge_sort,
               "merge_sort(scratch, bytes, keys_in, keys_out, [values_in, values_out,] n, less = {}, stream = 0). In "
               "one call, use sort_keys_by or sort_pairs_by")

}  // namespace wavesort::inline WAVESORT_RELEASE
