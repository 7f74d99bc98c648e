// Two arrays, of which one holds the data and the other is working space.
#pragma once

#include <concepts>
#include <type_traits>
#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Points to two device arrays of equal length. A sort reads `current()`, may overwrite both arrays, and leaves
/// `current()` pointing to the result.
template <class T>
class double_buffer {
 public:
  using value_type = T;

  double_buffer() = default;
  WAVESORT_HOST_DEVICE double_buffer(T* current, T* alternate) : current_(current), alternate_(alternate) {}

  [[nodiscard]] WAVESORT_HOST_DEVICE T* current() const { return current_; }
  [[nodiscard]] WAVESORT_HOST_DEVICE T* alternate() const { return alternate_; }

  WAVESORT_HOST_DEVICE void swap() {
    T* const old = current_;
    current_ = alternate_;
    alternate_ = old;
  }

 private:
  T* current_ = nullptr;
  T* alternate_ = nullptr;
};

namespace detail {

/// Any type with the interface of `double_buffer`, which includes rocPRIM's.
template <class Buffer>
concept double_buffered = requires(Buffer& buffer) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(buffer.current())>>;
  requires std::is_pointer_v<std::remove_cvref_t<decltype(buffer.alternate())>>;
  buffer.swap();
};

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
