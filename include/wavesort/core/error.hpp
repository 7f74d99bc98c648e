// The per-thread error message that explains why a call failed.
#pragma once

#include <array>
#include <cstdarg>
#include <cstdio>
#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

// Default visibility keeps one message per thread, even if the program's shared libraries hide their symbols.
__attribute__((visibility("default"))) inline std::array<char, 320>& error_message() {
  static thread_local std::array<char, 320> message{};
  return message;
}

/// Records the message, formatted as by `printf`, and returns `error`.
__attribute__((format(printf, 2, 3))) inline hipError_t fail(hipError_t error, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  static_cast<void>(std::vsnprintf(error_message().data(), error_message().size(), format, arguments));
  va_end(arguments);
  return error;
}

/// Every public function begins with this.
inline void clear_error_message() { error_message()[0] = '\0'; }

/// Returns `error`, the result of a HIP runtime call, and records a message if it is a failure. It then also clears the
/// runtime's last error, because the caller receives the failure from us.
[[nodiscard]] inline hipError_t check_runtime(const char* action, hipError_t error) {
  if (error == hipSuccess) return hipSuccess;
  static_cast<void>(hipGetLastError());
  return fail(error, "%s failed: %s", action, hipGetErrorString(error));
}

/// Runs `call` in relaxed capture mode. Otherwise the runtime would refuse it while some other stream is capturing.
template <class Call>
[[nodiscard]] hipError_t with_relaxed_capture(Call call) {
  hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
  hipError_t error = hipThreadExchangeStreamCaptureMode(&mode);
  if (error != hipSuccess) return error;
  error = call();
  static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
  return error;
}

}  // namespace detail

/// Why this thread's last wavesort call failed. It is empty after a success.
inline const char* last_error_message() { return detail::error_message().data(); }

}  // namespace wavesort::inline WAVESORT_RELEASE
