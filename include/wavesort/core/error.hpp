// Why a call failed, in words.
#pragma once

#include <array>
#include <cstdarg>
#include <cstdio>
#include <wavesort/platform/platform.hpp>

namespace wavesort {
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

}  // namespace detail

/// The cause of the last wavesort call that failed on this thread, or an empty string. A success does not clear it.
inline const char* last_error_message() { return detail::error_message().data(); }

}  // namespace wavesort
