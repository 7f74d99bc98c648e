// `find_runs`, as an operation for call/call.hpp.
#pragma once

#include <wavesort/radix/operation.hpp>
#include <wavesort/table/run_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A `Source` of table/run_kernel.hpp.
template <class Order, class Keys, class Unique, class Writer>
struct equal_keys {
  using key = element_of<Keys>;
  static constexpr bool hears_all = false;

  using item = bits_of<key>;

  Order order;
  mutable Keys keys;
  mutable Unique unique;
  bool wants_keys;
  Writer runs;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const {
    return copy_bits<item>(static_cast<key>(keys[static_cast<std::ptrdiff_t>(i)]));
  }

  WAVESORT_DEVICE auto label(const item& own) const { return order(own); }

  WAVESORT_DEVICE void write(u64 i, const item& own, bool /*begins*/, u64 count) const {
    runs.begin(count - 1, i);
    if (wants_keys) unique[static_cast<std::ptrdiff_t>(count - 1)] = copy_bits<key>(own);
  }

  WAVESORT_DEVICE void finish(u64 n, u64 count) const { runs.finish(n, count); }
};

/// The keys, and the first of each run, which never share memory.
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

  /// No keys still have an offset and a count.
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
