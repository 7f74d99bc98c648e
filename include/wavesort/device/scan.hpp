// Prefix scans of one array, in place or not. `op` must be associative, and need be neither commutative nor have an
// identity. With a null `scratch` a call only sets `bytes`.
//
// Integers take one pass, in which a block waits briefly for those before it. Other types, and integers under a Config
// whose algorithm is `lsd_multi_level`, take the multi-level form: no block waits for another, and one build on one GPU
// gives the same floating-point bits on every run.
#pragma once

#include <wavesort/core/key_traits.hpp>
#include <wavesort/engine/checks.hpp>
#include <wavesort/scan/scan.hpp>

namespace wavesort {
namespace detail {

template <class Config, class T, class Input, class Output, class Op>
[[nodiscard]] hipError_t scan_call(void* scratch, std::size_t& bytes, Input in, Output out, const subtotal<T>& init,
                                   i64 n, Op op, hipStream_t stream, bool debug_synchronous) {
  static_assert(trivially_copyable<T>, "wavesort: a scan's items must be trivially copyable");
  using tile = tile_setting<Config>;
  using plan_type = std::conditional_t<integer_key<T> && Config::algorithm != radix_algorithm::lsd_multi_level,
                                       chained_scan<T, tile>, multi_level_scan<T, tile>>;
  // Pointers to constant and to mutable items share kernels.
  using source = std::conditional_t<std::is_pointer_v<Input>, const std::remove_pointer_t<Input>*, Input>;
  using job = scan_job<T, source, Output, Op, tile>;

  hipError_t error = check_count("n", n);
  if (error != hipSuccess) return error;
  const auto items = static_cast<u64>(n);
  scratch_layout layout(scratch);
  const plan_type plan(layout, {items, {}});
  if (scratch == nullptr) {
    bytes = layout.bytes();
    return hipSuccess;
  }

  error = check_scratch_size(bytes, layout.bytes());
  if (error != hipSuccess || n == 0) return error;
  error = check_memory({use_of("in", in, items, access::read, 1), use_of("out", out, items, access::write, 1),
                        use_of_scratch(scratch, layout.bytes())});
  if (error != hipSuccess) return error;
  launcher run(stream, debug_synchronous, std::type_identity<job>{});
  plan.run(run, job{in, out, {op}, init});
  return run.error();
}

}  // namespace detail

/// `out[i]` combines `init` and the items before `in[i]`, in the type that scan/accumulator.hpp chooses.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, class Init,
          detail::count_type Size, class Op = plus<>>
[[nodiscard]] hipError_t exclusive_scan(void* scratch, std::size_t& bytes, Input in, Output out, Init init, Size n,
                                        Op op = {}, hipStream_t stream = nullptr, bool debug_synchronous = false) {
  using sum = detail::accumulator<Input, Output, Op, Init>;
  const detail::subtotal<sum> first{detail::copy_bits<detail::bits_of<sum>>(detail::converted<sum>(init)), 1};
  return detail::scan_call<Config>(scratch, bytes, in, out, first, detail::saturated(n), op, stream, debug_synchronous);
}

/// `out[i]` combines the items up to and including `in[i]`.
template <config Config = default_config, detail::indexable Input, detail::indexable Output, detail::count_type Size,
          class Op = plus<>>
[[nodiscard]] hipError_t inclusive_scan(void* scratch, std::size_t& bytes, Input in, Output out, Size n, Op op = {},
                                        hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::scan_call<Config>(scratch, bytes, in, out, detail::subtotal<detail::accumulator<Input, Output, Op>>{},
                                   detail::saturated(n), op, stream, debug_synchronous);
}

}  // namespace wavesort
