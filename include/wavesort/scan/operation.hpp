// A scan of one array, as an operation for engine/call.hpp. It chooses the plan.
#pragma once

#include <wavesort/core/key_traits.hpp>
#include <wavesort/engine/call.hpp>
#include <wavesort/engine/groups.hpp>
#include <wavesort/scan/scan.hpp>

namespace wavesort::detail {

/// `T` is the type of the sums.
template <class Config, class T, class Input, class Output, class Op>
struct scan_operation {
  in_out<Input, Output> items;
  whole_array groups;
  subtotal<T> init;
  Op op;

  static constexpr bool accepts_types() {
    static_assert(trivially_copyable<T>, "wavesort: a scan's items must be trivially copyable");
    return trivially_copyable<T>;
  }

  [[nodiscard]] hipError_t check() const { return groups.check(); }
  [[nodiscard]] bool is_empty() const { return groups.is_empty(); }
  [[nodiscard]] hipError_t check_memory(const memory_use& scratch) const {
    return check_arrays({items.reads(groups.read()), items.writes(groups.written()), scratch});
  }

  [[nodiscard]] auto plan(scratch_layout& layout) const {
    using tile = tile_setting<Config>;
    using steps = std::conditional_t<integer_key<T> && Config::algorithm != radix_algorithm::lsd_multi_level,
                                     chained_scan<T, tile>, multi_level_scan<T, tile>>;
    using job = scan_job<T, Input, Output, Op, tile>;
    return job_plan<job, steps>{{items.input.items, items.output.items, {op}, init}, {layout, groups.length}};
  }
};

template <class Config, class T, class Input, class Output, class Op>
auto scan_of(Input in, Output out, whole_array groups, const subtotal<T>& init, Op op) {
  const auto items = pair_of(input_argument("in", in), output_argument("out", out));
  return scan_operation<Config, T, decltype(items.input.items), decltype(items.output.items), Op>{items, groups, init,
                                                                                                  op};
}

}  // namespace wavesort::detail
