// Describes the arrays that a caller passes: each one's name for error messages, its pointer or iterator, and its size
// if the host knows it.
#pragma once

#include <wavesort/call/checks.hpp>
#include <wavesort/launch/buffers.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Range>
concept span_like = requires(const Range& range) {
  range.subspan(0);
  range.size();
  requires std::is_pointer_v<decltype(range.data())>;
};

/// A range that owns its items, such as a vector. It is recognised by a destructor, or by items that are const when the
/// range is const.
template <class Range>
concept container = !span_like<Range> && requires(Range& range, const Range& constant) {
  range.size();
  requires !std::is_trivially_destructible_v<Range> || !std::same_as<decltype(range[0]), decltype(constant[0])>;
};

/// This does not depend on the container's type, so a call that passes several containers gets only one error.
template <bool IsContainer>
constexpr void refuse_container() {
  static_assert(!IsContainer,
                "wavesort: a container would be copied. Pass a pointer to its items in device memory, as data() or "
                "thrust::raw_pointer_cast(data()) gives, or a std::span, or an iterator");
}

/// One array argument. `Range` is a pointer or an iterator.
template <class Range>
struct array_argument {
  using item = element_of<Range>;

  const char* name = nullptr;  ///< null for an array that the caller has left out
  Range items;
  u64 capacity = ~u64{0};  ///< in bytes; unlimited unless the caller passed a span

  [[nodiscard]] bool is_omitted() const { return name == nullptr; }

  [[nodiscard]] memory_use use([[maybe_unused]] footprint touched, [[maybe_unused]] access mode = access::read,
                               [[maybe_unused]] const void* pair = nullptr) const {
    if constexpr (std::is_pointer_v<Range>) {
      const auto address = reinterpret_cast<std::uintptr_t>(items);
      if (!is_omitted()) return {name, address, touched.in_bytes(sizeof(item)), capacity, alignof(item), mode, pair};
    }
    return {};
  }
  [[nodiscard]] memory_uses uses(const auto& groups) const { return {use(groups.read())}; }
};

/// A span becomes a pointer here, so device code never calls its members.
template <indexable Range>
auto output_argument(const char* name, Range range) {
  refuse_container<container<Range>>();
  if constexpr (container<Range>) {
    return array_argument<element_of<Range>*>{name, nullptr};
  } else if constexpr (span_like<Range>) {
    return array_argument<decltype(range.data())>{name, range.data(), range.size() * sizeof(element_of<Range>)};
  } else {
    return array_argument<Range>{name, range};
  }
}

/// Adds const to a pointer, so that const and mutable inputs share kernels.
template <indexable Range>
auto input_argument(const char* name, Range range) {
  const auto array = output_argument(name, range);
  if constexpr (std::is_pointer_v<decltype(array.items)>) {
    return array_argument<const element_of<Range>*>{name, array.items, array.capacity};
  } else {
    return array;
  }
}

template <indexable Range>
using input_range = decltype(input_argument("", std::declval<Range>()).items);

/// Converts offsets or lengths to the form that kernels take. A pointer's integer type becomes a run-time value, so all
/// such types share kernels.
template <offset_range Range>
auto erase_integers(const array_argument<Range>& array) {
  if constexpr (std::is_pointer_v<Range>) {
    return integer_array(array.items);
  } else {
    return array.items;
  }
}

/// An input and its output: the keys or the values of a sort, or the items of a scan. If the values' input is omitted,
/// each value is its key's position in its group. In a double buffer, `input` is `current()` and `output` is
/// `alternate()`.
template <class Input, class Output, bool DoubleBuffer = false>
struct in_out {
  using item = element_of<Input>;
  static constexpr bool is_double_buffer = DoubleBuffer;
  static constexpr bool has_pointers = std::is_pointer_v<Input> && std::is_pointer_v<Output>;
  static constexpr bool is_consistent = std::same_as<item, element_of<Output>> && writable_with<Output, item>;

  array_argument<Input> input;
  array_argument<Output> output;

  /// With `swapped`, a double buffer's result goes to its alternate array, and otherwise to its current one.
  template <class Piece>
  [[nodiscard]] auto buffers([[maybe_unused]] bool swapped = false) const {
    auto arrays = make_buffers<Piece>(input.items, output.items, nullptr);
    if constexpr (is_double_buffer) {
      arrays.spare = const_cast<Piece*>(arrays.input);
      if (!swapped) std::swap(arrays.output, arrays.spare);
    }
    return arrays;
  }

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {is_double_buffer ? input.use(groups.read(), access::write) : input.use(groups.read(), access::read, this),
            output.use(groups.written(), access::write, this)};
  }

  /// The host cannot tell where an iterator points, so it assumes that the input overlaps the output. That costs at
  /// most one copy.
  [[nodiscard]] aliasing alias() const {
    if constexpr (has_pointers) {
      return is_double_buffer || input.items == output.items ? aliasing::output : aliasing::none;
    } else {
      return input.is_omitted() ? aliasing::none : aliasing::in_output;
    }
  }
};

/// The values of a call that has none.
struct keys_only {
  using item = no_value;
  static constexpr bool has_pointers = false;
  static constexpr bool is_consistent = true;

  template <class Piece>
  [[nodiscard]] static no_buffers buffers(bool /*swapped*/ = false) {
    return {};
  }
  [[nodiscard]] static memory_uses uses(const auto& /*groups*/) { return {}; }
};

template <bool DoubleBuffer = false, class Input, class Output>
in_out<Input, Output, DoubleBuffer> pair_of(array_argument<Input> input, array_argument<Output> output) {
  return {input, output};
}

template <indexable Input, indexable Output>
auto keys_of(Input input, Output output) {
  return pair_of(input_argument("keys_in", input), output_argument("keys_out", output));
}

/// Keys that the caller does not want back.
template <indexable Input>
auto keys_of(Input input) {
  return pair_of(input_argument("keys_in", input), array_argument<element_of<Input>*>{});
}

template <indexable Input, indexable Output>
auto values_of(Input input, Output output) {
  return pair_of(input_argument("values_in", input), output_argument("values_out", output));
}

/// The values of an argsort. They have no input: the first kernel that reads a key generates its position.
template <indexable Indices>
auto positions_in(Indices indices) {
  return pair_of(array_argument<const element_of<Indices>*>{}, output_argument("indices", indices));
}

template <class Keys, class Values>
aliasing alias_of(const Keys& keys, [[maybe_unused]] const Values& values) {
  if constexpr (!std::same_as<Values, keys_only>) {
    if (values.alias() != keys.alias()) return aliasing::in_output;
  }
  return keys.alias();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
