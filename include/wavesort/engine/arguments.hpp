// The forms in which a radix sort can be given its keys or its values.
#pragma once

#include <wavesort/core/double_buffer.hpp>
#include <wavesort/engine/buffers.hpp>
#include <wavesort/engine/checks.hpp>

namespace wavesort::detail {

/// How an input lies to its output, as far as the host can tell.
enum class placement : u8 { apart, same, unknown };

/// Names the two arrays of an argument in an error message.
struct argument_names {
  const char* input;
  const char* output;
  const char* current;
  const char* alternate;
  unsigned in_place_group;
};

inline constexpr argument_names key_names{"keys_in", "keys_out", "keys.current()", "keys.alternate()", 1};
inline constexpr argument_names value_names{"values_in", "values_out", "values.current()", "values.alternate()", 2};

template <class Input, class Output>
struct in_out {
  using item = element_of<Input>;
  static constexpr bool has_spare = false;
  static constexpr bool is_consistent = std::same_as<item, element_of<Output>> && writable_with<Output, item>;

  Input input;
  Output output;

  template <class Piece>
  [[nodiscard]] auto buffers(bool /*swapped*/) const {
    return make_buffers<Piece>(input, output, nullptr);
  }
  [[nodiscard]] memory_use first(argument_names names, u64 n) const {
    return use_of(names.input, input, n, access::read, names.in_place_group);
  }
  [[nodiscard]] memory_use second(argument_names names, u64 n) const {
    return use_of(names.output, output, n, access::write, names.in_place_group);
  }
  /// Any iterator may lead to the output's memory. Allowing for that costs at most one copy.
  [[nodiscard]] placement where() const {
    if constexpr (std::is_pointer_v<Input> && std::is_pointer_v<Output>) {
      return input == output ? placement::same : placement::apart;
    } else {
      return placement::unknown;
    }
  }
  void swap() const {}
};

/// Values that are each key's position in its array, row or segment.
template <class Output>
struct positions_out {
  using item = element_of<Output>;
  static constexpr bool has_spare = false;
  static constexpr bool is_consistent = writable_with<Output, item>;

  Output output;

  template <class Piece>
  [[nodiscard]] auto buffers(bool /*swapped*/) const {
    return make_buffers<Piece>(static_cast<const item*>(nullptr), output, nullptr);
  }
  [[nodiscard]] static memory_use first(argument_names /*names*/, u64 /*n*/) { return {}; }
  [[nodiscard]] memory_use second(argument_names /*names*/, u64 n) const {
    return use_of("indices", output, n, access::write);
  }
  [[nodiscard]] static placement where() { return placement::apart; }
  void swap() const {}
};

template <double_buffered Buffer>
struct both_buffers {
  using item = std::remove_pointer_t<std::remove_cvref_t<decltype(std::declval<Buffer&>().current())>>;
  static constexpr bool has_spare = true;
  static constexpr bool is_consistent = !std::is_const_v<item>;

  Buffer& buffer;

  /// `swapped` puts the result in the alternate buffer.
  template <class Piece>
  [[nodiscard]] auto buffers(bool swapped) const {
    item* const current = buffer.current();
    item* const alternate = buffer.alternate();
    return make_buffers<Piece>(current, swapped ? alternate : current, swapped ? current : alternate);
  }
  [[nodiscard]] memory_use first(argument_names names, u64 n) const {
    return use_of(names.current, buffer.current(), n, access::write);
  }
  [[nodiscard]] memory_use second(argument_names names, u64 n) const {
    return use_of(names.alternate, buffer.alternate(), n, access::write);
  }
  [[nodiscard]] static placement where() { return placement::same; }
  void swap() const { buffer.swap(); }
};

struct keys_only {
  using item = no_value;
  static constexpr bool is_consistent = true;

  template <class Piece>
  [[nodiscard]] static no_buffers buffers(bool /*swapped*/) {
    return {};
  }
  [[nodiscard]] static memory_use first(argument_names /*names*/, u64 /*n*/) { return {}; }
  [[nodiscard]] static memory_use second(argument_names /*names*/, u64 /*n*/) { return {}; }
  void swap() const {}
};

// clang 15 has no deduction for aggregates.
template <class Input, class Output>
in_out(Input, Output) -> in_out<Input, Output>;
template <class Output>
positions_out(Output) -> positions_out<Output>;
template <class Buffer>
both_buffers(Buffer&) -> both_buffers<Buffer>;

}  // namespace wavesort::detail
