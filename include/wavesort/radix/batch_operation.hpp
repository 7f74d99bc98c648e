// The sort of many separate buffers, as an operation for call/call.hpp.
#pragma once

#include <wavesort/radix/batch_kernel.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Key, class Value, class Config>
inline constexpr tile_shape batch_shape_for =
    batch_shape(Config::on_chip, larger(larger(sizeof(Key), key_bits<Key> / 8), sizeof(piece_of<Value>)));

/// The caller's counter of buffers that cannot be sorted, or null.
struct skipped_counter {
  u64* count;

  [[nodiscard]] memory_uses uses(const whole_array& /*buffers*/) const {
    return {output_argument("skipped", count).use({count == nullptr ? 0U : 1U}, access::write)};
  }
};

/// The argument arrays have one element per buffer. In a sort without values, the value pointers point to `no_value`.
template <class Config>
struct batch_sort {
  /// The argument type that describes one of the buffers to which `Pointers` points.
  template <class Pointers, class T = std::remove_pointer_t<typename Pointers::item>>
  using one_of = std::conditional_t<std::same_as<T, no_value>, keys_only, in_out<const T*, T*>>;

  radix_order order;

  template <class Groups, class Keys, class Values, class Lengths, class Skipped>
  static constexpr bool accepts() {
    return types_are_sortable<one_of<Keys>, one_of<Values>>();
  }

  template <class Keys>
  [[nodiscard]] hipError_t check(const whole_array& /*buffers*/, const Keys& /*keys*/,
                                 const auto&... /*others*/) const {
    return check_order(order, key_bits<typename one_of<Keys>::item>);
  }

  template <class Key, class Value, class Lengths>
  [[nodiscard]] auto plan(scratch_layout& /*layout*/, const whole_array& buffers, array_argument<Key* const*> keys,
                          array_argument<Value* const*> values, const Lengths& lengths, skipped_counter skipped) const {
    auto job = make_job<Config>(keys_of<Key*, Key*>(nullptr, nullptr), one_of<decltype(values)>{},
                                make_key_order<Key>(order), false);
    constexpr tile_shape shape = batch_shape_for<Key, Value, Config>;
    using kernel = batch_kernel<decltype(job), shape_setting<shape.threads, shape.items, shape.blocks>,
                                decltype(erase_integers(lengths))>;
    return [=, count = buffers.items()](launcher& gpu) {
      gpu.launch("sort buffers", count,
                 kernel{job, reinterpret_cast<void* const*>(keys.items), reinterpret_cast<void* const*>(values.items),
                        erase_integers(lengths), count, skipped.count,
                        skipped.count == nullptr ? gpu.faults() : fault_reporter{}});
    };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
