// The types and constants that the AMD, NVIDIA and emulator platforms share.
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
  turing,  ///< NVIDIA code built for any other GPU, which has 64 to 100 KiB of shared memory per multiprocessor
  hopper,  ///< NVIDIA code built for sm_80, sm_90 or sm_10x
};

/// The shared memory per block that is guaranteed on every GPU of a family.
constexpr std::size_t shared_memory_limit(gpu_family family) {
  return std::size_t{family == gpu_family::hopper ? 99U : 64U} * 1024;
}

/// Per-wave storage is sized for the narrowest wave, because the host must know its size but does not know the wave
/// size.
inline constexpr unsigned min_wave_size = 32;
inline constexpr unsigned max_wave_size = 64;

/// The bits of a floating-point type's +infinity, or of its greatest number if it has none. Zero for other types.
template <class T>
inline constexpr u64 infinity_bits = 0;
template <>
inline constexpr u64 infinity_bits<float> = 0x7f80'0000;
template <>
inline constexpr u64 infinity_bits<double> = 0x7ff0'0000'0000'0000;

/// The number of mantissa bits of a floating-point type. E4M3, whose greatest number is 0x7e, has three.
template <class T>
inline constexpr unsigned fraction_bits = infinity_bits<T> == 0x7e ? 3 : std::countr_zero(infinity_bits<T>);

/// True for an 8-bit float that has no -0, and uses that bit pattern for its only NaN.
template <class T>
inline constexpr bool has_unsigned_zero = false;

/// True for a function object whose result has one type in device code and another in host code.
template <class Function>
inline constexpr bool hides_result_type = false;

/// When `hipMallocAsync` and `hipFreeAsync` are reliable. With `always`, `hipFreeAsync` also frees memory from
/// `hipMalloc`.
enum class pool_use : u8 { never, in_graphs, always };

/// What the host needs to know of the current device.
struct device_info {
  gpu_family family{};
  unsigned multiprocessors = 0;
  bool overlaps_launches = false;  ///< a kernel may start early (programmatic dependent launch)
  pool_use pool = pool_use::never;
  std::size_t shared_memory = shared_memory_limit(family);  ///< the maximum per block
};

/// A shared-memory type that grows to as much as the device allows. The kernel is told the resulting size.
template <class T>
concept elastic_memory = T::is_elastic;

/// A shared-memory type of which a launch may allocate only a prefix. Either it is elastic, or a block with fewer than
/// the kernel's maximum threads does not need its last `unused_bytes(threads)` bytes.
template <class T>
concept trimmed_memory = elastic_memory<T> || requires { T::unused_bytes(0U); };

struct launch_shape {
  unsigned blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;  ///< the size of the type that the kernel gives to `block_memory`
  std::size_t unused_bytes = 0;  ///< the bytes at the end of that type that this launch does not allocate
  bool trimmed = false;          ///< whether that type is `trimmed_memory`
  bool overlap = false;          ///< may start before the previous kernel ends; needs `device_info::overlaps_launches`
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
