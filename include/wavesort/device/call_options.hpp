// What every one-call function can be told: where to run, and about its scratch.
#pragma once

#include <wavesort/core/sort_interface.hpp>
#include <wavesort/engine/call.hpp>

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

call_context context_of(const auto& how) { return {how.stream, how.scratch, how.scratch_needed}; }

/// A function object, as opposed to the count or the options that may stand in its place.
template <class Op>
concept operator_argument = order_argument<Op> && !requires(Op how) { how.scratch_needed; };

}  // namespace detail

/// The members are those of `options`.
struct call_options {
  hipStream_t stream = nullptr;
  detail::scratch_span scratch{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::size_t* scratch_needed = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
