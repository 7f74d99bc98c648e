// Prefix scans, in place or not, and reductions. `op` must be associative, and need be neither commutative nor have an
// identity. scan/accumulator.hpp chooses the type of the sums.
//
// One array of integers takes one pass, in which a block waits briefly for those before it, unless a Config's algorithm
// is `lsd_multi_level`. In all else no block waits for another, and one build on one GPU gives the same floating-point
// bits on every run.
#pragma once

#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/scan/operation.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define WAVESORT_SCAN_FROM_INIT(name, Chosen, exclusive)                                                          \
  template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,        \
            detail::count_type Size, class Op = plus<>>                                                           \
  [[nodiscard]] static hipError_t name(void* scratch, std::size_t& bytes, Input in, Output out, const Init& init, \
                                       Size n, Op op = {}, hipStream_t stream = nullptr,                          \
                                       bool debug_synchronous = false) {                                          \
    return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),                             \
                        detail::scan_from<Chosen, Input, Output>(init, op, exclusive), detail::groups_of(n),      \
                        detail::items_of(in, out));                                                               \
  }

#define WAVESORT_SCAN(name, Chosen)                                                                                 \
  template <config Config = default_config, detail::indexable Input, detail::indexable Output,                      \
            detail::count_type Size, detail::order_argument Op = plus<>>                                            \
  [[nodiscard]] static hipError_t name(void* scratch, std::size_t& bytes, Input in, Output out, Size n, Op op = {}, \
                                       hipStream_t stream = nullptr, bool debug_synchronous = false) {              \
    return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),                               \
                        detail::scan_operation<Chosen, detail::accumulator<Input, Output, Op>, Op>{op},             \
                        detail::groups_of(n), detail::items_of(in, out));                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace wavesort::inline WAVESORT_RELEASE {

/// `out[i]` combines the items of its group up to and including `in[i]`.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, detail::call_shape Shape,
          detail::operator_argument Op>
[[nodiscard]] static hipError_t inclusive_scan(Input in, Output out, const Shape& shape, Op op,
                                               const call_options& how = {}) {
  return detail::call(detail::context_of(how),
                      detail::scan_operation<Config, detail::accumulator<Input, Output, Op>, Op>{op},
                      detail::groups_of(shape), detail::items_of(in, out));
}

/// `out[i]` combines `init` and the items of its group before `in[i]`.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::operator_argument Op>
[[nodiscard]] static hipError_t exclusive_scan(Input in, Output out, const Init& init, const Shape& shape, Op op,
                                               const call_options& how = {}) {
  return detail::call(detail::context_of(how), detail::scan_from<Config, Input, Output>(init, op, true),
                      detail::groups_of(shape), detail::items_of(in, out));
}

/// `out[g]` combines `init` and then the items of group `g`.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape, detail::operator_argument Op>
[[nodiscard]] static hipError_t reduce(Input in, Output out, const Init& init, const Shape& shape, Op op,
                                       const call_options& how = {}) {
  return detail::call(detail::context_of(how), detail::scan_from<Config, Input, Output, true>(init, op, false),
                      detail::groups_of(shape), detail::reduced_items(in, out));
}

// Without an operator, they add.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, detail::call_shape Shape>
[[nodiscard]] static hipError_t inclusive_scan(Input in, Output out, const Shape& shape, const call_options& how = {}) {
  return wavesort::inclusive_scan<Config>(in, out, shape, plus<>{}, how);
}

template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape>
[[nodiscard]] static hipError_t exclusive_scan(Input in, Output out, const Init& init, const Shape& shape,
                                               const call_options& how = {}) {
  return wavesort::exclusive_scan<Config>(in, out, init, shape, plus<>{}, how);
}

template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::call_shape Shape>
[[nodiscard]] static hipError_t reduce(Input in, Output out, const Init& init, const Shape& shape,
                                       const call_options& how = {}) {
  return wavesort::reduce<Config>(in, out, init, shape, plus<>{}, how);
}

// The two-call forms, for one array. With a null `scratch` they only set `bytes`.
WAVESORT_SCAN_FROM_INIT(exclusive_scan, Config, true)
WAVESORT_SCAN(inclusive_scan, Config)
WAVESORT_SCAN_FROM_INIT(inclusive_scan, Config, false)

// The same, always in the multi-level form.
WAVESORT_SCAN_FROM_INIT(deterministic_exclusive_scan, detail::in_levels<Config>, true)
WAVESORT_SCAN(deterministic_inclusive_scan, detail::in_levels<Config>)
WAVESORT_SCAN_FROM_INIT(deterministic_inclusive_scan, detail::in_levels<Config>, false)

}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_SCAN_FROM_INIT
#undef WAVESORT_SCAN
