// Types that hold a key or a value as plain bits. Kernels are instantiated on these types, so all user types of one
// size and alignment share the same kernels.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) blob {
  using word = unsigned_of_size<(Alignment < 8 ? Alignment : 8)>;
  word words[Bytes / sizeof(word)];
};

/// The bytes in a GPU's widest load or store. Greater alignment has no benefit.
inline constexpr std::size_t widest_access = 16;

template <class T>
inline constexpr std::size_t useful_alignment = alignof(T) < widest_access ? alignof(T) : widest_access;

template <std::size_t Bytes, std::size_t Alignment>
using bits_of_size = std::conditional_t<Bytes == Alignment, unsigned_of_size<Bytes>, blob<Bytes, Alignment>>;

/// The type in which a `T` is moved: an unsigned integer where size and alignment allow it, and otherwise a `blob`.
template <class T>
using bits_of = bits_of_size<sizeof(T), useful_alignment<T>>;

template <class T>
constexpr std::size_t piece_bytes() {
  // Pieces of over 8 bytes get shorter tiles, and so more per-tile counters. For items of up to 10 bytes, those
  // counters would exceed the documented bound on scratch.
  std::size_t bytes = sizeof(T) <= 10 ? lesser<std::size_t>(sizeof(T), 8) : widest_access;
  while (sizeof(T) % bytes != 0) bytes -= useful_alignment<T>;
  return bytes;
}

/// A value moves in equal pieces of at most 16 bytes, so registers and shared memory do not limit its size.
template <class T>
using piece_of = bits_of_size<piece_bytes<T>(), useful_alignment<T>>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
