// Why a call failed, in words.
#pragma once

#include <array>
#include <cstdarg>
#include <cstdio>
#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

// Default visibility keeps one message a thread in a program whose shared libraries hide their symbols.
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

/// Passes on what a call of the runtime returned. The caller gets a failure from us, so the runtime forgets it.
[[nodiscard]] inline hipError_t check_runtime(const char* action, hipError_t error) {
  if (error == hipSuccess) return hipSuccess;
  static_cast<void>(hipGetLastError());
  return fail(error, "%s failed: %s", action, hipGetErrorString(error));
}

/// Makes a call that the runtime would refuse while some other stream is capturing.
template <class Call>
[[nodiscard]] hipError_t despite_captures(Call call) {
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
