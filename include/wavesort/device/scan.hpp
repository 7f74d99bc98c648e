// Prefix scans, in place or not, and reductions. `op` must be associative, and need be neither commutative nor have an
// identity. scan/accumulator.hpp chooses the type of the sums.
//
// A scan of one array of integers takes a single pass with decoupled look-back, unless the Config's algorithm is
// `lsd_multi_level`. In every other case no block waits for another, and one build on one GPU gives the same
// floating-point bits every time.
//
// `Config` may be one of rocPRIM's configs, which is ignored.
#pragma once

#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/scan/operation.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define WAVESORT_SCAN_FROM_INIT(name, Chosen, exclusive)                                                          \
  template <class Config = default_config, detail::indexable Input, detail::indexable Output, class Init,         \
            class Op = plus<>, detail::optional_value Sum = void, detail::count_type Size>                        \
  [[nodiscard]] static hipError_t name(void* scratch, std::size_t& bytes, Input in, Output out, const Init& init, \
                                       Size n, Op op = {}, hipStream_t stream = nullptr,                          \
                                       bool debug_synchronous = false) {                                          \
    return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),                             \
                        detail::make_scan<Sum, Chosen, Input, Output>(init, op, exclusive), detail::groups_of(n), \
                        detail::items_of(in, out));                                                               \
  }

#define WAVESORT_SCAN(name, Chosen)                                                                                 \
  template <class Config = default_config, detail::indexable Input, detail::indexable Output,                       \
            detail::order_argument Op = plus<>, detail::optional_value Sum = void, detail::count_type Size>         \
  [[nodiscard]] static hipError_t name(void* scratch, std::size_t& bytes, Input in, Output out, Size n, Op op = {}, \
                                       hipStream_t stream = nullptr, bool debug_synchronous = false) {              \
    return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),                               \
                        detail::make_scan<Sum, Chosen, Input, Output>(op), detail::groups_of(n),                    \
                        detail::items_of(in, out));                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Makes a scan that accumulates in `Sum`. If `Sum` is `void`, scan/accumulator.hpp chooses the type.
template <class Sum, class Config, class Input, class Output, class Op>
auto make_scan(Op op) {
  if constexpr (std::is_void_v<Sum>) {
    return scan_operation<Config, accumulator<Input, Output, Op>, Op>{op};
  } else {
    return scan_operation<Config, Sum, Op>{op};
  }
}

template <class Sum, class Config, class Input, class Output, class Init, class Op>
auto make_scan(const Init& init, Op op, bool exclusive) {
  if constexpr (std::is_void_v<Sum>) {
    return detail::scan_from<Config, Input, Output>(init, op, exclusive);
  } else if constexpr (deferred<Init, element_of<Input>>) {
    using start = deferred_start<Sum, typename deferred_value<Init, element_of<Input>>::type, Init>;
    return scan_operation<Config, Sum, Op, start>{op, {init}, exclusive};
  } else {
    return scan_operation<Config, Sum, Op>{op, {copy_bits<bits_of<Sum>>(converted<Sum>(init)), 1}, exclusive};
  }
}

}  // namespace detail

/// Inclusive prefix scan of each group of `shape`: `out[i]` combines the group's items up to and including `in[i]`.
/// `op` must be associative, and need not be commutative. `out` may be `in`.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, detail::call_shape Shape,
          detail::operator_argument Op, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t inclusive_scan(Input in, Output out, const Shape& shape, Op op, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::make_scan<void, detail::own_config<Config>, Input, Output>(op),
                      detail::groups_of(shape), detail::items_of(in, out));
}

/// Exclusive prefix scan of each group of `shape`: `out[i]` combines `init` and the group's items before `in[i]`. `op`
/// must be associative, and need not be commutative. `out` may be `in`.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::operator_argument Op,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t exclusive_scan(Input in, Output out, const Init& init, const Shape& shape, Op op,
                                               const How& how = {}) {
  return detail::call(detail::context_of(how),
                      detail::scan_from<detail::own_config<Config>, Input, Output>(init, op, true),
                      detail::groups_of(shape), detail::items_of(in, out));
}

/// Reduces each group of `shape` to one item: `out[g]` combines `init` and then the items of group `g`. `op` must be
/// associative, and need not be commutative.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::operator_argument Op,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t reduce(Input in, Output out, const Init& init, const Shape& shape, Op op,
                                       const How& how = {}) {
  return detail::call(detail::context_of(how),
                      detail::scan_from<detail::own_config<Config>, Input, Output, true>(init, op, false),
                      detail::groups_of(shape), detail::reduced_items(in, out));
}

/// The inclusive prefix sum of each group.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, detail::call_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t inclusive_scan(Input in, Output out, const Shape& shape, const How& how = {}) {
  return wavesort::inclusive_scan<Config>(in, out, shape, plus<>{}, how);
}

/// The exclusive prefix sum of each group, starting from `init`.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t exclusive_scan(Input in, Output out, const Init& init, const Shape& shape,
                                               const How& how = {}) {
  return wavesort::exclusive_scan<Config>(in, out, init, shape, plus<>{}, how);
}

/// The sum of `init` and the items of each group.
template <class Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t reduce(Input in, Output out, const Init& init, const Shape& shape,
                                       const How& how = {}) {
  return wavesort::reduce<Config>(in, out, init, shape, plus<>{}, how);
}

// The two-call forms, for one array. If `scratch` is null, they only set `bytes`. The template parameters are in
// rocPRIM's order, in which the accumulator's type may follow the operator's.
WAVESORT_SCAN_FROM_INIT(exclusive_scan, detail::own_config<Config>, true)
WAVESORT_SCAN(inclusive_scan, detail::own_config<Config>)
WAVESORT_SCAN_FROM_INIT(inclusive_scan, detail::own_config<Config>, false)

// The same, always by reduce-then-scan, in which no block waits for another.
WAVESORT_SCAN_FROM_INIT(deterministic_exclusive_scan, detail::in_levels<detail::own_config<Config>>, true)
WAVESORT_SCAN(deterministic_inclusive_scan, detail::in_levels<detail::own_config<Config>>)
WAVESORT_SCAN_FROM_INIT(deterministic_inclusive_scan, detail::in_levels<detail::own_config<Config>>, false)

WAVESORT_USAGE(
    inclusive_scan,
    "inclusive_scan(in, out, shape, [op,] call_options = {}), where a shape may be a count, or its two-call form")
WAVESORT_USAGE(
    exclusive_scan,
    "exclusive_scan(in, out, init, shape, [op,] call_options = {}), where a shape may be a count, or its two-call form")
WAVESORT_USAGE(reduce, "reduce(in, out, init, shape, [op,] call_options = {}), where a shape may be a count")

}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_SCAN_FROM_INIT
#undef WAVESORT_SCAN
