// `call_options`: the stream and the scratch of a *one-call* function. Such a function allocates its own scratch if it
// is given none. A *two-call* function, as in CUB, is first called with null scratch to get the size.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/core/codec.hpp>
#include <wavesort/core/sort_interface.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// A `std::span<std::byte>` that can also be initialised from `{void*, bytes}`.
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
concept stream_argument = std::convertible_to<T, hipStream_t>;

/// The last argument of a function that takes `Options`: either those options, or a stream, which means default options
/// on that stream.
template <class T, class Options>
concept options_argument = std::convertible_to<T, Options> || stream_argument<T>;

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
  if constexpr (stream_argument<How>) {
    return {how};
  } else {
    return {how.stream, how.scratch, how.scratch_needed};
  }
}

template <class How>
concept sort_options = requires(How how) { how.descending; };
template <class How>
concept selection_options = requires(How how) { how.smallest; };

/// Whether `how` asks for any order but the plain ascending one. A function that orders keys but takes `call_options`
/// must refuse that, since ignoring it would give the caller a wrong result.
template <class How>
bool sets_an_order([[maybe_unused]] const How& how) {
  if constexpr (sort_options<How>) {
    return how.descending || how.begin_bit != 0 || how.end_bit != all_bits || how.nans != nan_order::last;
  } else if constexpr (selection_options<How>) {
    return !how.smallest || how.nans != nan_order::last;
  } else {
    return false;
  }
}

[[nodiscard]] inline hipError_t refuse_order(const char* advice) {
  return fail(hipErrorInvalidValue, "the options set a key order, which this function does not take. %s", advice);
}

/// Always false, but dependent, so that the `static_assert` in `WAVESORT_USAGE` fires only when it is instantiated.
template <class Config>
inline constexpr bool arguments_match = false;

/// A function object, as opposed to a count or the options, which other overloads take at the same position.
template <class Op>
concept operator_argument = order_argument<Op> && !stream_argument<Op> && !requires(Op how) { how.scratch_needed; };

}  // namespace detail

/// The options of the functions that take no radix order. A stream may be passed in their place.
struct call_options {
  hipStream_t stream = nullptr;
  /// Device memory for temporary storage, with any contents and alignment. If it is omitted, the call uses memory that
  /// the library allocates.
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  /// If this is not null, the call only stores here how many bytes of scratch it needs.
  std::size_t* scratch_needed = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE

/// Defines a fallback overload that is chosen only when no other matches, and gives one error that shows the right
/// usage.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a literal
#define WAVESORT_USAGE(name, usage)                                                            \
  template <class Config = default_config>                                                     \
  hipError_t name(...) { /* NOLINT(cert-dcl50-cpp): an ellipsis is the worst match */          \
    static_assert(detail::arguments_match<Config>, "wavesort: wrong arguments. Write " usage); \
    return hipErrorInvalidValue;                                                               \
  }
