// A scan of one array, as an operation for engine/call.hpp. It chooses the plan.
#pragma once

#include <wavesort/engine/call.hpp>
#include <wavesort/scan/scan.hpp>

namespace wavesort::detail {

/// `T` is the type of the sums.
template <class Config, class T, class Op>
struct scan_operation {
  subtotal<T> init;
  Op op;

  template <class... Arguments>
  static constexpr bool accepts() {
    static_assert(trivially_copyable<T>, "wavesort: a scan's items must be trivially copyable");
    return trivially_copyable<T>;
  }
  static hipError_t check(const auto&... /*arguments*/) { return hipSuccess; }

  template <class Input, class Output>
  [[nodiscard]] auto plan(scratch_layout& layout, const whole_array& array, const in_out<Input, Output>& items) const {
    using tile = tile_setting<Config>;
    using steps = std::conditional_t<integer_key<T> && Config::algorithm != radix_algorithm::lsd_multi_level,
                                     chained_scan<T, tile>, multi_level_scan<T, tile>>;
    const scan_job<T, Input, Output, Op, tile> job{items.input.items, items.output.items, {op}, init};
    return [job, scan = steps(layout, array.length)](launcher& run) { scan.run(run, job); };
  }
};

}  // namespace wavesort::detail
