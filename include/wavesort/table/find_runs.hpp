// `find_runs`, as an operation for call/call.hpp. It finds the runs of equal keys in an array, as a run-length encoding
// does, and writes the offset of each run and optionally its first key.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/call/key_checks.hpp>
#include <wavesort/core/key_order.hpp>
#include <wavesort/groups/dispatch.hpp>
#include <wavesort/table/run_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A `Source` for table/run_kernel.hpp, in which a run begins wherever the key's code changes.
template <class Order, class Keys, class Unique, class Writer>
struct equal_keys {
  using key = element_of<Keys>;
  static constexpr bool writes_every_position = false;

  using item = bits_of<key>;

  Order order;
  mutable Keys keys;
  mutable Unique unique;
  bool wants_keys;
  Writer runs;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const {
    return copy_bits<item>(static_cast<key>(keys[static_cast<std::ptrdiff_t>(i)]));
  }

  WAVESORT_DEVICE auto label(const item& loaded) const { return order(loaded); }

  WAVESORT_DEVICE void write(u64 i, const item& loaded, bool /*begins*/, u64 count) const {
    runs.begin(count - 1, i);
    if (wants_keys) unique[static_cast<std::ptrdiff_t>(count - 1)] = copy_bits<key>(loaded);
  }

  WAVESORT_DEVICE void finish(u64 n, u64 count) const { runs.finish(n, count); }
};

/// The input keys, and the output for the first key of each run. The two may not overlap.
template <class Input, class Output>
struct run_keys : in_out<Input, Output> {
  [[nodiscard]] memory_uses uses(const whole_array& array) const {
    return {this->input.use(array.read()), this->output.use(array.written(), access::write)};
  }
};

template <class Config>
struct run_finding {
  radix_order order;

  template <class Groups, class Keys, class Runs>
  static constexpr bool accepts() {
    return blocks_may_wait<Config>() && types_are_sortable<Keys, keys_only>();
  }

  template <class Keys>
  [[nodiscard]] hipError_t check(const whole_array& array, const Keys& /*keys*/, const auto& runs) const {
    const hipError_t error = check_order(order, key_bits<typename Keys::item>);
    return error != hipSuccess ? error : runs.check(array.items());
  }

  /// Even an empty array has an offset and a count to write.
  static bool is_empty(const whole_array& /*array*/) { return false; }

  template <class Input, class Output>
  [[nodiscard]] auto plan(scratch_layout& layout, const whole_array& array, const in_out<Input, Output>& keys,
                          const auto& runs) const {
    const auto key_order = make_key_order<element_of<Input>>(order);
    using source = equal_keys<std::remove_const_t<decltype(key_order)>, Input, Output, decltype(runs.writing())>;
    const source found{key_order, keys.input.items, keys.output.items, !keys.output.is_omitted(), runs.writing()};
    return [found, numbering = run_numbering<typename source::item>(layout, array.length)](auto& gpu) {
      numbering.run(gpu, "find runs", found);
    };
  }
};

template <indexable Keys, optional_output Unique>
auto run_keys_of(Keys keys, [[maybe_unused]] Unique unique) {
  const auto firsts = [&] {
    if constexpr (indexable<Unique>) {
      return output_argument("unique_keys", unique);
    } else {
      return array_argument<element_of<Keys>*>{};
    }
  }();
  return run_keys<input_range<Keys>, std::remove_const_t<decltype(firsts.items)>>{
      {input_argument("keys", keys), firsts}};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
