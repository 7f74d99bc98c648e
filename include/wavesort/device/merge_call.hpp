// The paths from `merge` and `merge_sort` to their plans.
#pragma once

#include <wavesort/compare/merge_sort.hpp>
#include <wavesort/engine/arguments.hpp>
#include <wavesort/engine/scratch.hpp>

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
[[nodiscard]] hipError_t merge_sort_call(void* scratch, std::size_t& bytes, const Keys& keys, const Values& values,
                                         i64 n, Less less, hipStream_t stream, bool debug) {
  using key = typename Keys::item;
  using value = typename Values::item;
  if constexpr (!types_are_mergeable<key, value, Keys::is_consistent && Values::is_consistent>()) {
    return hipErrorInvalidValue;
  } else {
    hipError_t error = check_count("n", n);
    if (error != hipSuccess) return error;
    const auto count = static_cast<u64>(n);
    auto key_buffers = keys.template buffers<held_key<key>>(false);
    auto value_buffers = values.template buffers<piece_of<value>>(false);
    scratch_layout layout(scratch);
    take_spare(layout, key_buffers, value_buffers, count);
    u64* const tallies = layout.take<u64>(is_trusted_order<key, Less> ? 0 : most_merge_passes);
    if (scratch == nullptr) {
      bytes = layout.bytes();
      return hipSuccess;
    }

    error = check_scratch_size(bytes, layout.bytes());
    if (error != hipSuccess || count == 0) return error;
    error = check_memory({keys.first(key_names, count), keys.second(key_names, count), values.first(value_names, count),
                          values.second(value_names, count), use_of_scratch(scratch, layout.bytes())});
    if (error != hipSuccess) return error;
    return run_merge_sort<Config>(key_buffers, value_buffers, held_less<key>(less), count, tallies, stream, debug);
  }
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
struct merge_ranges {
  using item = element_of<A>;
  static constexpr bool is_consistent = std::same_as<item, element_of<B>> && writable_with<Output, item>;
  static constexpr bool is_readable =
      std::same_as<item, element_of<Output>> && std::convertible_to<decltype(std::declval<Output&>()[0]), item>;
  using piece = std::conditional_t<is_readable, piece_of<item>, bits_of<item>>;

  A a;
  B b;
  Output output;

  template <class Piece>
  [[nodiscard]] auto buffers() const {
    item* const none = nullptr;
    const auto to = [&] {
      if constexpr (is_readable) {
        return make_buffers<Piece>(none, output, none);
      } else {
        return write_only<item, Output>{output};
      }
    };
    const auto from = [&](auto input) { return make_buffers<Piece>(input, none, none); };
    return merge_buffers<decltype(from(a)), decltype(from(b)), decltype(to())>{from(a), from(b), to()};
  }
};

template <class Config, class Keys, class Values, class Less>
[[nodiscard]] hipError_t merge_call(void* scratch, std::size_t& bytes, const Keys& keys, const Values& values, i64 n_a,
                                    i64 n_b, Less less, hipStream_t stream, bool debug) {
  using key = typename Keys::item;
  if constexpr (!types_are_mergeable<key, typename Values::item, Keys::is_consistent && Values::is_consistent>()) {
    return hipErrorInvalidValue;
  } else {
    hipError_t error = check_count("n_a", n_a);
    if (error == hipSuccess) error = check_count("n_b", n_b);
    if (error == hipSuccess) error = check_count("n_a + n_b", n_a + n_b);
    if (error != hipSuccess) return error;
    scratch_layout layout(scratch);
    u64* const tally = layout.take<u64>(merge_tally_words(static_cast<u64>(n_a + n_b)));
    const std::size_t needed = layout.bytes();
    if (scratch == nullptr) {
      bytes = needed;
      return hipSuccess;
    }

    const auto a = static_cast<u64>(n_a);
    const auto b = static_cast<u64>(n_b);
    error = check_scratch_size(bytes, needed);
    if (error != hipSuccess || a + b == 0) return error;
    const auto launch_with = [&](const auto& value_buffers, memory_use in_a, memory_use in_b, memory_use out) {
      const hipError_t refusal = check_memory(
          {use_of("keys_a", keys.a, a, access::read), use_of("keys_b", keys.b, b, access::read),
           use_of("keys_out", keys.output, a + b, access::write), in_a, in_b, out, use_of_scratch(scratch, needed)});
      if (refusal != hipSuccess) return refusal;
      return run_merge<Config>(keys.template buffers<held_key<key>>(), value_buffers, held_less<key>(less), a, b, tally,
                               stream, debug);
    };
    if constexpr (std::same_as<Values, keys_only>) {
      return launch_with(merge_buffers<no_buffers, no_buffers, no_buffers>{}, {}, {}, {});
    } else {
      return launch_with(values.template buffers<typename Values::piece>(),
                         use_of("values_a", values.a, a, access::read), use_of("values_b", values.b, b, access::read),
                         use_of("values_out", values.output, a + b, access::write));
    }
  }
}

}  // namespace wavesort::detail
