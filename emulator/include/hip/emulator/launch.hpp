// From a kernel and its arguments to a node of a stream.
#pragma once

#include <hip/emulator/queue.hpp>
#include <type_traits>

namespace wavesort::emulator {

inline hipError_t submit_kernel(const kernel_call& call, const void* closure, std::size_t closure_bytes) {
  const machine_lock lock;
  hipError_t error = admit(call.config.stream);
  if (error == hipSuccess) error = check_limits(call.config);
  if (error != hipSuccess) return note(error);
  return note(
      submit({.kind = action::kernel, .from = closure, .bytes = closure_bytes, .call = call}, call.config.stream));
}

template <class Closure>
hipError_t launch_closure(const Closure& closure, const void* code, const launch_config& config) {
  static_assert(alignof(Closure) <= allocation_alignment);
  void (*const invoke)(const void*) = [](const void* erased) { (*static_cast<const Closure*>(erased))(); };
  return submit_kernel({config, invoke, code != nullptr ? code : reinterpret_cast<const void*>(invoke)}, &closure,
                       sizeof(Closure));
}

// `hipLaunchKernelGGL` returns nothing, so a fault in the kernel also waits for the next synchronisation.
inline void defer_fault(hipError_t error) {
  if (error == hipErrorLaunchFailure || error == hipErrorIllegalAddress) unreported_fault = error;
}

/// Callable only with a name that denotes one function.
struct single_function {
  template <class... Parameters>
  auto operator()(void (*kernel)(Parameters...)) const {
    return kernel;
  }
};

// Arguments become the kernel's parameters on the host, in the caller's own expression, as in a plain call.
template <class... Parameters>
auto launcher_of(void (*kernel)(Parameters...), const launch_config& config) {
  return [kernel, config](Parameters... arguments) {
    defer_fault(launch_closure([=] { kernel(arguments...); }, reinterpret_cast<const void*>(kernel), config));
  };
}

/// Where the kernel's name is overloaded or needs deduction, `call` resolves it from the arguments.
template <class Resolve, class Call>
auto launcher(Resolve resolve, Call call, dim3 grid, dim3 block, std::size_t shared_bytes, hipStream_t stream) {
  const launch_config config{grid, block, shared_bytes, stream};
  if constexpr (std::is_invocable_v<Resolve, single_function>) {
    return launcher_of(resolve(single_function{}), config);
  } else {
    return [call, config](auto... arguments) {
      defer_fault(launch_closure([=] { call(arguments...); }, nullptr, config));
    };
  }
}

}  // namespace wavesort::emulator

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, blocks, threads, shared_bytes, stream, ...)                                       \
  ::wavesort::emulator::launcher(                                                                                    \
      [&](auto wavesort_pick) -> decltype(wavesort_pick(kernel)) { return wavesort_pick(kernel); },                  \
      [&](auto... wavesort_arguments) -> decltype(kernel(wavesort_arguments...)) { kernel(wavesort_arguments...); }, \
      blocks, threads, shared_bytes, stream)(__VA_ARGS__)
