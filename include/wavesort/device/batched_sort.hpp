// Stable MSB sort of many separate small buffers, each in place, in one launch and with no scratch.
//
// `keys`, `values` and `lengths` are arrays on the device, with an entry for each of `count` buffers. The buffers must
// not overlap. One whose length is negative, or which has items and a null pointer, is left untouched.
#pragma once

#include <wavesort/device/radix_call.hpp>
#include <wavesort/radix/batched_sort.hpp>

namespace wavesort {

struct batch_options {
  bool descending = false;
  unsigned begin_bit = 0;
  unsigned end_bit = all_bits;
  nan_order nans = nan_order::last;
  hipStream_t stream = nullptr;
  /// A counter on the device, or null. Each buffer that is left untouched adds one; the caller clears it.
  std::uint64_t* skipped = nullptr;
};

namespace detail {

template <class Key, class Value, class Config>
inline constexpr tile_shape batch_shape_for =
    batch_shape(Config::on_chip, larger(larger(sizeof(Key), key_bits<Key> / 8), sizeof(piece_of<Value>)));

/// `Values` is `keys_only`, or the form of one buffer's values.
template <class Config, class Key, class Values, class Lengths>
[[nodiscard]] hipError_t batch_call(Key* const* keys, void* const* values, Lengths lengths, i64 count,
                                    const batch_options& how) {
  using key_form = in_out<Key*, Key*>;
  if constexpr (!types_are_sortable<key_form, Values>()) {
    return hipErrorInvalidValue;
  } else {
    const radix_order order{how.descending, how.begin_bit, how.end_bit, how.nans};
    hipError_t error = check_count("the number of buffers", count);
    if (error == hipSuccess) error = check_order(order, key_bits<Key>);
    if (error != hipSuccess || count == 0) return error;
    const auto buffers = static_cast<u64>(count);
    error = check_memory({use_of("keys", keys, buffers, access::read),
                          use_of("values", values, std::same_as<Values, keys_only> ? 0 : buffers, access::read),
                          use_of("lengths", lengths, buffers, access::read),
                          use_of("skipped", how.skipped, how.skipped == nullptr ? 0 : 1, access::write)});
    if (error != hipSuccess) return error;

    constexpr tile_shape shape = batch_shape_for<Key, typename Values::item, Config>;
    auto job = make_job<Config>(key_form{}, Values{}, order, false);
    using kernel = batch_kernel<decltype(job), shape_setting<shape.threads, shape.items, shape.blocks>, Lengths>;
    launcher run(how.stream, false, std::type_identity<kernel>{});
    run.launch("sort buffers", buffers,
               kernel{job, reinterpret_cast<void* const*>(keys), values, lengths, buffers, how.skipped});
    return run.error();
  }
}

}  // namespace detail

/// The longest buffer that is sorted on chip, on every GPU: 4,096 for keys and values of up to 8 bytes, and at least
/// 2,048 for keys of up to 16. `Config::on_chip` sets another; a small one is faster on short buffers. One block merges
/// a longer buffer in device memory, in O(n log^2 n) steps.
template <radix_key Key, detail::optional_value Value = void, config Config = default_config>
inline constexpr unsigned batch_limit =
    detail::capacity_of(detail::batch_shape_for<Key, detail::value_or_none<Value>, Config>);

template <config Config = default_config, class Key, detail::offset_range Lengths, detail::count_type Count>
[[nodiscard]] hipError_t batched_sort_keys(Key* const* keys, Lengths lengths, Count count,
                                           const batch_options& how = {}) {
  return detail::batch_call<Config, Key, detail::keys_only>(keys, nullptr, detail::erase_offsets(lengths),
                                                            detail::saturated(count), how);
}

template <config Config = default_config, class Key, class Value, detail::offset_range Lengths,
          detail::count_type Count>
[[nodiscard]] hipError_t batched_sort_pairs(Key* const* keys, Value* const* values, Lengths lengths, Count count,
                                            const batch_options& how = {}) {
  return detail::batch_call<Config, Key, detail::in_out<Value*, Value*>>(
      keys, reinterpret_cast<void* const*>(values), detail::erase_offsets(lengths), detail::saturated(count), how);
}

}  // namespace wavesort
