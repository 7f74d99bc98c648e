// What every one-call function can be told: where to run, and about its scratch.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/core/sort_interface.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// A `std::span<std::byte>` that is also made from `{void*, bytes}`.
struct scratch_span : std::span<std::byte> {
  using span::span;
  scratch_span() = default;
  template <std::convertible_to<span> Memory>
  // NOLINTNEXTLINE(*-forwarding-reference-overload)
  constexpr scratch_span(Memory&& memory) : span(static_cast<span>(memory)) {}
  template <std::convertible_to<void*> Pointer, count_type Size>
  scratch_span(Pointer memory, Size bytes)
      : span(as_bytes(memory), static_cast<std::size_t>(larger(saturated(bytes), 0))) {}

 private:
  static std::byte* as_bytes(void* memory) { return static_cast<std::byte*>(memory); }
};

template <class T>
concept a_stream = std::convertible_to<T, hipStream_t>;

/// What a function with these `Options` takes in their place. A stream stands for options that set nothing else.
template <class T, class Options>
concept options_argument = std::convertible_to<T, Options> || a_stream<T>;

template <class Options, options_argument<Options> How>
Options options_from(const How& how) {
  if constexpr (std::convertible_to<How, Options>) {
    return how;
  } else {
    return {.stream = how};
  }
}

template <class How>
call_context context_of(const How& how) {
  if constexpr (a_stream<How>) {
    return {how};
  } else {
    return {how.stream, how.scratch, how.scratch_needed};
  }
}

template <class Config>
inline constexpr bool arguments_match = false;

/// A function object, as opposed to the count or the options that may stand in its place.
template <class Op>
concept operator_argument = order_argument<Op> && !a_stream<Op> && !requires(Op how) { how.scratch_needed; };

}  // namespace detail

/// The members are those of `options`.
struct call_options {
  hipStream_t stream = nullptr;
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::size_t* scratch_needed = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE

/// An overload that is chosen only when no other matches, and gives one error that says what to write.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a literal
#define WAVESORT_USAGE(name, usage)                                                            \
  template <class Config = default_config>                                                     \
  hipError_t name(...) { /* NOLINT(cert-dcl50-cpp): an ellipsis is the worst match */          \
    static_assert(detail::arguments_match<Config>, "wavesort: wrong arguments. Write " usage); \
    return hipErrorInvalidValue;                                                               \
  }
