// HIP's qualifiers, enumerations and plain types, and the limits of the emulated GPU.
#pragma once

#include <cstddef>
#include <cstdint>

// The emulated GPU is AMD's, with 64 lanes or 32, unless WAVESORT_EMULATED_NVIDIA makes it NVIDIA's sm_90.
#if !defined(WAVESORT_EMULATED_WAVE_SIZE) && defined(WAVESORT_EMULATED_NVIDIA)
#define WAVESORT_EMULATED_WAVE_SIZE 32
#elif !defined(WAVESORT_EMULATED_WAVE_SIZE)
#define WAVESORT_EMULATED_WAVE_SIZE 64
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, performance-enum-size): HIP fixes these.
#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// The tag marks the variable's symbol, by which shared_variables.hpp finds it.
#define __shared__ __attribute__((abi_tag("wavesort_shared"))) thread_local

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) noexcept : x(nx), y(ny), z(nz) {}
};

// clang-format off
#define WAVESORT_VECTOR_TYPES(name, T)                                            \
  struct name##1 { T x; };                                                        \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                              \
  struct name##3 { T x, y, z; };                                                  \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };   \
  constexpr name##1 make_##name##1(T x) { return {x}; }                           \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
WAVESORT_VECTOR_TYPES(char, signed char)
WAVESORT_VECTOR_TYPES(uchar, unsigned char)
WAVESORT_VECTOR_TYPES(short, short)
WAVESORT_VECTOR_TYPES(ushort, unsigned short)
WAVESORT_VECTOR_TYPES(int, int)
WAVESORT_VECTOR_TYPES(uint, unsigned)
WAVESORT_VECTOR_TYPES(long, long)
WAVESORT_VECTOR_TYPES(ulong, unsigned long)
WAVESORT_VECTOR_TYPES(longlong, long long)
WAVESORT_VECTOR_TYPES(ulonglong, unsigned long long)
WAVESORT_VECTOR_TYPES(float, float)
WAVESORT_VECTOR_TYPES(double, double)
#undef WAVESORT_VECTOR_TYPES
// clang-format on

#define WAVESORT_HIP_ERRORS(X)                                                                   \
  X(hipSuccess, 0, "no error")                                                                   \
  X(hipErrorInvalidValue, 1, "invalid argument")                                                 \
  X(hipErrorOutOfMemory, 2, "out of memory")                                                     \
  X(hipErrorInvalidConfiguration, 9, "invalid configuration argument")                           \
  X(hipErrorNoDevice, 100, "no device is detected")                                              \
  X(hipErrorInvalidDevice, 101, "invalid device ordinal")                                        \
  X(hipErrorInvalidHandle, 400, "invalid resource handle")                                       \
  X(hipErrorIllegalState, 401, "the operation cannot be performed in the present state")         \
  X(hipErrorNotReady, 600, "device not ready")                                                   \
  X(hipErrorIllegalAddress, 700, "an illegal memory access was encountered")                     \
  X(hipErrorHostMemoryAlreadyRegistered, 712, "part of the memory range is already registered")  \
  X(hipErrorHostMemoryNotRegistered, 713, "the pointer is not the start of a registered range")  \
  X(hipErrorLaunchFailure, 719, "unspecified launch failure")                                    \
  X(hipErrorNotSupported, 801, "operation not supported")                                        \
  X(hipErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")   \
  X(hipErrorStreamCaptureInvalidated, 901, "a previous error invalidated the capture")           \
  X(hipErrorStreamCaptureImplicit, 906, "the null stream would depend on a capturing stream")    \
  X(hipErrorCapturedEvent, 907, "operation not permitted on an event recorded during a capture") \
  X(hipErrorUnknown, 999, "unknown error")

#define WAVESORT_ENUMERATOR(name, value, text) name = value,
enum hipError_t : int { WAVESORT_HIP_ERRORS(WAVESORT_ENUMERATOR) };
#undef WAVESORT_ENUMERATOR

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};
enum hipStreamCaptureMode { hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed };
enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated,
};
enum hipMemoryType { hipMemoryTypeUnregistered, hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeManaged };
enum hipDeviceAttribute_t {
  hipDeviceAttributeWarpSize,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
};
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, performance-enum-size)

inline constexpr unsigned hipStreamDefault = 0;
inline constexpr unsigned hipStreamNonBlocking = 1;
inline constexpr unsigned hipEventDefault = 0;
inline constexpr unsigned hipEventDisableTiming = 2;
inline constexpr unsigned hipHostRegisterDefault = 0;
inline constexpr unsigned hipHostRegisterPortable = 1;
inline constexpr unsigned hipHostRegisterMapped = 2;

struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
};

struct hipDeviceProp_t {
  char name[256];         // NOLINT(modernize-avoid-c-arrays)
  char gcnArchName[256];  // NOLINT(modernize-avoid-c-arrays)
  std::size_t totalGlobalMem;
  std::size_t sharedMemPerBlock;
  int warpSize;
  int maxThreadsPerBlock;
  int multiProcessorCount;
  int l2CacheSize;
  int major;
  int minor;
};

// All emulator state has default visibility, so that a process has one GPU however its libraries were built.
#pragma GCC visibility push(default)
namespace wavesort::emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

inline constexpr unsigned lanes_per_wave = WAVESORT_EMULATED_WAVE_SIZE;
static_assert(lanes_per_wave == 32 || lanes_per_wave == 64, "WAVESORT_EMULATED_WAVE_SIZE must be 32 or 64");

#if defined(WAVESORT_EMULATED_NVIDIA)
inline constexpr bool is_nvidia = true;
#else
inline constexpr bool is_nvidia = false;
#endif
static_assert(!is_nvidia || lanes_per_wave == 32, "an NVIDIA GPU has 32 lanes");

inline constexpr unsigned max_block_threads = 1024;
inline constexpr std::size_t max_shared_bytes = std::size_t{is_nvidia ? 227U : 64U} * 1024;
inline constexpr const char* shared_memory_rule =
    is_nvidia ? "a block has at most 227 KiB of shared memory" : "a block has at most 64 KiB of shared memory";
inline constexpr std::size_t device_memory_bytes = std::size_t{8} << 30;
inline constexpr std::size_t allocation_alignment = 256;

/// What new device memory, shared memory and absent lanes read as.
inline constexpr u8 poison_byte = 0xa5;
inline constexpr u64 poison_word = u64{0x0101010101010101} * poison_byte;

struct stream;
struct event;
struct graph;
struct node;

}  // namespace wavesort::emulator
#pragma GCC visibility pop

using hipStream_t = wavesort::emulator::stream*;
using hipEvent_t = wavesort::emulator::event*;
using hipGraph_t = wavesort::emulator::graph*;
using hipGraphNode_t = wavesort::emulator::node*;
using hipGraphExec_t = struct hipGraphExec*;
