// Items as plain bits. Kernels see only these types, so all types of one size and alignment share them.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) blob {
  using word = unsigned_of_size<(Alignment < 8 ? Alignment : 8)>;
  word words[Bytes / sizeof(word)];
};

/// The widest load that a GPU has. More alignment than this buys nothing.
inline constexpr std::size_t widest_access = 16;

template <class T>
inline constexpr std::size_t useful_alignment = alignof(T) < widest_access ? alignof(T) : widest_access;

template <std::size_t Bytes, std::size_t Alignment>
using bits_of_size = std::conditional_t<Bytes == Alignment, unsigned_of_size<Bytes>, blob<Bytes, Alignment>>;

template <class T>
using bits_of = bits_of_size<sizeof(T), useful_alignment<T>>;

template <class T>
constexpr std::size_t piece_bytes() {
  // Pieces of over 8 bytes get short tiles, whose counters would break the bound on scratch for items this small.
  std::size_t bytes = sizeof(T) <= 10 ? lesser<std::size_t>(sizeof(T), 8) : widest_access;
  while (sizeof(T) % bytes != 0) bytes -= useful_alignment<T>;
  return bytes;
}

/// A value moves in equal pieces of at most 16 bytes, so registers and shared memory do not limit its size.
template <class T>
using piece_of = bits_of_size<piece_bytes<T>(), useful_alignment<T>>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
