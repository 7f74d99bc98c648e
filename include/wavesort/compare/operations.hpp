// `merge_sort` and `merge`, as operations for engine/call.hpp.
#pragma once

#include <wavesort/compare/merge_sort.hpp>
#include <wavesort/engine/call.hpp>
#include <wavesort/engine/groups.hpp>

namespace wavesort::detail {

/// Gives one compile error for the first thing that is wrong with the types.
template <class Key, class Value, bool RangesAgree>
constexpr bool types_are_mergeable() {
  constexpr bool items_ok = trivially_copyable<Key> && trivially_copyable<Value>;
  constexpr bool size_ok = sizeof(Key) <= 512;
  static_assert(items_ok, "wavesort: keys and values must be trivially copyable");
  static_assert(!items_ok || size_ok,
                "wavesort: a key has at most 512 bytes; use a smaller key with the rest as its value");
  static_assert(!items_ok || !size_ok || RangesAgree,
                "wavesort: an output must be writable, and a sort's input and output, like a merge's two inputs, must "
                "have one value type");
  return items_ok && size_ok && RangesAgree;
}

/// Integers are held as themselves, so that the block sort sees their comparator. Other keys are held as bits.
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

template <class Config, class Keys, class Values, class Less>
struct merge_sort_operation {
  using key = typename Keys::item;
  using value = typename Values::item;

  Keys keys;
  Values values;
  whole_array groups;
  Less less;

  static constexpr bool accepts_types() {
    return types_are_mergeable<key, value, Keys::is_consistent && Values::is_consistent>();
  }

  [[nodiscard]] hipError_t check() const { return groups.check(); }
  [[nodiscard]] bool is_empty() const { return groups.is_empty(); }
  [[nodiscard]] hipError_t check_memory(const memory_use& scratch) const {
    return check_arrays({keys.reads(groups.read()), keys.writes(groups.written()), values.reads(groups.read()),
                         values.writes(groups.written()), scratch});
  }

  [[nodiscard]] auto plan(scratch_layout& layout) const {
    auto key_buffers = keys.template buffers<held_key<key>>();
    auto value_buffers = values.template buffers<piece_of<value>>();
    take_spare(layout, key_buffers, value_buffers, groups.items());
    u64* const tallies = layout.take<u64>(is_trusted_order<key, Less> ? 0 : most_merge_passes);
    return [=, this](launcher& run) {
      launch_merge_sort<Config>(run, key_buffers, value_buffers, held_less<key>(less), groups.items(), tallies);
    };
  }
};

template <class Config, class Keys, class Values, class Less>
merge_sort_operation<Config, Keys, Values, Less> merge_sort_of(Keys keys, Values values, whole_array groups,
                                                               Less less) {
  return {keys, values, groups, less};
}

/// A merge's output that cannot be read back as `T`, and so takes each item whole.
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

/// The keys or the values of a merge, as the caller gave them.
template <class A, class B, class Output>
struct merge_arrays {
  using item = element_of<A>;
  static constexpr bool is_consistent = std::same_as<item, element_of<B>> && writable_with<Output, item>;
  static constexpr bool is_readable =
      std::same_as<item, element_of<Output>> && std::convertible_to<decltype(std::declval<Output&>()[0]), item>;
  using piece = std::conditional_t<is_readable, piece_of<item>, bits_of<item>>;

  array_argument<A> a;
  array_argument<B> b;
  array_argument<Output> output;

  [[nodiscard]] std::array<memory_use, 3> uses(u64 n_a, u64 n_b) const {
    return {a.use({n_a}), b.use({n_b}), output.use({n_a + n_b}, access::write)};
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
    const auto from = [&](auto input) { return make_buffers<Piece>(input.items, none, none); };
    return merge_buffers<decltype(from(a)), decltype(from(b)), decltype(to())>{from(a), from(b), to()};
  }
};

template <class A, class B, class Output>
auto merge_arrays_of(std::array<const char*, 3> names, A a, B b, Output output) {
  const auto first = input_argument(names[0], a);
  const auto second = input_argument(names[1], b);
  const auto merged = output_argument(names[2], output);
  return merge_arrays<decltype(first.items), decltype(second.items), decltype(merged.items)>{first, second, merged};
}

template <class Config, class Keys, class Values, class Less>
struct merge_operation {
  using key = typename Keys::item;
  static constexpr bool has_values = !std::same_as<Values, keys_only>;

  Keys keys;
  Values values;
  u64 n_a;
  u64 n_b;
  Less less;

  static constexpr bool accepts_types() {
    return types_are_mergeable<key, typename Values::item, Keys::is_consistent && Values::is_consistent>();
  }

  [[nodiscard]] hipError_t check() const {
    return check_counts({{"n_a", n_a}, {"n_b", n_b}, {"n_a + n_b", n_a + n_b}});
  }
  [[nodiscard]] bool is_empty() const { return n_a + n_b == 0; }
  [[nodiscard]] hipError_t check_memory(const memory_use& scratch) const {
    const std::array<memory_use, 3> k = keys.uses(n_a, n_b);
    std::array<memory_use, 3> v{};
    if constexpr (has_values) v = values.uses(n_a, n_b);
    return check_arrays({k[0], k[1], k[2], v[0], v[1], v[2], scratch});
  }

  [[nodiscard]] auto value_buffers() const {
    if constexpr (has_values) {
      return values.template buffers<typename Values::piece>();
    } else {
      return merge_buffers<no_buffers, no_buffers, no_buffers>{};
    }
  }

  [[nodiscard]] auto plan(scratch_layout& layout) const {
    return [this, tally = layout.take<u64>(merge_tally_words(n_a + n_b))](launcher& run) {
      launch_merge<Config>(run, keys.template buffers<held_key<key>>(), value_buffers(), held_less<key>(less), n_a, n_b,
                           tally);
    };
  }
};

template <class Config, class Keys, class Values, class Less>
merge_operation<Config, Keys, Values, Less> merge_of(Keys keys, Values values, u64 n_a, u64 n_b, Less less) {
  return {keys, values, n_a, n_b, less};
}

}  // namespace wavesort::detail
