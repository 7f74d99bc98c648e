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

namespace wavesort::inline WAVESORT_RELEASE {

/// `out[i]` combines `init` and the items before `in[i]`, in the type that scan/accumulator.hpp chooses.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::count_type Size, class Op = plus<>>
[[nodiscard]] static hipError_t exclusive_scan(void* scratch, std::size_t& bytes, Input in, Output out, Init init,
                                               Size n, Op op = {}, hipStream_t stream = nullptr,
                                               bool debug_synchronous = false) {
  using sum = detail::accumulator<Input, Output, Op, Init>;
  const detail::subtotal<sum> first{detail::copy_bits<detail::bits_of<sum>>(detail::converted<sum>(init)), 1};
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::scan_operation<Config, sum, Op>{first, op}, detail::groups_of(n),
                      detail::pair_of(detail::input_argument("in", in), detail::output_argument("out", out)));
}

/// `out[i]` combines the items up to and including `in[i]`.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, detail::count_type Size,
          class Op = plus<>>
[[nodiscard]] static hipError_t inclusive_scan(void* scratch, std::size_t& bytes, Input in, Output out, Size n,
                                               Op op = {}, hipStream_t stream = nullptr,
                                               bool debug_synchronous = false) {
  return detail::call(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                      detail::scan_operation<Config, detail::accumulator<Input, Output, Op>, Op>{{}, op},
                      detail::groups_of(n),
                      detail::pair_of(detail::input_argument("in", in), detail::output_argument("out", out)));
}

}  // namespace wavesort::inline WAVESORT_RELEASE
