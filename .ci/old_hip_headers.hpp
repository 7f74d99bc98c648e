// Lets clang 19 compile the headers of HIP 5.2, which call a function that later device libraries lack.
#pragma once

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((device)) inline void __atomic_work_item_fence(unsigned /*flags*/, unsigned order,
                                                                        unsigned scope) {
  // The numbers are those of __memory_order and __memory_scope in those headers.
  constexpr unsigned work_group = 1;
  if (scope != work_group) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  } else if (order == __ATOMIC_ACQUIRE) {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  } else if (order == __ATOMIC_RELEASE) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  } else {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  }
}
