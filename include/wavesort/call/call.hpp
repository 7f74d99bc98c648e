// The one path from every public function to the device: check the arguments, lay out scratch, allocate, launch, free.
//
// A call consists of an operation, the groups that it works on (groups/groups.hpp), and its arrays
// (call/arguments.hpp). The operation holds all the other arguments, and has these members:
//
//   accepts<Groups, Arrays...>()      static; gives one compile error for the first wrong type
//   check(groups, arrays...)          validates the operation's own arguments
//   plan(layout, groups, arrays...)   takes scratch from `layout`, and returns a plan: a callable that is given a
//                                     `launcher&` and launches the kernels
//
// It may also satisfy `decides_emptiness` and `holds_arrays`.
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
  std::size_t* scratch_needed = nullptr;  ///< if set, the call only stores its scratch size here
  bool debug_synchronous = false;

  [[nodiscard]] bool has_scratch() const { return scratch.data() != nullptr || !scratch.empty(); }
};

/// The two-call convention of rocPRIM and CUB: a null `scratch` asks for the size, which is stored in `bytes`.
inline call_context two_calls(void* scratch, std::size_t& bytes, hipStream_t stream, bool debug_synchronous) {
  if (scratch == nullptr) return {stream, {}, &bytes};
  return {stream, {static_cast<std::byte*>(scratch), bytes}, nullptr, debug_synchronous};
}

/// The checks that do not depend on any pointer, and so also apply to a size query.
[[nodiscard]] hipError_t check_sizes(const auto& operation, const auto& groups, const auto&... arrays) {
  clear_error_message();
  const hipError_t error = groups.check();
  return error != hipSuccess ? error : operation.check(groups, arrays...);
}

/// An operation that may have something to write even if the groups have no items, such as the sums of empty groups.
template <class Operation, class Groups>
concept decides_emptiness = requires(const Operation& operation, const Groups& groups) { operation.is_empty(groups); };

/// An operation that holds device arrays of its own, such as a table's columns, and checks them against the others.
template <class Operation, class Groups>
concept holds_arrays = requires(const Operation& operation, const Groups& groups, std::span<const memory_uses> others) {
  operation.check_memory(groups, others);
};

template <class Operation, class Groups>
[[nodiscard]] bool has_nothing_to_do([[maybe_unused]] const Operation& operation, const Groups& groups) {
  if constexpr (decides_emptiness<Operation, Groups>) {
    return operation.is_empty(groups);
  } else {
    return groups.is_empty();
  }
}

/// The scratch size that `call` would report, or zero if the arguments are invalid. The plan is never run, so if it
/// takes its launcher as `auto&`, no kernel is instantiated.
template <class Operation, class Groups, class... Arrays>
[[nodiscard]] std::size_t scratch_of(const Operation& operation, const Groups& groups, const Arrays&... arrays) {
  scratch_layout layout(nullptr);
  if constexpr (Operation::template accepts<Groups, Arrays...>()) {
    if (detail::check_sizes(operation, groups, arrays...) != hipSuccess) return 0;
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
    hipError_t error = detail::check_sizes(operation, groups, arrays...);
    if (error != hipSuccess) return error;
    scratch_layout layout(how.scratch.data());
    auto plan = operation.plan(layout, groups, arrays...);
    if (how.scratch_needed != nullptr) {
      *how.scratch_needed = layout.bytes();
      return hipSuccess;
    }

    const bool given = how.has_scratch();
    const array_argument<std::byte*> given_scratch{"scratch", how.scratch.data(), how.scratch.size()};
    const memory_use scratch = given_scratch.use({given ? layout.bytes() : 0}, access::write);
    if (detail::has_nothing_to_do(operation, groups)) return check_array(scratch);
    const memory_uses uses[]{arrays.uses(groups)..., groups.own_arrays(), {scratch}};
    error = check_arrays(uses);
    if constexpr (holds_arrays<Operation, Groups>) {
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
    error = allocated.allocate(layout.bytes(), gpu.stream(), out_of_memory_advice<Operation, Groups>);
    if (error != hipSuccess) return error;
    scratch_layout allocated_layout(allocated.data());
    operation.plan(allocated_layout, groups, arrays...)(gpu);
    const hipError_t freed = allocated.release();
    return gpu.ok() ? check_runtime("freeing scratch", freed) : gpu.error();
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
