// The one path from every public function to the device. An operation holds a call's arguments, and has:
//
//   accepts_types()            static; gives one compile error for the first thing that is wrong with them
//   check()                    refuses what is wrong whatever the pointers are
//   is_empty()                 whether there is nothing to do
//   check_memory(scratch)      names all the arrays that it touches to `check_arrays`
//   plan(scratch_layout&)      takes its scratch, and gives a plan. `plan(launcher&)` launches the kernels
#pragma once

#include <span>
#include <wavesort/engine/checks.hpp>
#include <wavesort/engine/launcher.hpp>
#include <wavesort/engine/scratch.hpp>

namespace wavesort::detail {

/// The usual plan: what the kernels are given, and steps that took their scratch when they were made.
template <class Job, class Steps>
struct job_plan {
  Job job;
  Steps steps;

  void operator()(launcher& run) { steps.run(run, job); }
};

struct call_context {
  hipStream_t stream = nullptr;
  std::span<std::byte>
      scratch{};  // NOLINT(readability-redundant-member-init):  with none, the call allocates what it needs
  std::size_t* scratch_needed = nullptr;  ///< if this is set, the call only answers it
  bool debug_synchronous = false;
};

/// The convention of rocPRIM and CUB, in which a null `scratch` asks for `bytes`.
inline call_context two_calls(void* scratch, std::size_t& bytes, hipStream_t stream, bool debug_synchronous) {
  if (scratch == nullptr) return {stream, {}, &bytes};
  return {stream, {static_cast<std::byte*>(scratch), bytes}, nullptr, debug_synchronous};
}

/// What `call` would answer to `scratch_needed`, or zero for a refusal. It instantiates no kernel.
template <class Operation>
[[nodiscard]] std::size_t scratch_of([[maybe_unused]] const Operation& operation) {
  clear_error_message();
  scratch_layout layout(nullptr);
  if constexpr (Operation::accepts_types()) {
    if (operation.check() != hipSuccess) return 0;
    static_cast<void>(operation.plan(layout));
  }
  return layout.bytes();
}

template <class Operation>
[[nodiscard]] static hipError_t call([[maybe_unused]] const Operation& operation, const call_context& how) {
  clear_error_message();
  if constexpr (!Operation::accepts_types()) {
    return hipErrorInvalidValue;
  } else {
    hipError_t error = operation.check();
    if (error != hipSuccess) return error;
    scratch_layout layout(how.scratch.data());
    auto plan = operation.plan(layout);
    if (how.scratch_needed != nullptr) {
      *how.scratch_needed = layout.bytes();
      return hipSuccess;
    }

    const bool given = how.scratch.data() != nullptr || !how.scratch.empty();
    const memory_use scratch{"scratch",
                             reinterpret_cast<std::uintptr_t>(how.scratch.data()),
                             {given ? layout.bytes() : 0},
                             how.scratch.size(),
                             1,
                             access::write};
    if (operation.is_empty()) return check_array(scratch);
    error = operation.check_memory(scratch);
    if (error != hipSuccess) return error;

    launcher run(how.stream, how.debug_synchronous);
    if (!run.ok()) return run.error();
    if (given || layout.is_empty()) {
      plan(run);
      return run.error();
    }

    void* allocated = nullptr;
    error = check_allocation(layout.bytes(), hipMallocAsync(&allocated, layout.bytes(), how.stream));
    if (error != hipSuccess) return error;
    scratch_layout placed(allocated);
    operation.plan(placed)(run);
    const hipError_t freed = hipFreeAsync(allocated, how.stream);
    return run.ok() ? check_runtime("freeing scratch", freed) : run.error();
  }
}

}  // namespace wavesort::detail
