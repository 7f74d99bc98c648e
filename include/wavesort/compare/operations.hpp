// The sorts and the merge by a comparator, as operations for call/call.hpp.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/compare/group_merge_sort.hpp>
#include <wavesort/compare/merge_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The type in which kernels hold a key. Integers keep their type, so that the block sort can recognize a standard
/// comparator. Other keys are held as bits.
template <class Key>
using held_key = std::conditional_t<std::integral<Key>, Key, bits_of<Key>>;

template <class Key, class Less>
auto held_less(Less less) {
  if constexpr (std::integral<Key>) {
    return less;
  } else {
    return bits_less<Key, Less>{less};
  }
}

/// A merge's output that cannot be read back as `T`. Each item is therefore written whole, and not in pieces.
template <class T, class Output>
struct write_only {
  mutable Output output;
  u64 first = 0;

  [[nodiscard]] WAVESORT_DEVICE write_only at(side /*which*/, u64 offset) const { return {output, offset}; }
  template <class Bits>
  WAVESORT_DEVICE void set(unsigned i, const Bits& bits, unsigned /*part*/ = 0) const {
    output[static_cast<std::ptrdiff_t>(first + i)] = copy_bits<T>(bits);
  }
};

/// The lengths of a merge's inputs. call/call.hpp takes this in place of the groups.
struct two_inputs {
  u64 a;
  u64 b;

  two_inputs(any_count n_a, any_count n_b) : a(n_a.value), b(n_b.value) {}

  [[nodiscard]] hipError_t check() const { return check_counts({{"n_a", a}, {"n_b", b}, {"n_a + n_b", a + b}}); }
  [[nodiscard]] static hipError_t check_indices() { return hipSuccess; }
  [[nodiscard]] bool is_empty() const { return a + b == 0; }
  [[nodiscard]] static memory_uses own_arrays() { return {}; }
};

/// The type that a merge compares and writes: the common type of the two inputs, or the first input's if there is none.
template <class A, class B>
struct merged_item : std::type_identity<A> {};
template <class A, class B>
  requires requires { typename std::common_type_t<A, B>; }
struct merged_item<A, B> : std::common_type<A, B> {};

template <class T, class Input>
struct read_as {
  using value_type = T;
  mutable Input input;

  WAVESORT_DEVICE T operator[](std::ptrdiff_t i) const {
    return static_cast<T>(static_cast<element_of<Input>>(input[i]));
  }
};

/// The keys or the values of a merge, as the caller gave them.
template <class A, class B, class Output>
struct merge_arrays {
  using item = typename merged_item<element_of<A>, element_of<B>>::type;
  static constexpr bool is_consistent = std::is_constructible_v<item, element_of<B>> && writable_with<Output, item>;
  static constexpr bool is_readable =
      std::same_as<item, element_of<Output>> && std::convertible_to<reference_of<Output>, item>;
  using piece = std::conditional_t<is_readable, piece_of<item>, bits_of<item>>;

  array_argument<A> a;
  array_argument<B> b;
  array_argument<Output> output;

  [[nodiscard]] memory_uses uses(const two_inputs& n) const {
    return {a.use({n.a}), b.use({n.b}), output.use({n.a + n.b}, access::write)};
  }

  template <class Piece>
  [[nodiscard]] auto buffers() const {
    item* const none = nullptr;
    const auto to = [&] {
      if constexpr (is_readable) {
        return make_buffers<Piece>(none, output.items, none);
      } else {
        return write_only<item, Output>{output.items};
      }
    };
    const auto from = [&]<class Input>(const array_argument<Input>& input) {
      using converted = std::conditional_t<std::same_as<element_of<Input>, item>, Input, read_as<item, Input>>;
      return make_buffers<Piece>(converted{input.items}, none, none);
    };
    return merge_buffers<decltype(from(a)), decltype(from(b)), decltype(to())>{from(a), from(b), to()};
  }
};

template <class A, class B, class Output>
auto merge_arrays_of(std::array<const char*, 3> names, A a, B b, Output output) {
  const auto merged = output_argument(names[2], output);
  return merge_arrays<input_range<A>, input_range<B>, decltype(merged.items)>{input_argument(names[0], a),
                                                                              input_argument(names[1], b), merged};
}

/// The operation. Given groups it sorts them, and given `two_inputs` it merges them.
template <class Config, class Less>
struct by_comparator {
  Less less;

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    constexpr bool items_ok = plain_data<typename Keys::item> && plain_data<typename Values::item>;
    constexpr bool size_ok = sizeof(typename Keys::item) <= 512;
    constexpr bool ranges_ok = Keys::is_consistent && Values::is_consistent;
    static_assert(items_ok,
                  "wavesort: keys and values are moved as bits, so they may have no destructor or virtual function");
    static_assert(!items_ok || size_ok,
                  "wavesort: a key has at most 512 bytes; use a smaller key with the rest as its value");
    static_assert(!items_ok || !size_ok || ranges_ok,
                  "wavesort: an output must be writable, a sort's input and output must have one value type, and a "
                  "merge's second input must convert to its first");
    if constexpr (!std::same_as<Groups, whole_array> && !std::same_as<Groups, two_inputs>) {
      if (!blocks_may_wait<Config>()) return false;
    }
    return items_ok && size_ok && ranges_ok;
  }

  [[nodiscard]] static hipError_t check(const auto& groups, const auto&... /*arrays*/) {
    const hipError_t error = check_output(groups);
    return error != hipSuccess ? error : groups.check_indices();
  }

  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const whole_array& array, const Keys& keys,
                          const Values& values) const {
    using key = typename Keys::item;
    auto key_buffers = keys.template buffers<held_key<key>>();
    auto value_buffers = values.template buffers<piece_of<typename Values::item>>();
    take_spare(layout, key_buffers, value_buffers, array.items());
    if (keys.output.is_omitted()) take_output(layout, key_buffers, array.items());
    u64* const tallies = layout.take<u64>(is_trusted_order<key, Less> ? 0 : max_merge_passes);
    return [=, *this](launcher& gpu) {
      launch_merge_sort<Config>(gpu, key_buffers, value_buffers, held_less<key>(less), array.items(), tallies);
    };
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Keys& keys, const Values& values) const {
    using key = typename Keys::item;
    const auto key_buffers = keys.template buffers<held_key<key>>();
    const auto value_buffers = values.template buffers<piece_of<typename Values::item>>();
    using job = compare_job<std::remove_const_t<decltype(key_buffers)>, std::remove_const_t<decltype(value_buffers)>,
                            decltype(held_less<key>(less))>;
    const group_merge_sort<job, Groups, tile_setting<Config>> sort(
        layout, groups,
        {key_buffers, value_buffers, held_less<key>(less), row_strides(groups), !keys.output.is_omitted()},
        settings_of<Config>);
    return [sort](auto& gpu) { sort.run(gpu); };
  }

  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const two_inputs& n, const Keys& keys, const Values& values) const {
    using key = typename Keys::item;
    u64* const tally = layout.take<u64>(merge_tally_words(n.a + n.b));
    return [=, this](launcher& gpu) {
      launch_merge<Config>(gpu, keys.template buffers<held_key<key>>(), merged_values(values), held_less<key>(less),
                           n.a, n.b, tally);
    };
  }

  static merge_buffers<no_buffers, no_buffers, no_buffers> merged_values(keys_only /*values*/) { return {}; }
  template <class Values>
  static auto merged_values(const Values& values) {
    return values.template buffers<typename Values::piece>();
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
