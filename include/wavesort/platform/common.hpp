// The vocabulary that the three platforms share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <wavesort/version.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// GPUs that share a tuning table.
enum class gpu_family : u8 {
  cdna,    ///< AMD with 64 lanes: gfx9
  rdna,    ///< AMD with 32 lanes: gfx10 and later
  turing,  ///< NVIDIA code built for any other GPU, which has 64 to 100 KiB of shared memory a multiprocessor
  hopper,  ///< NVIDIA code built for sm_80, sm_90 or sm_10x
};

/// The most shared memory that every GPU of a family gives a block.
constexpr std::size_t shared_memory_limit(gpu_family family) {
  return std::size_t{family == gpu_family::hopper ? 99U : 64U} * 1024;
}

/// Storage that is sized by waves assumes the narrowest, because the host must know its size and not the wave's.
inline constexpr unsigned min_wave_size = 32;
inline constexpr unsigned max_wave_size = 64;

/// The bits of a floating-point type's +infinity, or of its greatest number if it has none. Zero for other types.
template <class T>
inline constexpr u64 infinity_bits = 0;
template <>
inline constexpr u64 infinity_bits<float> = 0x7f80'0000;
template <>
inline constexpr u64 infinity_bits<double> = 0x7ff0'0000'0000'0000;

/// The bits of a floating-point type that lie below its exponent. E4M3, whose greatest number is 0x7e, has three.
template <class T>
inline constexpr unsigned fraction_bits = infinity_bits<T> == 0x7e ? 3 : std::countr_zero(infinity_bits<T>);

/// Marks an 8-bit float whose one NaN has the bits that -0 would.
template <class T>
inline constexpr bool has_unsigned_zero = false;

/// Marks a function object whose result has one type in device code and another in host code.
template <class Function>
inline constexpr bool hides_result_type = false;

/// Where `hipMallocAsync` and `hipFreeAsync` can be relied on. With `always`, the second also takes plain allocations.
enum class pool_use : u8 { never, in_graphs, always };

/// What the host needs to know of the current device.
struct device_info {
  gpu_family family{};
  unsigned multiprocessors = 0;
  bool overlaps_launches = false;  ///< a kernel may start while the last one drains, and `wait_for_last_kernel`
  pool_use pool = pool_use::never;
  std::size_t shared_memory = shared_memory_limit(family);  ///< the most that a block may have
};

/// Shared memory of which a block gets as much as the device has, and its kernel is told how much that is.
template <class T>
concept elastic_memory = T::is_elastic;

/// That, or shared memory whose end a block with fewer than its kernel's most threads does not need, and is not given.
template <class T>
concept trimmed_memory = elastic_memory<T> || requires { T::unused_bytes(0U); };

struct launch_shape {
  unsigned blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;  ///< the size of the type that the kernel gives to `block_memory`
  std::size_t unused_bytes = 0;  ///< at its end, which this launch is not given
  bool trimmed = false;
  bool overlap = false;  ///< only where `device_info::overlaps_launches`
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
