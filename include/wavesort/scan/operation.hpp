// The scans and reductions, as an operation for call/call.hpp. It chooses a plan by the kind of groups and the type.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/scan/array_scans.hpp>
#include <wavesort/scan/group_kernels.hpp>
#include <wavesort/scan/lines.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `T` is the accumulator type. With `Reduces`, only the total of each group is written.
template <class Config, class T, class Op, class Start = subtotal<T>, bool Reduces = false>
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
  [[nodiscard]] static hipError_t check(const auto& groups, const auto& /*items*/) {
    return Reduces ? check_dense_output(groups, 1) : check_output(groups);
  }
  [[nodiscard]] static bool is_empty(const auto& groups) {
    return Reduces ? groups.max_groups() == 0 : groups.is_empty();
  }

  template <class Groups, class Items>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Items& items) const {
    using job_type = scan_job<T, decltype(items.input.items), decltype(items.output.items), Op, tile, Start>;
    const job_type job{items.input.items, items.output.items, {op}, init, exclusive};
    return [=, chosen = make_plan(layout, groups)](auto& gpu) {
      if constexpr (std::same_as<Groups, equal_rows> || std::same_as<Groups, axis_lines>) {
        if (groups.longest() <= longest_walked_group) {
          detail::for_each_position(gpu, "walk groups", groups, {1, {}}, scan_short_group<job_type, Reduces>{job});
          return;
        }
      }
      chosen.run(gpu, job);
    };
  }

 private:
  using tile = tile_setting<Config>;

  /// The plan for an axis. If `inner` is 1, the lines are contiguous and are scanned as rows.
  struct axis_scan {
    line_scan<T, Reduces> across;
    group_scan<T, equal_rows, Reduces> along;
    bool are_rows;

    template <class Job>
    void run(launcher& gpu, const Job& job) const {
      are_rows ? along.run(gpu, job) : across.run(gpu, job);
    }
  };

  template <class Groups>
  [[nodiscard]] static auto make_plan(scratch_layout& layout, const Groups& groups) {
    if constexpr (std::same_as<Groups, axis_lines>) {
      return axis_scan{{layout, groups}, {layout, as_rows(groups)}, groups.inner == 1};
    } else if constexpr (Reduces || !std::same_as<Groups, whole_array>) {
      return group_scan<T, Groups, Reduces>(layout, groups);
    } else if constexpr (integer_key<T> && Config::algorithm != radix_algorithm::lsd_multi_level) {
      return chained_scan<T, tile>(layout, groups.length);
    } else {
      return multi_level_scan<T, tile>(layout, groups.length);
    }
  }
};

/// `Config`, but with the multi-level scan, in which no block waits and the sums are always grouped in the same way.
template <class Config>
struct in_levels : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
};

/// Declared for both host and device, so that host code can test for a constructor that only the device has.
template <class To, class From>
WAVESORT_HOST_DEVICE auto cast_item(const From& from) -> decltype(static_cast<To>(from));

/// An `Init` that only refers to the initial value, as CUB's `FutureValue` and rocPRIM's `future_value` do. It is
/// recognized by its `iterator_type`, or because no item converts to it.
template <class Init, class Item>
concept deferred =
    std::is_class_v<Init> && !number<Init> &&
    (requires { typename Init::iterator_type; } || !requires(Item item) { detail::cast_item<Init>(item); });

template <class Init, class Item>
struct deferred_value : std::type_identity<Item> {};
template <class Init, class Item>
  requires requires { typename Init::value_type; }
struct deferred_value<Init, Item> : std::type_identity<std::remove_cv_t<typename Init::value_type>> {};

/// Makes the operation for a scan or a reduction that has an initial value.
template <class Config, class Input, class Output, bool Reduces = false, class Init, class Op>
auto scan_from(const Init& init, Op op, bool exclusive) {
  if constexpr (deferred<Init, element_of<Input>>) {
    using value = typename deferred_value<Init, element_of<Input>>::type;
    using sum = accumulator<Input, Output, Op, value>;
    return scan_operation<Config, sum, Op, deferred_start<sum, value, Init>, Reduces>{op, {init}, exclusive};
  } else {
    using sum = accumulator<Input, Output, Op, Init>;
    return scan_operation<Config, sum, Op, subtotal<sum>, Reduces>{
        op, {copy_bits<bits_of<sum>>(converted<sum>(init)), 1}, exclusive};
  }
}

template <indexable Input, indexable Output>
auto items_of(Input in, Output out) {
  return pair_of(input_argument("in", in), output_argument("out", out));
}

/// The items of a reduction, and its one result for each group.
template <class Input, class Output>
struct reduced {
  array_argument<Input> input;
  array_argument<Output> output;

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {input.use(groups.read()), output.use({groups.max_groups()}, access::write)};
  }
};

template <indexable Input, indexable Output>
auto reduced_items(Input in, Output out) {
  const auto items = detail::items_of(in, out);
  return reduced<decltype(items.input.items), decltype(items.output.items)>{items.input, items.output};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
