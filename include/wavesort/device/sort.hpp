// Stable radix sorts in one call. A shape says what is sorted: an integer for one array, `device_count`, `rows` or
// `segments`. With no scratch in its options, a call takes some from the stream-ordered allocator.
#pragma once

#include <limits>
#include <wavesort/device/array_shape.hpp>
#include <wavesort/device/scratch_buffer.hpp>
#include <wavesort/device/segment_shapes.hpp>

namespace wavesort {

struct options {
  bool descending = false;
  unsigned begin_bit = 0;
  unsigned end_bit = all_bits;
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  /// Device memory of at least `scratch_bytes`, in any state and at any alignment.
  std::span<std::byte> scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
};

/// The first `*count` items, read on the device and clamped to [0, `capacity`]. The rest is not written.
struct device_count : detail::array_shape {
  template <detail::count_type Count, detail::count_type Size>
  device_count(const Count* count, Size capacity) : array_shape(capacity, detail::integer_array(count)) {}
};

/// `row_count` rows of `row_length` items each, one after another.
struct rows : detail::row_shape {
  template <detail::count_type Count, detail::count_type Size>
  rows(Count row_count, Size row_length) : row_shape{detail::saturated(row_count), detail::saturated(row_length)} {}
};

/// The segments [`begins[i]`, `ends[i]`) of an array of `n` items. Items in no segment are not written.
template <detail::offset_range Begins, detail::offset_range Ends>
struct segments {
  template <detail::count_type Size, detail::count_type Count>
  segments(Size n, Count count, Begins begins, Ends ends) : shape(detail::make_segment_shape(n, count, begins, ends)) {}

  decltype(detail::make_segment_shape(0, 0, std::declval<Begins>(), std::declval<Ends>())) shape;
};

namespace detail {

template <count_type Size>
array_shape engine_shape(Size n) {
  return array_shape(n);
}
inline array_shape engine_shape(const array_shape& shape) { return shape; }
inline row_shape engine_shape(const row_shape& shape) { return shape; }
template <class Begins, class Ends>
auto engine_shape(const segments<Begins, Ends>& list) {
  return list.shape;
}

template <class Shape>
concept sort_shape = requires(const Shape& shape) { detail::engine_shape(shape); };

inline radix_order order_of(const options& how) { return {how.descending, how.begin_bit, how.end_bit, how.nans}; }

/// Keys that the caller does not want back. Their output is in scratch.
template <class Input>
struct keys_in_only : in_out<Input, element_of<Input>*> {
  [[nodiscard]] static memory_use second(argument_names /*names*/, u64 /*n*/) { return {}; }
};

template <class Keys>
inline constexpr bool output_is_scratch = false;
template <class Input>
inline constexpr bool output_is_scratch<keys_in_only<Input>> = true;

template <class Values, class Shape>
[[nodiscard]] hipError_t check_index_type(const Values& /*values*/, const Shape& /*shape*/) {
  return hipSuccess;
}

template <class Output, class Shape>
[[nodiscard]] hipError_t check_index_type(const positions_out<Output>& /*indices*/, const Shape& shape) {
  using index = element_of<Output>;
  static_assert(count_type<index>, "wavesort: argsort's indices are integers of 8 to 64 bits");
  constexpr auto greatest = static_cast<u64>(std::numeric_limits<index>::max());
  u64 longest = shape.items();
  if constexpr (std::same_as<Shape, row_shape>) longest = shape.rows().length;
  if (excess(longest, 1) <= greatest) return hipSuccess;
  return fail(hipErrorInvalidValue,
              "the index type is too narrow: it holds up to %" PRIu64 ", and positions reach %" PRIu64, greatest,
              longest - 1);
}

/// The engine's share of a one-call function's scratch comes first, and any output of `keys_in_only` after it.
struct one_call_scratch {
  std::size_t engine = 0;
  std::size_t total = 0;
};

/// Refuses what is wrong whatever the pointers, and instantiates no kernel.
template <class Config, class Keys, class Values, class Shape>
[[nodiscard]] hipError_t measure(one_call_scratch& bytes, const Keys& keys, const Values& values, const Shape& shape,
                                 const options& how) {
  hipError_t error = hipErrorInvalidValue;
  if constexpr (types_are_sortable<Keys, Values>()) {
    using key = typename Keys::item;
    error = shape.check();
    if (error == hipSuccess) error = check_order(order_of(how), key_bits<key>);
    if (error == hipSuccess) error = check_index_type(values, shape);
    if (error != hipSuccess) return error;
    auto job = make_job<Config>(keys, values, order_of(how), false);
    scratch_layout engine(nullptr);
    lay_out<Config, Keys>(engine, job, shape);
    scratch_layout own(nullptr);
    own.take<key>(shape.items());
    bytes = {engine.bytes(), engine.bytes() + (output_is_scratch<Keys> ? own.bytes() : 0)};
  }
  return error;
}

template <class Config, class Keys, class Values, class Shape>
[[nodiscard]] hipError_t one_call(Keys keys, const Values& values, const Shape& shape, const options& how) {
  one_call_scratch bytes;
  hipError_t error = measure<Config>(bytes, keys, values, shape, how);
  const bool given = how.scratch.data() != nullptr || !how.scratch.empty();
  if (error == hipSuccess && given) error = check_scratch_size(how.scratch.size(), bytes.total);
  if (error != hipSuccess || shape.is_empty()) return error;
  error = check_arrays(keys, values, shape, use_of_scratch(how.scratch.data(), given ? bytes.total : 0));
  if (error != hipSuccess) return error;

  const auto sort = [&](void* scratch) {
    if constexpr (output_is_scratch<Keys>) {
      keys.output =
          scratch_layout(static_cast<std::byte*>(scratch) + bytes.engine).take<typename Keys::item>(shape.items());
    }
    return radix_call<Config>(scratch, bytes.engine, keys, values, shape, {order_of(how), how.stream, false});
  };
  if (given) return sort(how.scratch.data());
  if (bytes.total == scratch_layout(nullptr).bytes()) {
    std::byte never_touched[scratch_layout::alignment]{};  // the plan takes nothing, as for short rows
    return sort(never_touched);
  }

  void* scratch = nullptr;
  error = hipMallocAsync(&scratch, bytes.total, how.stream);
  if (error != hipSuccess) {
    return fail(error, "allocating %zu bytes of scratch failed: %s", bytes.total, hipGetErrorString(error));
  }
  error = sort(scratch);
  const hipError_t freed = hipFreeAsync(scratch, how.stream);
  if (error != hipSuccess || freed == hipSuccess) return error;
  return fail(freed, "freeing scratch failed: %s", hipGetErrorString(freed));
}

template <class Config, class Keys, class Values, class Shape>
std::size_t one_call_bytes(const Shape& shape, const options& how) {
  one_call_scratch bytes;
  return measure<Config>(bytes, Keys{}, Values{}, engine_shape(shape), how) == hipSuccess ? bytes.total : 0;
}

}  // namespace detail

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::sort_shape Shape>
[[nodiscard]] hipError_t sort_keys(KeysIn keys_in, KeysOut keys_out, const Shape& shape, const options& how = {}) {
  return detail::one_call<Config>(detail::in_out{keys_in, keys_out}, detail::keys_only{}, detail::engine_shape(shape),
                                  how);
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::sort_shape Shape>
[[nodiscard]] hipError_t sort_pairs(KeysIn keys_in, KeysOut keys_out, ValuesIn values_in, ValuesOut values_out,
                                    const Shape& shape, const options& how = {}) {
  return detail::one_call<Config>(detail::in_out{keys_in, keys_out}, detail::in_out{values_in, values_out},
                                  detail::engine_shape(shape), how);
}

/// Sorts the keys, and writes where each came from in its array, row or segment. The index type must hold the last
/// position of `n`, of the capacity, or of a row.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable Indices, detail::sort_shape Shape>
[[nodiscard]] hipError_t argsort(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape,
                                 const options& how = {}) {
  return detail::one_call<Config>(detail::in_out{keys_in, keys_out}, detail::positions_out{indices},
                                  detail::engine_shape(shape), how);
}

/// The same, for the indices alone.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable Indices, detail::sort_shape Shape>
[[nodiscard]] hipError_t argsort(KeysIn keys_in, Indices indices, const Shape& shape, const options& how = {}) {
  return detail::one_call<Config>(detail::keys_in_only<KeysIn>{{keys_in, nullptr}}, detail::positions_out{indices},
                                  detail::engine_shape(shape), how);
}

/// The scratch of `sort_keys`, of `sort_pairs`, or of `argsort` with `keys_out`, whose `Value` is its index type. It
/// needs no GPU and reads no pointer. It is zero only if the call would be refused, and `last_error_message` says why.
template <class Key, class Value = void, config Config = default_config, detail::sort_shape Shape>
[[nodiscard]] std::size_t scratch_bytes(const Shape& shape, const options& how = {}) {
  using values = std::conditional_t<std::is_void_v<Value>, detail::keys_only, detail::in_out<Value*, Value*>>;
  return detail::one_call_bytes<Config, detail::in_out<Key*, Key*>, values>(shape, how);
}

/// Likewise for `argsort`, with or without `keys_out`.
template <class Key, class Index, config Config = default_config, detail::sort_shape Shape>
[[nodiscard]] std::size_t argsort_scratch_bytes(const Shape& shape, const options& how = {}) {
  return detail::one_call_bytes<Config, detail::keys_in_only<Key*>, detail::positions_out<Index*>>(shape, how);
}

}  // namespace wavesort
