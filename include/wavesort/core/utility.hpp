// Small utilities for host and device code. Several replace standard functions, which nvcc does not let device code
// call.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

using i64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using i128 = __int128;

/// The value type of a sort that has only keys.
struct no_value {};

template <class Value>
using value_or_none = std::conditional_t<std::is_void_v<Value>, no_value, Value>;

/// A type that may be moved by copying its bytes. This is weaker than trivially copyable, because pairs, tuples and
/// some of HIP's vectors define copy operations that only copy the bytes. So a type is refused only for a non-trivial
/// destructor or a virtual function, which suggest that it owns or points to something.
template <class T>
concept plain_data = std::is_object_v<T> && std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>;

template <class T>
concept optional_value = std::is_void_v<T> || plain_data<T>;

/// Replaces `std::declval<T&>`, which clang treats as a host function.
template <class T>
WAVESORT_HOST_DEVICE T& lvalue_of();

/// A type for counts and offsets.
template <class T>
concept count_type = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(u64);

template <std::size_t Bytes>
using unsigned_of_size =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, u8, u16>,
                       std::conditional_t<Bytes <= 4, u32, std::conditional_t<Bytes <= 8, u64, u128>>>;

template <class T>
inline constexpr unsigned bits_in = 8 * sizeof(T);

template <class T>
WAVESORT_HOST_DEVICE constexpr T lesser(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
WAVESORT_HOST_DEVICE constexpr T larger(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

/// A mask of the `count` least significant bits.
template <class Unsigned>
WAVESORT_HOST_DEVICE constexpr Unsigned low_bits(unsigned count) {
  return static_cast<Unsigned>(count >= bits_in<Unsigned> ? ~Unsigned{0} : (Unsigned{1} << count) - 1);
}

template <class T>
WAVESORT_HOST_DEVICE constexpr T ceil_div(T a, std::type_identity_t<T> b) {
  return (a + b - 1) / b;
}

/// `a - b`, or zero where that would be negative.
template <class T>
WAVESORT_HOST_DEVICE constexpr T excess(T a, std::type_identity_t<T> b) {
  return a < b ? T{0} : a - b;
}

WAVESORT_HOST_DEVICE constexpr bool is_power_of_two(u64 x) { return x != 0 && (x & (x - 1)) == 0; }

WAVESORT_DEVICE unsigned count_ones(u32 x) {
  return static_cast<unsigned>(__popc(x));  // NOLINT(readability-redundant-casting): it is signed in CUDA
}

/// `x` must not be zero.
WAVESORT_DEVICE unsigned count_trailing_zeros(u32 x) { return count_ones(~x & (x - 1)); }

/// The number of bits up to and including the highest one that is set.
template <class Unsigned>
WAVESORT_DEVICE unsigned bit_length(Unsigned x) {
  if constexpr (sizeof(x) <= 4) {
    return 32 - static_cast<unsigned>(__clz(static_cast<int>(x)));
  } else if constexpr (sizeof(x) == 8) {
    return 64 - static_cast<unsigned>(__clzll(static_cast<long long>(x)));
  } else {
    const auto high = static_cast<u64>(x >> 64);
    return high != 0 ? 64 + bit_length(high) : bit_length(static_cast<u64>(x));
  }
}

/// A hash in which every bit depends on all the bits of `value`. It is one-to-one on 64-bit words.
template <class Unsigned>
WAVESORT_HOST_DEVICE u64 scrambled(Unsigned value) {
  constexpr u64 golden_ratio = 0x9e37'79b9'7f4a'7c15;
  auto bits = static_cast<u64>(value) + golden_ratio;
  if constexpr (sizeof(value) > sizeof(u64)) bits ^= scrambled(static_cast<u64>(value >> 64));
  bits = (bits ^ bits >> 32) * golden_ratio;
  bits = (bits ^ bits >> 29) * golden_ratio;
  return bits ^ bits >> 32;
}

/// Storage for `Count` objects that runs no constructor, so that it can be placed in shared memory and in a union.
template <class T, std::size_t Count>
struct uninitialized_array {
  alignas(T) unsigned char bytes[sizeof(T) * Count];

  WAVESORT_HOST_DEVICE T& operator[](unsigned i) { return reinterpret_cast<T*>(bytes)[i]; }
  WAVESORT_HOST_DEVICE const T& operator[](unsigned i) const { return reinterpret_cast<const T*>(bytes)[i]; }
};

/// Copies the bytes of `from` into a `To`, which needs no default constructor. If `To` is larger, the rest is zero.
template <class To, class From>
WAVESORT_HOST_DEVICE To copy_bits(const From& from) {
  if constexpr (std::same_as<To, From>) {
    return from;
  } else {
    union buffer {
      unsigned char bytes[sizeof(To)];
      To object;
      WAVESORT_HOST_DEVICE buffer() : bytes{} {}
    } to;
    copy_bytes(static_cast<void*>(&to), static_cast<const void*>(&from),
               sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to.object;
  }
}

/// A `T` as an array of 32-bit words, one per register.
template <class T>
struct words_of {
  static constexpr unsigned count = (sizeof(T) + 3) / 4;
  u32 words[count];
};

template <unsigned DimX, unsigned DimY, unsigned DimZ>
WAVESORT_DEVICE void expect_block_shape() {
  assert_usage(blockDim.x == DimX && blockDim.y == DimY && blockDim.z == DimZ,
               "a block primitive for (%u,%u,%u) threads was called in a block of (%u,%u,%u)", DimX, DimY, DimZ,
               unsigned{blockDim.x}, unsigned{blockDim.y}, unsigned{blockDim.z});
}

/// This thread's linear index in a block of the given dimensions, with x varying fastest. A wave holds consecutive
/// indices.
template <unsigned DimX, unsigned DimY, unsigned DimZ, bool Checked = true>
WAVESORT_DEVICE unsigned flat_thread_id() {
  if constexpr (Checked) expect_block_shape<DimX, DimY, DimZ>();
  unsigned id = threadIdx.x;
  if constexpr (DimY > 1) id += threadIdx.y * DimX;
  if constexpr (DimZ > 1) id += threadIdx.z * DimX * DimY;
  return id;
}

/// A block barrier that returns whether any thread voted true.
WAVESORT_DEVICE bool barrier_any(bool vote) { return barrier_count(vote) != 0; }

template <unsigned Count, class Body>
WAVESORT_DEVICE void unrolled(Body body) {
  WAVESORT_UNROLL
  for (unsigned i = 0; i != Count; ++i) body(i);
}

/// Calls `body(i)`, unrolled, for each `i` below both `Items` and `rows` rounded up to a multiple of `Batch`. Testing
/// `rows` only once per batch gives the compiler branch-free code in which it can overlap the batch's loads.
template <unsigned Items, unsigned Batch = 4, class Body>
WAVESORT_DEVICE void for_rows(unsigned rows, Body body) {
  WAVESORT_UNROLL
  for (unsigned first = 0; first < Items; first += Batch) {
    if (first < rows) {
      WAVESORT_UNROLL
      for (unsigned i = first; i < first + Batch; ++i) {
        if (i < Items) body(i);
      }
    }
  }
}

/// Calls `body(first)`, unrolled, for each batch of `Batch` rows, and exits with a single jump once `first >= rows`.
/// This suits a long body, where `for_rows` would miss the instruction cache on each jump over a batch. The drawback is
/// that, if the body fills an array, the compiler sets all the remaining elements at every exit.
template <unsigned Items, unsigned Batch, class Body>
WAVESORT_DEVICE void for_batches(unsigned rows, Body body) {
  WAVESORT_UNROLL
  for (unsigned first = 0; first < Items; first += Batch) {
    if (first >= opaque(rows)) return;  // without `opaque`, clang before 18 does not unroll the loop
    body(first);
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
