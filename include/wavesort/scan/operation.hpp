// A scan of one array, as an operation for engine/call.hpp. It chooses the plan.
#pragma once

#include <wavesort/engine/call.hpp>
#include <wavesort/scan/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `T` is the type of the sums.
template <class Config, class T, class Op, class Start = subtotal<T>>
struct scan_operation {
  Op op;
  Start init{};
  bool exclusive = false;

  template <class... Arguments>
  static constexpr bool accepts() {
    static_assert(plain_data<T>,
                  "wavesort: a scan's items are moved as bits, so they may have no destructor or virtual function");
    return plain_data<T>;
  }
  static hipError_t check(const auto&... /*arguments*/) { return hipSuccess; }

  template <class Input, class Output>
  [[nodiscard]] auto plan(scratch_layout& layout, const whole_array& array, const in_out<Input, Output>& items) const {
    using tile = tile_setting<Config>;
    using steps = std::conditional_t<integer_key<T> && Config::algorithm != radix_algorithm::lsd_multi_level,
                                     chained_scan<T, tile>, multi_level_scan<T, tile>>;
    const scan_job<T, Input, Output, Op, tile, Start> job{items.input.items, items.output.items, {op}, init, exclusive};
    return [job, scan = steps(layout, array.length)](launcher& run) { scan.run(run, job); };
  }
};

/// `Config` with the form in which no block waits, and whose grouping of the sums is always the same.
template <class Config>
struct in_levels : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
};

/// Declared for both sides, so that host code may ask about a constructor that only the device has.
template <class To, class From>
WAVESORT_HOST_DEVICE auto cast_item(const From& from) -> decltype(static_cast<To>(from));

/// It only stands for a first sum, as the peers' `future_value` does, since no item converts to it.
template <class Init, class Item>
concept deferred =
    std::is_class_v<Init> && !number<Init> &&
    (requires { typename Init::iterator_type; } || !requires(Item item) { detail::cast_item<Init>(item); });

template <class Init, class Item>
struct deferred_value : std::type_identity<Item> {};
template <class Init, class Item>
  requires requires { typename Init::value_type; }
struct deferred_value<Init, Item> : std::type_identity<std::remove_cv_t<typename Init::value_type>> {};

template <class Config, class Input, class Output, class Init, class Op>
auto scan_from(const Init& init, Op op, bool exclusive) {
  if constexpr (deferred<Init, element_of<Input>>) {
    using value = typename deferred_value<Init, element_of<Input>>::type;
    using sum = accumulator<Input, Output, Op, value>;
    return scan_operation<Config, sum, Op, deferred_start<sum, value, Init>>{op, {init}, exclusive};
  } else {
    using sum = accumulator<Input, Output, Op, Init>;
    return scan_operation<Config, sum, Op>{op, {copy_bits<bits_of<sum>>(converted<sum>(init)), 1}, exclusive};
  }
}

template <indexable Input, indexable Output>
auto items_of(Input in, Output out) {
  return pair_of(input_argument("in", in), output_argument("out", out));
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
