// Chooses the platform. Each one brings the HIP runtime and defines these names, all in wavesort::detail:
//
//   WAVESORT_DEVICE, WAVESORT_HOST_DEVICE         function qualifiers
//   WAVESORT_UNROLL, WAVESORT_NO_UNROLL           loop hints
//   WAVESORT_LAUNCH_BOUNDS(threads, blocks)       `blocks` is how many should fit a multiprocessor
//   half_type, bfloat16_type
//
// For device code only, since one binary may hold code for both wave sizes:
//
//   wave_size, lane_mask, device_family
//   extra_shared_memory                           bytes beyond `shared_memory_limit`; untrimmed kernels only
//   lane_id()
//   is_first_active_lane()                        true in at least one of the lanes that are active at the call
//   ballot<Width>(bool)                           bit i is the vote of lane i of the caller's group
//   shuffle<Width>(u32, lane), shuffle_xor<Width>(u32, mask), shuffle_up<Width>(u32, delta)
//   read_lane(u32, lane)                          a shuffle in which the whole wave names the same lane
//   wave_barrier<Width>()                         orders the group's accesses to shared memory
//   barrier_count(bool)                           a block barrier that counts the votes
//   partial_barrier                               for some of a block's waves; it belongs in shared memory. After
//                                                 `open(threads)` and a block barrier, `threads` threads either
//                                                 `wait(id, threads)` or only `arrive`, with an id from 1 to 15.
//                                                 `close()` frees its memory for other uses
//   wave_inclusive_sum(u32)                       over the lanes that the wave has
//   quick_inclusive_sum(u32)                      the same, in fewer instructions that the compiler cannot reorder. The
//                                                 on-chip sort would spill with it
//   wave_max(u32), wave_sum(u32)                  over a whole wave; every lane gets it
//   load_relaxed(const T*), store_relaxed(T*, T)  atomic at device scope, for u32 and u64
//   load_words, store_words                       the same for each of four aligned u32, in one access if possible
//   release_fence(), acquire_fence()              at device scope; launch/handover.hpp says who calls them
//   finish_stores()                               waits for this wave's stores, where a barrier does not
//   opaque(u32), opaque_address(T* in device memory)  returns its argument, hidden from the optimiser
//   device_pointer<T>(u64)                        makes a pointer that the compiler knows to be to global memory
//   pick_bytes(low, high, picks)                  byte permute: each nibble of `picks` chooses one of the eight bytes
//   shift_in_carry(bits, a, b)                    2 * bits + the carry out of a + b, which builds a mask of comparisons
//   prefetch(const void*)                         a hint to bring a line into the L2 cache
//   number_precedes(a, b, descending)             `less` or `greater` on floats, only where hardware does it exactly
//   assert_usage(bool, format, numbers...)        if false, the emulator fails the launch with that message
//   back_off()                                    belongs in every spin loop
//   block_memory<T>()                             the kernel's shared memory, uninitialised; one T per kernel
//   wait_for_previous_kernel()                    after a launch with `overlap`, waits for that kernel and its writes
//   let_next_kernel_start()                       a next launch with `overlap` may start once every block has called it
//
// A group is `Width` aligned lanes, `Width` being a power of two up to `wave_size`, its default. All the lanes that a
// group has call together; other groups need not. Lanes are numbered within the group.
//
// For the host:
//
//   platform_name, platform_families              the GPU families that this build can run on
//   query_device<Unit>(device, device_info&)      `Unit` is a type that only the caller's translation unit has
//   query_occupancy(kernel, launch_shape, device_info, int& blocks)  resident blocks per multiprocessor
//   explicit_stream(stream)                       a handle that is independent of a file's default-stream setting
//   identify_stream(stream, u64&)                 gets a stream's id; not allowed while it is capturing
//   query_stream_device(stream, int&)             for a non-null stream; the int must hold the current device on entry
//   allocate_pinned(void**, bytes)                host memory that the device accesses uncached, at the same address
//   context_tag                                   after `tag_current()`, `is_current()` holds until the device is reset
//   stream_marker                                 after `record(stream)`, `is_reached()` says if earlier work has ended
//   launch(kernel, launch_shape, stream, argument)
#pragma once

// Including a missing file is the only error that stops every compiler at once, so the file's name is the message.
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
#include <wavesort needs CUDA 12.4 or later>
#elif !defined(__cpp_concepts) || __cpp_concepts < 201907L
#include <wavesort needs C++20. Compile with -std=c++20>
#endif

// windows.h and Qt define these as macros, and the runtimes' headers use them as names.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("small")
#pragma push_macro("slots")
#undef min
#undef max
#undef small
#undef slots

#if defined(__HIPCC__) && !defined(__CUDACC__) && !defined(WAVESORT_EMULATOR)
#include <wavesort/platform/amd.hpp>
#include <wavesort/platform/polled_barrier.hpp>
#elif defined(__CUDACC__) && !defined(WAVESORT_EMULATOR)
#include <wavesort/platform/nvidia.hpp>
#elif defined(WAVESORT_EMULATOR)
#include <wavesort/platform/emulator.hpp>
#include <wavesort/platform/polled_barrier.hpp>
#else
#error "wavesort needs a GPU compiler (hipcc or nvcc). To run on the CPU, link the CMake target wavesort::emulator."
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("small")
#pragma pop_macro("slots")

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

template <>
inline constexpr u64 infinity_bits<half_type> = 0x7c00;
template <>
inline constexpr u64 infinity_bits<bfloat16_type> = 0x7f80;

/// The fallbacks for platforms that do not define their own.
template <class Word>
WAVESORT_DEVICE u32 read_lane(Word value, unsigned lane) {
  return shuffle(value, lane);
}
template <class Word>
WAVESORT_DEVICE u32 wave_sum(Word value) {
  return read_lane(wave_inclusive_sum(value), wave_size - 1);
}
template <class Word>
WAVESORT_DEVICE u32 quick_inclusive_sum(Word value) {
  return wave_inclusive_sum(value);
}

/// The fallback for other widths, and for platforms that do not define their own.
template <class Unsigned>
WAVESORT_DEVICE u32 shift_in_carry(u32 bits, Unsigned a, Unsigned b) {
  return 2 * bits + (a > static_cast<Unsigned>(~b) ? 1 : 0);
}

/// The fallback for other word counts, and for platforms that do not define their own.
template <unsigned Count>
WAVESORT_DEVICE void load_words(const u32* from, u32 (&words)[Count]) {
  for (unsigned i = 0; i < Count; ++i) words[i] = load_relaxed(from + i);
}
template <unsigned Count>
WAVESORT_DEVICE void store_words(u32* to, const u32 (&words)[Count]) {
  for (unsigned i = 0; i < Count; ++i) store_relaxed(to + i, words[i]);
}

/// Replaces `memcpy`, which older HIP implements as a loop that the optimiser cannot remove.
WAVESORT_HOST_DEVICE void copy_bytes(void* to, const void* from, std::size_t bytes) {
  __builtin_memcpy(to, from, bytes);
}

// nvcc does not let device code call `std::bit_cast` or `std::is_constant_evaluated`.
template <class To, class From>
WAVESORT_HOST_DEVICE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}
WAVESORT_HOST_DEVICE constexpr bool is_constant_evaluated() { return __builtin_is_constant_evaluated(); }

/// Atomics for host memory that several threads or a device write. Including `<atomic>` would add a second to every
/// compilation.
template <class T>
T load_acquire(const T& word) {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}
template <class T>
T atomic_swap(T& word, std::type_identity_t<T> value) {
  return __atomic_exchange_n(&word, value, __ATOMIC_ACQ_REL);
}

}  // namespace detail

/// The platform's 16-bit floating-point types.
using half = detail::half_type;
using bfloat16 = detail::bfloat16_type;

}  // namespace wavesort::inline WAVESORT_RELEASE
