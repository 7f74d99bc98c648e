// CUB's `NullType` and `DoubleBuffer`, and their adapters to wavesort's types.
#pragma once

#include <wavesort/core/double_buffer.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace cub_api {

/// The value type of a sort that has only keys.
struct NullType {};

template <class T>
struct DoubleBuffer {
  T* d_buffers[2]{};
  int selector = 0;

  DoubleBuffer() = default;
  WAVESORT_HOST_DEVICE DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}

  [[nodiscard]] WAVESORT_HOST_DEVICE T* Current() const { return d_buffers[selector]; }
  [[nodiscard]] WAVESORT_HOST_DEVICE T* Alternate() const { return d_buffers[selector ^ 1]; }
};

}  // namespace cub_api

namespace detail {

/// Our `DoubleBuffer`, or CUB's or hipCUB's.
template <class Buffer>
concept cub_double_buffer = requires(Buffer& buffer) {
  buffer.Current();
  buffer.Alternate();
  buffer.selector;
};

/// Adapts a CUB-style double buffer to the `double_buffered` concept.
template <cub_double_buffer Buffer>
struct double_buffer_adapter {
  Buffer& buffer;

  [[nodiscard]] auto* current() const { return buffer.Current(); }
  [[nodiscard]] auto* alternate() const { return buffer.Alternate(); }
  void swap() const { buffer.selector ^= 1; }
};

/// A `NullType`, whichever library's it is.
template <class Value>
concept null_value = std::is_empty_v<Value>;

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
