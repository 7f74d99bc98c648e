// The one path from every public radix function to a plan.
#pragma once

#include <wavesort/engine/arguments.hpp>
#include <wavesort/engine/launcher.hpp>
#include <wavesort/radix/workspace.hpp>

namespace wavesort::detail {

struct call_options {
  radix_order order;
  hipStream_t stream;
  bool debug_synchronous;
};

inline call_options two_call_options(bool descending, unsigned begin_bit, unsigned end_bit, hipStream_t stream,
                                     bool debug_synchronous) {
  return {{descending, begin_bit, end_bit, nan_order::by_bits}, stream, debug_synchronous};
}

[[nodiscard]] inline hipError_t check_order(radix_order order, unsigned width) {
  const unsigned end_bit = order.end_bit == all_bits ? width : order.end_bit;
  if (order.begin_bit > end_bit || end_bit > width) {
    return fail(hipErrorInvalidValue, "bit range [%u, %u) is not within the key's [0, %u)", order.begin_bit, end_bit,
                width);
  }
  if (order.nans > nan_order::by_bits) {
    return fail(hipErrorInvalidValue, "nans is %d, which is no nan_order", static_cast<int>(order.nans));
  }
  return hipSuccess;
}

template <class Keys, class Values>
aliasing aliasing_of(const Keys& keys, [[maybe_unused]] const Values& values, bool swapped) {
  if (swapped) return aliasing::spare;
  placement where = keys.where();
  if constexpr (!std::same_as<Values, keys_only>) {
    if (values.where() != where) where = placement::unknown;
  }
  return where == placement::apart ? aliasing::none : where == placement::same ? aliasing::output : aliasing::in_output;
}

template <class Config, class Keys, class Values>
auto make_job(const Keys& keys, const Values& values, radix_order order, bool swapped) {
  using key = typename Keys::item;
  using piece = piece_of<typename Values::item>;
  const auto key_buffers = keys.template buffers<bits_of<key>>(swapped);
  const auto value_buffers = values.template buffers<piece>(swapped);
  using tuning =
      tuning_for<Config, larger(sizeof(key), key_bits<key> / 8), std::same_as<Values, keys_only> ? 0 : sizeof(piece)>;
  return sort_job<key_order<codec_for<key>>, std::remove_const_t<decltype(key_buffers)>,
                  std::remove_const_t<decltype(value_buffers)>, tuning>{
      make_key_order<key>(order), key_buffers, value_buffers, aliasing_of(keys, values, swapped)};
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

/// Takes all of a call's scratch, and gives its plan.
template <class Config, class Keys, class Job, class Shape>
auto lay_out(scratch_layout& layout, Job& job, const Shape& shape) {
  auto plan = shape.template plan<Job, Config>(layout);
  if (!Keys::has_spare && shape.template needs_spare<Job>()) take_spare(layout, job.keys, job.values, shape.items());
  return plan;
}

template <class Keys, class Values, class Shape>
[[nodiscard]] hipError_t check_arrays(const Keys& keys, const Values& values, const Shape& shape, memory_use scratch) {
  const u64 n = shape.items();
  const std::array<memory_use, 2> reads = shape.reads();
  return check_memory({keys.first(key_names, n), keys.second(key_names, n), values.first(value_names, n),
                       values.second(value_names, n), reads[0], reads[1], scratch});
}

template <class Config>
constexpr unsigned digit_bits_of() {
  static_assert(Config::digit_bits >= 1 && Config::digit_bits <= radix_bits, "wavesort: digit_bits is 1 to 8");
  return Config::algorithm == radix_algorithm::lsd_multi_level ? Config::digit_bits : radix_bits;
}

/// A `Shape` says what is sorted. It has:
///   check()                         refuses a bad count
///   items(), is_empty()             the extent of the arrays, and whether there is nothing to sort
///   writes_everything               whether the result may go to the other half of a double buffer
///   reads()                         the two other arrays that it may read
///   needs_spare<Job>(), plan<Job, Config>(layout), and before(plan, launcher) for what must precede any write
template <class Config, class Keys, class Values, class Shape>
[[nodiscard]] hipError_t radix_call(void* scratch, std::size_t& bytes, [[maybe_unused]] const Keys& keys,
                                    [[maybe_unused]] const Values& values, const Shape& shape, call_options options) {
  if constexpr (!types_are_sortable<Keys, Values>()) {
    return hipErrorInvalidValue;
  } else {
    using key = typename Keys::item;
    [[maybe_unused]] constexpr unsigned digit_bits = digit_bits_of<Config>();
    hipError_t error = shape.check();
    if (error == hipSuccess) error = check_order(options.order, key_bits<key>);
    if (error != hipSuccess) return error;

    bool swapped = false;
    if constexpr (Keys::has_spare && Shape::writes_everything) {
      // The host must name the result's buffer now. It names the one that a pass for every digit would end in.
      const auto order = make_key_order<key>(options.order);
      const unsigned passes = ceil_div(order.end_bit - order.begin_bit, digit_bits);
      // The fastest sort of the shortest arrays takes one pass, whatever the digits.
      const bool one_pass = Config::algorithm == radix_algorithm::automatic &&
                            shape.items() <= settings_of<Config>().short_limits.one_launch;
      swapped = !shape.is_empty() && (passes % 2 != 0 || one_pass);
    }
    auto job = make_job<Config>(keys, values, options.order, swapped);
    using job_type = decltype(job);
    scratch_layout layout(scratch);
    auto plan = lay_out<Config, Keys>(layout, job, shape);
    if (scratch == nullptr) {
      bytes = layout.bytes();
      return hipSuccess;
    }

    error = check_scratch_size(bytes, layout.bytes());
    if (error != hipSuccess || shape.is_empty()) return error;
    error = check_arrays(keys, values, shape, use_of_scratch(scratch, layout.bytes()));
    if (error != hipSuccess) return error;

    launcher run(options.stream, options.debug_synchronous, std::type_identity<job_type>{});
    error = shape.before(plan, run);
    if (error != hipSuccess) return error;
    plan.run(run, job);
    if (run.ok() && swapped) {
      keys.swap();
      values.swap();
    }
    return run.error();
  }
}

}  // namespace wavesort::detail
