// Prefix scans of one array, in place or not. `op` must be associative, and need be neither commutative nor have an
// identity. With a null `scratch` a call only sets `bytes`.
//
// Integers take one pass, in which a block waits briefly for those before it. Other types, and integers under a Config
// whose algorithm is `lsd_multi_level`, take the multi-level form: no block waits for another, and one build on one GPU
// gives the same floating-point bits on every run.
#pragma once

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

// `out[i]` combines `init` and the items before `in[i]`, in the type that scan/accumulator.hpp chooses.
WAVESORT_SCAN_FROM_INIT(exclusive_scan, Config, true)

// `out[i]` combines any `init` and the items up to and including `in[i]`.
WAVESORT_SCAN(inclusive_scan, Config)
WAVESORT_SCAN_FROM_INIT(inclusive_scan, Config, false)

// The same, always in the multi-level form.
WAVESORT_SCAN_FROM_INIT(deterministic_exclusive_scan, detail::in_levels<Config>, true)
WAVESORT_SCAN(deterministic_inclusive_scan, detail::in_levels<Config>)
WAVESORT_SCAN_FROM_INIT(deterministic_inclusive_scan, detail::in_levels<Config>, false)

}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_SCAN_FROM_INIT
#undef WAVESORT_SCAN
