// HIP's device functions and built-in variables.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <hip/emulator/block.hpp>
#include <type_traits>

namespace wavesort::emulator {

template <class T>
concept atomic_integer = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
template <class T>
concept atomic_number = atomic_integer<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;

// One thread runs at a time, so a plain update is atomic. Bits are compared, since a NaN differs from itself.
template <class T, class Update>
T atomic_update(T* address, Update update) {
  using bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  before_atomic(address);
  const T old = *address;
  *address = update(old);
  if (__builtin_bit_cast(bits, old) != __builtin_bit_cast(bits, *address)) note_progress();
  return old;
}

/// Signed atomics wrap.
template <class T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

template <class T>
T shuffle_active(T value, unsigned source, site at) {
  static_assert(sizeof(T) <= sizeof(u64) && std::is_trivially_copyable_v<T>);
  u64 bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = with_active_lanes(operation::shuffle, at, bits, source);
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

}  // namespace wavesort::emulator

// NOLINTBEGIN(bugprone-reserved-identifier): HIP fixes these names.
namespace wavesort::emulator::api {

// Not macros, since host code often has variables of these names.
inline constexpr const dim3& threadIdx = now.thread_index;
inline constexpr const dim3& blockIdx = now.block_index;
inline constexpr const dim3& blockDim = now.block_size;
inline constexpr const dim3& gridDim = now.grid_size;
inline constexpr int warpSize = lanes_per_wave;

// Barriers and fences

[[gnu::always_inline]] inline void __syncthreads(site at = site::here()) { block_barrier(at, false); }
inline int __syncthreads_count(int vote, site at = site::here()) {
  return static_cast<int>(block_barrier(at, vote != 0));
}
inline int __syncthreads_or(int vote, site at = site::here()) { return block_barrier(at, vote != 0) != 0 ? 1 : 0; }
inline int __syncthreads_and(int vote, site at = site::here()) { return block_barrier(at, vote == 0) == 0 ? 1 : 0; }

// Memory is sequentially consistent here, so a fence is only a place where other threads may get to run.
inline void __threadfence() { before_atomic(nullptr); }
inline void __threadfence_system() { before_atomic(nullptr); }
inline void __threadfence_block() { before_atomic(now.block->shared.data()); }

// Waves

inline unsigned __lane_id() { return now.lane_id; }
inline unsigned long long __ballot(int vote, site at = site::here()) {
  return with_active_lanes(operation::ballot, at, vote != 0 ? 1 : 0);
}
inline unsigned long long __activemask(site at = site::here()) { return __ballot(1, at); }
inline int __any(int vote, site at = site::here()) { return __ballot(vote, at) != 0 ? 1 : 0; }
inline int __all(int vote, site at = site::here()) { return __ballot(vote == 0 ? 1 : 0, at) == 0 ? 1 : 0; }

template <class T>
T __shfl(T value, int lane, int width = warpSize, site at = site::here()) {
  return shuffle_active(value, lane_at(wrapping(lane), wrapping(width)) % lanes_per_wave, at);
}
template <class T>
T __shfl_xor(T value, int mask, int width = warpSize, site at = site::here()) {
  // Unlike the other shuffles, this one may read an earlier group.
  const unsigned source = now.lane_id ^ wrapping(mask);
  return shuffle_active(value, source > (now.lane_id | (wrapping(width) - 1)) ? now.lane_id : source % lanes_per_wave,
                        at);
}
template <class T>
T __shfl_up(T value, unsigned delta, int width = warpSize, site at = site::here()) {
  return shuffle_active(value, lane_below(delta, wrapping(width)), at);
}
template <class T>
T __shfl_down(T value, unsigned delta, int width = warpSize, site at = site::here()) {
  return shuffle_active(value, lane_above(delta, wrapping(width)) % lanes_per_wave, at);
}

// Atomics

template <atomic_number T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return static_cast<T>(wrapping(old) + wrapping(value)); });
}
template <atomic_number T>
T atomicSub(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return static_cast<T>(wrapping(old) - wrapping(value)); });
}
template <atomic_integer T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return old | value; });
}
template <atomic_integer T>
T atomicAnd(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return old & value; });
}
template <atomic_integer T>
T atomicXor(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return old ^ value; });
}
template <atomic_number T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return value < old ? value : old; });
}
template <atomic_number T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T old) { return old < value ? value : old; });
}
template <atomic_number T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  return atomic_update(address, [value](T /*old*/) { return value; });
}
template <atomic_integer T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomic_update(address, [expected, value](T old) { return old == expected ? value : old; });
}
inline unsigned atomicInc(unsigned* address, unsigned limit) {
  return atomic_update(address, [limit](unsigned old) { return old >= limit ? 0 : old + 1; });
}
inline unsigned atomicDec(unsigned* address, unsigned limit) {
  return atomic_update(address, [limit](unsigned old) { return old == 0 || old > limit ? limit : old - 1; });
}

// Bits. The counts are unsigned where HIP's are.

inline unsigned __popc(unsigned bits) { return static_cast<unsigned>(__builtin_popcount(bits)); }
inline unsigned __popcll(unsigned long long bits) { return static_cast<unsigned>(__builtin_popcountll(bits)); }
inline int __clz(atomic_integer auto bits) { return std::countl_zero(static_cast<u32>(bits)); }
inline int __clzll(atomic_integer auto bits) { return std::countl_zero(static_cast<u64>(bits)); }
inline unsigned __ffs(atomic_integer auto bits) { return wrapping(__builtin_ffs(static_cast<int>(bits))); }
inline unsigned __ffsll(atomic_integer auto bits) { return wrapping(__builtin_ffsll(static_cast<long long>(bits))); }

inline unsigned long long __brevll(unsigned long long bits) {
  bits = (bits & 0x5555555555555555U) << 1 | (bits >> 1 & 0x5555555555555555U);
  bits = (bits & 0x3333333333333333U) << 2 | (bits >> 2 & 0x3333333333333333U);
  bits = (bits & 0x0f0f0f0f0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0fU);
  return __builtin_bswap64(bits);
}
inline unsigned __brev(unsigned bits) { return static_cast<unsigned>(__brevll(bits) >> 32); }

inline float __saturatef(float x) { return x > 0 ? std::fmin(x, 1.0F) : 0; }

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(u64{a} * b >> 32); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(static_cast<__uint128_t>(a) * b >> 64);
}

inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }

template <class T>
T __ldg(const T* from) {
  return *from;
}

// As fmin and fmax do, these prefer a number to a NaN.
template <class A, class B, class Common = std::common_type_t<A, B>>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
Common min(A a, B b) {
  return static_cast<Common>(b) < static_cast<Common>(a) || std::isnan(a) ? static_cast<Common>(b)
                                                                          : static_cast<Common>(a);
}
template <class A, class B, class Common = std::common_type_t<A, B>>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
Common max(A a, B b) {
  return static_cast<Common>(a) < static_cast<Common>(b) || std::isnan(a) ? static_cast<Common>(b)
                                                                          : static_cast<Common>(a);
}

}  // namespace wavesort::emulator::api
// NOLINTEND(bugprone-reserved-identifier)

using namespace wavesort::emulator::api;  // NOLINT(google-build-using-namespace): HIP's names are global.

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define HIP_DYNAMIC_SHARED(type, name) type* const name = static_cast<type*>(::wavesort::emulator::dynamic_shared(0));
// NOLINTEND(bugprone-macro-parentheses)
