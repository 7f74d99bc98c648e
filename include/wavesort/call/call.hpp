// The one path from every public function to the device. A call is an operation, the groups of groups/groups.hpp that
// it works on, and the arrays of call/arguments.hpp, whose `uses(groups)` are the memory that they touch. The
// operation holds the other arguments, and has:
//
//   accepts<Groups, Arrays...>()      static; gives one compile error for the first wrong type
//   check(groups, arrays...)          refuses what is wrong with its own arguments
//   is_empty(groups)                  only if groups without items may still have something to write
//   check_memory(groups, uses)        only if it reads arrays of its own, to hold them against the others' `uses`
//   plan(layout, groups, arrays...)   takes its scratch, and gives a plan. `plan(launcher&)` launches the kernels
#pragma once

#include <span>
#include <wavesort/call/arguments.hpp>
#include <wavesort/call/own_scratch.hpp>
#include <wavesort/call/scratch.hpp>
#include <wavesort/launch/launcher.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct call_context {
  hipStream_t stream = nullptr;
  // NOLINTNEXTLINE(readability-redundant-member-init): lets an initialiser omit it unwarned
  std::span<std::byte> scratch{};         ///< with none, the call allocates what it needs
  std::size_t* scratch_needed = nullptr;  ///< if this is set, the call only answers it
  bool debug_synchronous = false;

  [[nodiscard]] bool has_scratch() const { return scratch.data() != nullptr || !scratch.empty(); }
};

/// The convention of rocPRIM and CUB, in which a null `scratch` asks for `bytes`.
inline call_context two_calls(void* scratch, std::size_t& bytes, hipStream_t stream, bool debug_synchronous) {
  if (scratch == nullptr) return {stream, {}, &bytes};
  return {stream, {static_cast<std::byte*>(scratch), bytes}, nullptr, debug_synchronous};
}

/// Refuses what is wrong whatever the pointers are.
[[nodiscard]] hipError_t check_numbers(const auto& operation, const auto& groups, const auto&... arrays) {
  clear_error_message();
  const hipError_t error = groups.check();
  return error != hipSuccess ? error : operation.check(groups, arrays...);
}

[[nodiscard]] bool has_nothing_to_do([[maybe_unused]] const auto& operation, const auto& groups) {
  if constexpr (requires { operation.is_empty(groups); }) {
    return operation.is_empty(groups);
  } else {
    return groups.is_empty();
  }
}

/// What `call` would answer to `scratch_needed`, or zero for a refusal. It runs no plan, so one that takes its launcher
/// as `auto&` instantiates no kernel.
template <class Operation, class Groups, class... Arrays>
[[nodiscard]] std::size_t scratch_of(const Operation& operation, const Groups& groups, const Arrays&... arrays) {
  scratch_layout layout(nullptr);
  if constexpr (Operation::template accepts<Groups, Arrays...>()) {
    if (detail::check_numbers(operation, groups, arrays...) != hipSuccess) return 0;
    static_cast<void>(operation.plan(layout, groups, arrays...));
  }
  return layout.bytes();
}

template <class Operation, class Groups, class... Arrays>
[[nodiscard]] static hipError_t call(const call_context& how, const Operation& operation, const Groups& groups,
                                     const Arrays&... arrays) {
  if constexpr (!Operation::template accepts<Groups, Arrays...>()) {
    return hipErrorInvalidValue;
  } else {
    hipError_t error = detail::check_numbers(operation, groups, arrays...);
    if (error != hipSuccess) return error;
    scratch_layout layout(how.scratch.data());
    auto plan = operation.plan(layout, groups, arrays...);
    if (how.scratch_needed != nullptr) {
      *how.scratch_needed = layout.bytes();
      return hipSuccess;
    }

    const bool given = how.has_scratch();
    const array_argument<std::byte*> own{"scratch", how.scratch.data(), how.scratch.size()};
    const memory_use scratch = own.use({given ? layout.bytes() : 0}, access::write);
    if (detail::has_nothing_to_do(operation, groups)) return check_array(scratch);
    const memory_uses uses[]{arrays.uses(groups)..., groups.own_arrays(), {scratch}};
    error = check_arrays(uses);
    if constexpr (requires { operation.check_memory(groups, uses); }) {
      if (error == hipSuccess) error = operation.check_memory(groups, uses);
    }
    if (error != hipSuccess) return error;

    launcher gpu(how.stream, how.debug_synchronous);
    if (!gpu.ok()) return gpu.error();
    if (given || layout.is_empty()) {
      plan(gpu);
      return gpu.error();
    }

    own_scratch allocated(gpu.device(), gpu.pool());
    error = allocated.allocate(layout.bytes(), gpu.stream(), advice_when_full<Operation, Groups>);
    if (error != hipSuccess) return error;
    scratch_layout placed(allocated.data());
    operation.plan(placed, groups, arrays...)(gpu);
    const hipError_t freed = allocated.release();
    return gpu.ok() ? check_runtime("freeing scratch", freed) : gpu.error();
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
