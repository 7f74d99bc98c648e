// Makes a `sorter` of the public radix functions for one Config and one pair of types.
#pragma once

#include <algorithm>
#include <wavesort/device/radix_sort.hpp>
#include <wavesort/device/sort.hpp>

#include "support/instances/radix_table.hpp"

namespace wavesort::test {

/// A few thousand items reach every level of recursion, and the carry from one look-back chain to the next.
struct tiny_config : default_config {
  static constexpr tile_shape tile{64, 5};
  static constexpr tile_shape on_chip{128, 3};
  static constexpr unsigned small_segment = 64;
};

/// Its small segments take several launches, as they otherwise do only past 2^32 items.
struct short_reach_config : tiny_config {
  static constexpr unsigned small_segment = 100;
};

// A function, since nvcc 12.4 crashes on designated initialisers in a variable template.
constexpr detail::plan_settings tiny_settings(unsigned small_segment, bool has_short_reach) {
  return {
      .small_segment = small_segment,
      .chain_bits = 11,
      .reach = has_short_reach ? 3001 : ~0U,
      .short_limits = {.one_launch = 256, .one_merge = 500, .two_merges = 700, .first_run = 64, .multiprocessors = 1}};
}

}  // namespace wavesort::test

template <std::derived_from<wavesort::test::tiny_config> Config>
inline constexpr wavesort::detail::plan_settings wavesort::detail::settings_of<Config> =
    wavesort::test::tiny_settings(Config::small_segment, std::derived_from<Config, wavesort::test::short_reach_config>);

namespace wavesort::test {

template <class Config>
struct forced_lsd : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_onesweep;
};

template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) payload {
  u8 bytes[Bytes];
};

/// How the arrays of a `sort_call` are passed. Other ways derive from this and declare members again.
struct by_pointer {
  static constexpr bool takes_pointers = true;
  static constexpr bool takes_any_offsets = false;
  static constexpr bool takes_one_calls = false;

  template <class T>
  using keys_in = const T*;
  template <class T>
  using keys_out = T*;
  template <class T>
  using values_in = const T*;
  template <class T>
  using values_out = T*;
  template <class T>
  using offsets = const T*;
  template <class T>
  using buffer = double_buffer<T>;
};

/// Also takes every `call_form`. That costs one more kernel, for short rows, in the segmented family.
struct with_one_calls : by_pointer {
  static constexpr bool takes_one_calls = true;
};

template <sort_family Family, class Config, class Key, class Value, class Access>
class erased_sort {
  static constexpr bool has_values = !std::is_void_v<Value>;
  using chosen = std::conditional_t<Family == sort_family::lsd, forced_lsd<Config>, Config>;

 public:
  static hipError_t run(sort_call& call) {
    if (call.form != call_form::two_call) return in_one_call(call);
    if constexpr (Access::takes_pointers) {
      if (call.double_buffered) return with_double_buffers(call);
    }
    const typename Access::template keys_in<Key> keys_in{static_cast<Key*>(call.keys.first)};
    const typename Access::template keys_out<Key> keys_out{static_cast<Key*>(call.keys.second)};
    if constexpr (has_values) {
      const typename Access::template values_in<Value> values_in{static_cast<Value*>(call.values.first)};
      const typename Access::template values_out<Value> values_out{static_cast<Value*>(call.values.second)};
      return with_shape(call, keys_in, keys_out, values_in, values_out);
    } else {
      return with_shape(call, keys_in, keys_out);
    }
  }

 private:
  static hipError_t in_one_call(sort_call& call) {
    if constexpr (!Access::takes_one_calls) {
      return hipErrorInvalidValue;
    } else if constexpr (Family == sort_family::segmented) {
      return in_one_call<Config>(call, rows{call.segments, call.n / call.segments});
    } else {
      using forced = std::conditional_t<Family == sort_family::msb, detail::as_msb<Config>, chosen>;
      return in_one_call<forced>(call, device_count{static_cast<const i64*>(call.ends), call.n});
    }
  }

  template <class Forced, class Shape>
  static hipError_t in_one_call(sort_call& call, const Shape& shape) {
    options how{call.order.descending, call.order.begin_bit, call.order.end_bit, call.order.nans, call.stream};
    if (call.scratch == nullptr) {
      call.scratch_bytes = scratch_bytes<Key, Value, Forced>(shape, how);
      return call.scratch_bytes == 0 ? hipErrorInvalidValue : hipSuccess;
    }
    const auto* const keys_in = static_cast<const Key*>(call.keys.first);
    auto* const keys_out = static_cast<Key*>(call.keys.second);
    [[maybe_unused]] auto* const values_out = static_cast<Value*>(call.values.second);
    if constexpr (std::is_same_v<Value, u32> && Family != sort_family::segmented) {
      if (call.form == call_form::argsort) return argsort<Forced>(keys_in, keys_out, values_out, call.n, how);
    }
    how.scratch = {static_cast<std::byte*>(call.scratch), call.scratch_bytes};
    if constexpr (has_values) {
      return sort_pairs<Forced>(keys_in, keys_out, static_cast<const Value*>(call.values.first), values_out, shape,
                                how);
    } else {
      return sort_keys<Forced>(keys_in, keys_out, shape, how);
    }
  }

  template <class T>
  static auto buffer_of(array_pair arrays) {
    return typename Access::template buffer<T>(static_cast<T*>(arrays.first), static_cast<T*>(arrays.second));
  }

  static hipError_t with_double_buffers(sort_call& call) {
    auto keys = buffer_of<Key>(call.keys);
    hipError_t error = hipSuccess;
    if constexpr (has_values) {
      auto values = buffer_of<Value>(call.values);
      error = with_shape(call, keys, values);
      call.values = {values.current(), values.alternate()};
    } else {
      error = with_shape(call, keys);
    }
    call.keys = {keys.current(), keys.alternate()};
    return error;
  }

  template <class... Data>
  static hipError_t with_shape(sort_call& call, Data&... data) {
    if constexpr (Family != sort_family::segmented) {
      return dispatch(call, data..., call.n);
    } else if constexpr (!Access::takes_any_offsets) {
      return with_offsets<i64>(call, data...);
    } else {
      switch (call.offsets.bytes) {
        case 1:
          return with_either_sign<u8>(call, data...);
        case 2:
          return with_either_sign<u16>(call, data...);
        case 4:
          return with_either_sign<u32>(call, data...);
        default:
          return with_either_sign<u64>(call, data...);
      }
    }
  }

  template <class Unsigned, class... Data>
  static hipError_t with_either_sign(sort_call& call, Data&... data) {
    return call.offsets.is_signed ? with_offsets<std::make_signed_t<Unsigned>>(call, data...)
                                  : with_offsets<Unsigned>(call, data...);
  }

  template <class Offset, class... Data>
  static hipError_t with_offsets(sort_call& call, Data&... data) {
    const typename Access::template offsets<Offset> begins{static_cast<const Offset*>(call.begins)};
    const typename Access::template offsets<Offset> ends{static_cast<const Offset*>(call.ends)};
    return dispatch(call, data..., call.n, call.segments, begins, ends);
  }

  template <class... Middle>
  static hipError_t dispatch(sort_call& call, Middle&... middle) {
    return by_name(call.order.descending, call.scratch, call.scratch_bytes, middle..., call.order.begin_bit,
                   call.order.end_bit, call.stream, call.debug_synchronous);
  }

  template <class... All>
  static hipError_t by_name(bool descending, All&... all) {
    if constexpr (Family == sort_family::segmented && has_values) {
      return descending ? segmented_radix_sort_pairs_desc<chosen>(all...) : segmented_radix_sort_pairs<chosen>(all...);
    } else if constexpr (Family == sort_family::segmented) {
      return descending ? segmented_radix_sort_keys_desc<chosen>(all...) : segmented_radix_sort_keys<chosen>(all...);
    } else if constexpr (Family == sort_family::msb && has_values) {
      return descending ? msb_radix_sort_pairs_desc<chosen>(all...) : msb_radix_sort_pairs<chosen>(all...);
    } else if constexpr (Family == sort_family::msb) {
      return descending ? msb_radix_sort_keys_desc<chosen>(all...) : msb_radix_sort_keys<chosen>(all...);
    } else if constexpr (has_values) {
      return descending ? radix_sort_pairs_desc<chosen>(all...) : radix_sort_pairs<chosen>(all...);
    } else {
      return descending ? radix_sort_keys_desc<chosen>(all...) : radix_sort_keys<chosen>(all...);
    }
  }
};

/// Read from the tuning tables, so that the tests follow the thresholds when those move.
template <class Config, class Key, class Value>
std::vector<std::size_t> block_capacities() {
  constexpr unsigned piece = std::is_void_v<Value> ? 0 : sizeof(detail::piece_of<detail::value_or_none<Value>>);
  std::vector<std::size_t> capacities;
  for (const detail::gpu_family family : detail::platform_families) {
    const detail::sort_policy policy = detail::tuning_for<Config, sizeof(Key), piece>::on(family);
    capacities.push_back(detail::capacity_of(policy.pipelined.threads != 0 ? policy.pipelined : policy.pass));
    for (const tile_shape shape : policy.bucket) capacities.push_back(detail::capacity_of(shape));
  }
  std::sort(capacities.begin(), capacities.end());
  capacities.erase(std::unique(capacities.begin(), capacities.end()), capacities.end());
  return capacities;
}

template <class Config, class Key, class Value = void, class Access = by_pointer>
struct radix_instance {
  template <sort_family... Families>
  static void add(sorter_list& list, const char* name) {
    constexpr std::array prefixes{"auto_", "lsd_", "msb_", "segmented_"};
    using value = detail::value_or_none<Value>;
    (list.push_back({std::string(prefixes[static_cast<std::size_t>(Families)]) + name, Families, key_type_of<Key>(),
                     std::is_void_v<Value> ? 0 : sizeof(value), alignof(value), Config::tile.threads == 0,
                     Access::takes_pointers, Access::takes_any_offsets, Config::small_segment,
                     block_capacities<Config, Key, Value>(), erased_sort<Families, Config, Key, Value, Access>::run}),
     ...);
  }

  static void add_all(sorter_list& list, const char* name) {
    add<sort_family::automatic, sort_family::lsd, sort_family::msb, sort_family::segmented>(list, name);
  }
};

}  // namespace wavesort::test
