// Every radix sort of an array, as an operation for engine/call.hpp. It chooses the plan.
#pragma once

#include <wavesort/engine/call.hpp>
#include <wavesort/engine/permute.hpp>
#include <wavesort/radix/multi_level_sort.hpp>
#include <wavesort/radix/print_counts.hpp>

namespace wavesort::detail {

/// Stands for any negative bit number, since -1 as an `unsigned` would be `all_bits`.
inline constexpr unsigned negative_bit = 1U << 31;

[[nodiscard]] inline hipError_t check_order(radix_order order, unsigned width) {
  if (order.begin_bit == negative_bit || order.end_bit == negative_bit) {
    return fail(hipErrorInvalidValue, "the bit range's %s is negative",
                order.begin_bit == negative_bit ? "begin_bit" : "end_bit");
  }
  const unsigned end_bit = order.end_bit == all_bits ? width : order.end_bit;
  if (order.begin_bit > end_bit || end_bit > width) {
    return fail(hipErrorInvalidValue, "bit range [%u, %u) is not within the key's [0, %u)", order.begin_bit, end_bit,
                width);
  }
  if (order.nans > nan_order::greatest) {
    return fail(hipErrorInvalidValue, "nans is %d, which is no nan_order", static_cast<int>(order.nans));
  }
  return hipSuccess;
}

/// Gives one compile error for the first thing that is wrong with the types.
template <class Keys, class Values>
constexpr bool types_are_sortable() {
  constexpr bool key_ok = radix_key<typename Keys::item>;
  constexpr bool value_ok = trivially_copyable<typename Values::item>;
  constexpr bool outputs_ok = Keys::is_consistent && Values::is_consistent;
  static_assert(key_ok,
                "wavesort: unsupported key type. A key is bool, an integer, float, double, half or bfloat16, or is "
                "trivially copyable and has a wavesort::key_traits whose encode returns an unsigned integer");
  static_assert(!key_ok || value_ok, "wavesort: values must be trivially copyable");
  static_assert(!key_ok || !value_ok || outputs_ok,
                "wavesort: a sort's output must be writable and have the value type of its input");
  return key_ok && value_ok && outputs_ok;
}

template <class Config, class Keys, class Values>
auto make_job(const Keys& keys, const Values& values, radix_order order, bool swapped) {
  using key = typename Keys::item;
  using piece = piece_of<typename Values::item>;
  auto key_buffers = keys.template buffers<bits_of<key>>(swapped);
  auto value_buffers = values.template buffers<piece>(swapped);
  using tuning =
      tuning_for<Config, larger(sizeof(key), key_bits<key> / 8), std::same_as<Values, keys_only> ? 0 : sizeof(piece)>;
  return sort_job<key_order<codec_for<key>>, decltype(key_buffers), decltype(value_buffers), tuning>{
      make_key_order<key>(order), key_buffers, value_buffers, swapped ? aliasing::spare : alias_of(keys, values),
      !keys.output.is_omitted()};
}

/// Sorts the keys with their positions, and then moves each value once. In place the values go by way of `spare`.
template <class Sort, class Value>
struct sort_then_permute {
  Sort sort;
  const Value* from;
  const u64* positions;
  Value* to;
  Value* spare;
  array_extent extent;

  void operator()(launcher& run) {
    sort(run);
    permute(run, from, positions, from == to ? spare : to, extent);
    if (from == to) permute(run, spare, nullptr, to, extent);
  }
};

template <class Config, class Keys, class Values, class Groups>
struct radix_operation {
  using key = typename Keys::item;
  static constexpr bool is_array = std::same_as<Groups, whole_array>;
  static constexpr bool is_regular = std::derived_from<Groups, regular_groups>;
  static constexpr bool is_multi_level = Config::algorithm == radix_algorithm::lsd_multi_level;
  static constexpr unsigned digit_bits = is_multi_level ? Config::digit_bits : radix_bits;

  Keys keys;
  Values values;
  Groups groups;
  radix_order order;
  u64 greatest_index = max_count;  ///< where the values are positions

  static constexpr bool accepts_types() {
    static_assert(Config::digit_bits >= 1 && Config::digit_bits <= radix_bits, "wavesort: digit_bits is 1 to 8");
    static_assert(is_array || Config::small_segment <= max_small_segment, "wavesort: small_segment is at most 256");
    static_assert(is_array || !is_multi_level,
                  "wavesort: lsd_multi_level sorts one array; large segments need look-back");
    return types_are_sortable<Keys, Values>();
  }

  [[nodiscard]] hipError_t check() const {
    hipError_t error = groups.check();
    if (error == hipSuccess) error = check_order(order, key_bits<key>);
    if (error != hipSuccess || excess(groups.longest(), 1) <= greatest_index) return error;
    return fail(hipErrorInvalidValue,
                "the index type is too narrow: it holds up to %" PRIu64 ", and positions reach %" PRIu64,
                greatest_index, groups.longest() - 1);
  }

  [[nodiscard]] bool is_empty() const { return groups.is_empty(); }

  [[nodiscard]] hipError_t check_memory(const memory_use& scratch) const {
    const auto own = groups.own_arrays();
    return check_arrays({keys.reads(groups.read()), keys.writes(groups.written()), values.reads(groups.read()),
                         values.writes(groups.written()), own[0], own[1], own[2], scratch});
  }

  /// Whether the result goes to the alternate array of a double buffer. The host must say so before the device has
  /// chosen its passes, and names the array that a pass for every digit would end in. Segments leave gaps, and so stay.
  [[nodiscard]] bool swaps() const {
    if (!is_array || !Keys::is_double_buffer || is_empty()) return false;
    const unsigned bits = lesser(order.end_bit, key_bits<key>) - order.begin_bit;
    // The fastest sort of the shortest arrays takes one pass, whatever the digits.
    const bool one_pass = Config::algorithm == radix_algorithm::automatic &&
                          groups.items() <= settings_of<Config>.short_limits.one_launch;
    return one_pass || ceil_div(bits, digit_bits) % 2 != 0;
  }

  /// The positions of a wide value's sort fit the bound on scratch only beside a spare copy of keys of 4 bytes or more.
  [[nodiscard]] auto plan(scratch_layout& layout) const {
    using value = typename Values::item;
    if constexpr (sizeof(value) >= wide_value_bytes && Values::has_pointers && is_array && !Keys::is_double_buffer &&
                  sizeof(key) >= 4) {
      scratch_layout for_iterators = layout;  // `scratch_bytes` serves them too
      static_cast<void>(plan_passes(for_iterators));
      const auto positions =
          pair_of(array_argument<const u64*>{}, output_argument("", layout.take<u64>(groups.items())));
      scratch_layout afterwards = layout;
      auto* const spare = afterwards.take<value>(groups.items());
      auto sort = radix_operation<Config, Keys, std::remove_const_t<decltype(positions)>, Groups>{keys, positions,
                                                                                                  groups, order}
                      .plan(layout);
      layout.overlay(afterwards);
      layout.overlay(for_iterators);
      return sort_then_permute<decltype(sort), value>{
          sort, values.input.items, positions.output.items, values.output.items, spare, groups.length};
    } else {
      return plan_passes(layout);
    }
  }

  [[nodiscard]] auto plan_passes(scratch_layout& layout) const {
    auto job = job_of();
    using job_type = decltype(job);
    const bool passes = is_array || may_take_passes<job_type>(groups);
    if constexpr (std::is_pointer_v<decltype(keys.output.items)>) {
      if (passes && keys.output.is_omitted()) {
        job.keys.output = reinterpret_cast<decltype(job.keys.output)>(layout.take<key>(groups.items()));
      }
    }
    bool needs_spare = passes && !Keys::is_double_buffer;
    if constexpr (std::same_as<Groups, axis_lines>) needs_spare = needs_spare || groups.inner > 1;
    if (needs_spare) take_spare(layout, job.keys, job.values, groups.items());
    const auto steps = steps_of<job_type>(layout);
    return job_plan<job_type, std::remove_const_t<decltype(steps)>>{job, steps};
  }

  [[nodiscard]] auto job_of() const {
    auto job = make_job<Config>(keys, values, order, swaps());
    if constexpr (is_regular && !is_array) {
      const u64 length = groups.longest();
      return row_job<decltype(job)>{job, length, groups.in_stride - length, groups.out_stride - length};
    } else {
      return job;
    }
  }

  template <class Job>
  [[nodiscard]] auto steps_of(scratch_layout& layout) const {
    if constexpr (!is_array) {
      return group_sort<Job, Groups>(layout, groups, settings_of<Config>);
    } else if constexpr (is_multi_level) {
      return multi_level_sort<Job, table_scan_tile<Config>>(layout, groups.length, digit_bits);
    } else {
      return array_sort<Job, Config::algorithm>(layout, groups.length, settings_of<Config>);
    }
  }
};

template <class Config, class Keys, class Values, class Groups>
radix_operation<Config, Keys, Values, Groups> radix_sort(const Keys& keys, const Values& values, const Groups& groups,
                                                         radix_order order) {
  return {keys, values, groups, order};
}

/// The values are positions, which the first kernel to touch a key makes.
template <class Config, class Keys, class Indices, class Groups>
auto radix_argsort(const Keys& keys, Indices indices, Groups groups, radix_order order) {
  using index = element_of<Indices>;
  static_assert(count_type<index>, "wavesort: argsort's indices are integers of 8 to 64 bits");
  constexpr u64 greatest = lesser(low_bits<u64>(bits_in<index> - (std::is_signed_v<index> ? 1 : 0)), max_count);
  // Only the device knows how long a segment is.
  if constexpr (!std::derived_from<Groups, regular_groups>) groups.length_limit = greatest + 1;
  auto sort = radix_sort<Config>(keys, pair_of(array_argument<const index*>{}, output_argument("indices", indices)),
                                 groups, order);
  sort.greatest_index = greatest;
  return sort;
}

}  // namespace wavesort::detail
