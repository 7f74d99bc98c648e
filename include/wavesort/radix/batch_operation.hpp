// The sort of many separate buffers, as an operation for engine/call.hpp.
#pragma once

#include <wavesort/radix/batch_kernel.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::detail {

template <class Key, class Value, class Config>
inline constexpr tile_shape batch_shape_for =
    batch_shape(Config::on_chip, larger(larger(sizeof(Key), key_bits<Key> / 8), sizeof(piece_of<Value>)));

/// `Value` is `no_value` for keys alone.
template <class Config, class Key, class Value, class Lengths>
struct batch_operation {
  using key_form = in_out<const Key*, Key*>;
  using value_form = std::conditional_t<std::same_as<Value, no_value>, keys_only, in_out<const Value*, Value*>>;

  array_argument<Key* const*> keys;
  array_argument<Value* const*> values;
  array_argument<Lengths> lengths;
  u64 count;
  radix_order order;
  array_argument<u64*> skipped;

  static constexpr bool accepts_types() { return types_are_sortable<key_form, value_form>(); }

  [[nodiscard]] hipError_t check() const {
    const hipError_t error = check_counts({{"the number of buffers", count}});
    return error != hipSuccess ? error : check_order(order, key_bits<Key>);
  }
  [[nodiscard]] bool is_empty() const { return count == 0; }
  [[nodiscard]] hipError_t check_memory(const memory_use& /*scratch*/) const {
    return check_arrays({keys.use({count}), values.use({count}), lengths.use({count}),
                         skipped.use({skipped.items == nullptr ? 0U : 1U}, access::write)});
  }

  [[nodiscard]] auto plan(scratch_layout& /*layout*/) const {
    return [this](launcher& run) {
      static constexpr tile_shape shape = batch_shape_for<Key, Value, Config>;
      auto job = make_job<Config>(key_form{{"keys", {}}, {"keys", {}}}, value_form{}, order, false);
      using kernel = batch_kernel<decltype(job), shape_setting<shape.threads, shape.items, shape.blocks>,
                                  decltype(erase_integers(lengths))>;
      run.launch("sort buffers", count,
                 kernel{job, reinterpret_cast<void* const*>(keys.items), reinterpret_cast<void* const*>(values.items),
                        erase_integers(lengths), count, skipped.items,
                        skipped.items == nullptr ? run.faults() : fault_reporter{}});
    };
  }
};

template <class Config, class Key, class Value, class Lengths>
batch_operation<Config, Key, Value, Lengths> batch_sort(array_argument<Key* const*> keys,
                                                        array_argument<Value* const*> values,
                                                        array_argument<Lengths> lengths, u64 count, radix_order order,
                                                        u64* skipped) {
  return {keys, values, lengths, count, order, {"skipped", skipped}};
}

}  // namespace wavesort::detail
