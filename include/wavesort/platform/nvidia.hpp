// The platform layer for NVIDIA GPUs, under nvcc. platform/platform.hpp documents the names that it defines.
#pragma once

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "wavesort needs an NVIDIA GPU of sm_70 (Volta) or later. Name yours, as in -arch=sm_90 or -arch=native."
#endif

// HIP's own NVIDIA headers may be installed but incompatible with this CUDA, so they are used only on request.
#if defined(__HIP_PLATFORM_NVIDIA__)
#include <hip/hip_runtime.h>
#else
#include <wavesort/platform/hip_on_cuda.hpp>
#endif
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <wavesort/platform/event_marker.hpp>
#include <wavesort/platform/nvidia_barrier.hpp>

#define WAVESORT_DEVICE __device__ __forceinline__
#define WAVESORT_HOST_DEVICE __host__ __device__ __forceinline__
#if defined(__CUDA_ARCH__)
#define WAVESORT_UNROLL _Pragma("unroll")
#define WAVESORT_NO_UNROLL _Pragma("unroll 1")
#else
#define WAVESORT_UNROLL
#define WAVESORT_NO_UNROLL
#endif
// sm_80, sm_90 and sm_10x have over 160 KiB of shared memory and 2,048 threads per multiprocessor. The others have at
// most 100 KiB and as few as 1,024 threads, and a launch bound that asks for more threads causes a warning.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800 && (__CUDA_ARCH__ < 900 || __CUDA_ARCH__ >= 1100)
#define WAVESORT_SMALL_MULTIPROCESSOR
#define WAVESORT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, (threads) <= 512 && (blocks) > 1 ? 2 : 1)
#else
#define WAVESORT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#endif

// Only declared, because their header is slow to compile.
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace wavesort::inline WAVESORT_RELEASE::detail {

using half_type = ::__half;
using bfloat16_type = ::__nv_bfloat16;
template <>
inline constexpr u64 infinity_bits<::__nv_fp8_e4m3> = 0x7e;
template <>
inline constexpr u64 infinity_bits<::__nv_fp8_e5m2> = 0x7c;

/// Host code sees a stand-in for a `__device__` lambda, which returns `int` unless the lambda spells out its result.
template <class Function>
  requires(__nv_is_extended_device_lambda_closure_type(Function) &&
           !__nv_is_extended_device_lambda_with_preserved_return_type(Function))
inline constexpr bool hides_result_type<Function> = true;

inline constexpr const char* platform_name = "NVIDIA";
inline constexpr std::array platform_families{gpu_family::turing, gpu_family::hopper};

inline constexpr unsigned wave_size = 32;
#if defined(WAVESORT_SMALL_MULTIPROCESSOR)
inline constexpr gpu_family device_family = gpu_family::turing;
#else
inline constexpr gpu_family device_family = gpu_family::hopper;
#endif
inline constexpr std::size_t extra_shared_memory = 0;
using lane_mask = u32;

WAVESORT_DEVICE unsigned lane_id() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

WAVESORT_DEVICE bool is_first_active_lane() { return (__activemask() & ((1U << lane_id()) - 1)) == 0; }

template <unsigned Width>
WAVESORT_DEVICE lane_mask group_mask() {
  if constexpr (Width == wave_size) {
    return ~0U;
  } else {
    return ((1U << Width) - 1) << (lane_id() & ~(Width - 1));
  }
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE lane_mask ballot(bool vote) {
  return (__ballot_sync(group_mask<Width>(), vote) & group_mask<Width>()) >> (lane_id() & 31 & ~(Width - 1));
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle(u32 value, unsigned lane) {
  return __shfl_sync(group_mask<Width>(), value, static_cast<int>(lane), Width);
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle_xor(u32 value, unsigned mask) {
  return __shfl_xor_sync(group_mask<Width>(), value, static_cast<int>(mask), Width);
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle_up(u32 value, unsigned delta) {
  return __shfl_up_sync(group_mask<Width>(), value, delta, Width);
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE void wave_barrier() {
  __syncwarp(group_mask<Width>());
}

WAVESORT_DEVICE unsigned barrier_count(bool vote) { return static_cast<unsigned>(__syncthreads_count(vote)); }

WAVESORT_DEVICE u32 wave_inclusive_sum(u32 value) {
  WAVESORT_UNROLL
  for (unsigned delta = 1; delta < wave_size; delta *= 2) {
    const u32 below = shuffle_up(value, delta);
    if (lane_id() >= delta) value += below;
  }
  return value;
}

WAVESORT_DEVICE u32 wave_max(u32 value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (unsigned mask = 1; mask < wave_size; mask *= 2) value = max(value, shuffle_xor(value, mask));
  return value;
#endif
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
WAVESORT_DEVICE u32 wave_sum(u32 value) { return __reduce_add_sync(~0U, value); }
#endif

// The shuffle itself says whether its source lane exists, which CUDA's intrinsic does not pass on.
WAVESORT_DEVICE u32 quick_inclusive_sum(u32 value) {
  WAVESORT_UNROLL
  for (unsigned delta = 1; delta < wave_size; delta *= 2) {
    asm volatile("{.reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, 0, -1; @p add.u32 %0, %0, t;}"
                 : "+r"(value)
                 : "r"(delta));
  }
  return value;
}

WAVESORT_DEVICE u32 load_relaxed(const u32* from) {
  u32 value = 0;
  asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

WAVESORT_DEVICE u64 load_relaxed(const u64* from) {
  u64 value = 0;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}

WAVESORT_DEVICE void store_relaxed(u32* to, u32 value) {
  asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

WAVESORT_DEVICE void store_relaxed(u64* to, u64 value) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

WAVESORT_DEVICE void load_words(const u32* from, u32 (&words)[4]) {
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "l"(from)
               : "memory");
}

WAVESORT_DEVICE void store_words(u32* to, const u32 (&words)[4]) {
  asm volatile("st.relaxed.gpu.global.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(words[0]), "r"(words[1]), "r"(words[2]),
               "r"(words[3]), "l"(to)
               : "memory");
}

// `__threadfence` is sequentially consistent as well, which takes longer.
WAVESORT_DEVICE void release_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12080
WAVESORT_DEVICE void acquire_fence() { asm volatile("fence.acquire.gpu;" ::: "memory"); }
#else
WAVESORT_DEVICE void acquire_fence() { release_fence(); }
#endif
WAVESORT_DEVICE void finish_stores() {}

WAVESORT_DEVICE void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

WAVESORT_DEVICE u32 pick_bytes(u32 low, u32 high, u32 picks) { return __byte_perm(low, high, picks); }

// nvcc would compare, select and add, all on the integer pipe. The second addition here can run on the multiplier's
// pipe.
WAVESORT_DEVICE u32 shift_in_carry(u32 bits, u32 a, u32 b) {
  asm("{.reg .u32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0;}" : "+r"(bits) : "r"(a), "r"(b));
  return bits;
}

WAVESORT_DEVICE u32 opaque(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <class T>
WAVESORT_DEVICE T* opaque_address(T* address) {
  // With a pointer to a struct of bytes as the operand, nvcc 13 aborts with "Broken function found".
  const void* untyped = address;
  asm("" : "+l"(untyped));
  __builtin_assume(__isGlobal(untyped));
  return static_cast<T*>(const_cast<void*>(untyped));
}

template <class T>
WAVESORT_DEVICE T* device_pointer(u64 address) {
  return opaque_address(reinterpret_cast<T*>(address));
}

// True if `a` is not a NaN, and either precedes `b` or `b` is a NaN. Written in assembly, it compares denormals
// correctly even under -ftz=true.
#if defined(__CUDA_ARCH__)
WAVESORT_DEVICE bool number_precedes(float a, float b, bool descending) {
  u32 answer = 0;
  asm("{.reg .pred p; setp.num.f32 p, %1, %1; setp.ltu.and.f32 p, %2, %3, p; selp.u32 %0, 1, 0, p;}"
      : "=r"(answer)
      : "f"(a), "f"(descending ? b : a), "f"(descending ? a : b));
  return answer != 0;
}

WAVESORT_DEVICE bool number_precedes(double a, double b, bool descending) {
  return (a == a) & !(descending ? a <= b : a >= b);  // nvcc neither flushes doubles nor assumes NaNs away
}

WAVESORT_DEVICE bool number_precedes(half_type a, half_type b, bool descending) {
  return number_precedes(__half2float(a), __half2float(b), descending);
}

WAVESORT_DEVICE bool number_precedes(bfloat16_type a, bfloat16_type b, bool descending) {
  return number_precedes(__bfloat162float(a), __bfloat162float(b), descending);
}
#endif

WAVESORT_DEVICE void assert_usage(bool /*condition*/, const char* /*format*/, auto... /*numbers*/) {}

WAVESORT_DEVICE void back_off() { __nanosleep(20); }

// Only dynamic shared memory may exceed 48 KiB.
template <class T>
WAVESORT_DEVICE T& block_memory() {
  extern __shared__ __align__(128) unsigned char wavesort_block_memory[];
  static_assert(alignof(T) <= 128);
  return *reinterpret_cast<T*>(wavesort_block_memory);
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
WAVESORT_DEVICE void wait_for_previous_kernel() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
WAVESORT_DEVICE void let_next_kernel_start() { asm volatile("griddepcontrol.launch_dependents;"); }
#else
WAVESORT_DEVICE void wait_for_previous_kernel() {}
WAVESORT_DEVICE void let_next_kernel_start() {}
#endif

// `query_device` must know which architecture this translation unit's kernels were compiled for. The driver may run
// code that was built for an older GPU, and a device link rewrites the version that the runtime reports. A launch bound
// survives both, so the answer is encoded in the launch bound of an empty kernel.
inline constexpr int probe_hopper = 64;
inline constexpr int probe_overlapping = 128;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
inline constexpr int probe_base = 32 + probe_overlapping;
#else
inline constexpr int probe_base = 32;
#endif
inline constexpr int probe_bound = probe_base + (device_family == gpu_family::hopper ? probe_hopper : 0);

template <class Unit>
__global__ void __launch_bounds__(probe_bound) build_probe() {}

template <class Unit>
[[nodiscard]] hipError_t query_device(int device, device_info& info) {
  static thread_local int known_device = -1;
  static thread_local device_info known;
  if (device != known_device) {
    int multiprocessors = 0;
    int shared_memory = 0;
    int has_pools = 0;  // a fractional vGPU has none
    cudaFuncAttributes probe{};
    cudaError_t error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (error == cudaSuccess)
      error = cudaDeviceGetAttribute(&shared_memory, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (error == cudaSuccess) error = cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device);
    if (error == cudaSuccess) error = cudaFuncGetAttributes(&probe, build_probe<Unit>);
    if (error != cudaSuccess) return static_cast<hipError_t>(error);
    known = {(probe.maxThreadsPerBlock & probe_hopper) != 0 ? gpu_family::hopper : gpu_family::turing,
             static_cast<unsigned>(multiprocessors), (probe.maxThreadsPerBlock & probe_overlapping) != 0,
             has_pools != 0 ? pool_use::always : pool_use::never, static_cast<std::size_t>(shared_memory)};
    known_device = device;
  }
  info = known;
  return hipSuccess;
}

static inline hipStream_t explicit_stream(hipStream_t stream) {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
  return stream == nullptr ? cudaStreamPerThread : stream;
#else
  return stream == nullptr ? cudaStreamLegacy : stream;
#endif
}

[[nodiscard]] inline hipError_t identify_stream(hipStream_t stream, u64& identity) {
  unsigned long long id = 0;
  const cudaError_t error = cudaStreamGetId(stream, &id);
  identity = id;
  return static_cast<hipError_t>(error);
}

[[nodiscard]] inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
  return static_cast<hipError_t>(cudaHostAlloc(memory, bytes, cudaHostAllocMapped));
}

// Looks up a driver function without linking to the driver. Its attributes and errors have the runtime's numbers.
template <class... Arguments>
auto driver_function(const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(found);
}

/// Gets the id of the thread's context, which is unique for the life of the process. Returns false if there is no
/// context.
inline bool identify_context(unsigned long long& id) {
  static const auto identify = driver_function<void*, unsigned long long*>("cuCtxGetId");
  return identify != nullptr && identify(nullptr, &id) == cudaSuccess;
}

class context_tag {
 public:
  [[nodiscard]] hipError_t tag_current() {
    return static_cast<hipError_t>(identify_context(id_) ? cudaSuccess : cudaErrorCallRequiresNewerDriver);
  }

  [[nodiscard]] bool is_current() const {
    unsigned long long id = 0;
    // A thread has no context until it first calls the runtime, so make a harmless call.
    cudaStreamCaptureStatus unused{};
    if (!identify_context(id)) cudaStreamIsCapturing(cudaStreamPerThread, &unused);
    return (id != 0 || identify_context(id)) && id == id_;
  }

 private:
  unsigned long long id_ = 0;
};

// `cudaStreamGetDevice` needs CUDA 12.8, so this queries the stream's context, and then that context's device.
[[nodiscard]] inline hipError_t query_stream_device(hipStream_t stream, int& device) {
  static const auto context_of = driver_function<cudaStream_t, void**>("cuStreamGetCtx");
  static const auto current_context = driver_function<void**>("cuCtxGetCurrent");
  static const auto push = driver_function<void*>("cuCtxPushCurrent");
  static const auto current_device = driver_function<int*>("cuCtxGetDevice");
  static const auto pop = driver_function<void**>("cuCtxPopCurrent");
  if (stream == cudaStreamLegacy || stream == cudaStreamPerThread) return hipSuccess;
  if (context_of == nullptr) return static_cast<hipError_t>(cudaErrorCallRequiresNewerDriver);
  void* context = nullptr;
  void* current = nullptr;
  cudaError_t error = context_of(stream, &context);
  if (error == cudaSuccess) error = current_context(&current);
  if (error != cudaSuccess || context == current) return static_cast<hipError_t>(error);
  error = push(context);
  if (error != cudaSuccess) return static_cast<hipError_t>(error);
  error = current_device(&device);
  pop(&context);
  return static_cast<hipError_t>(error);
}

// Raises a kernel's limit on dynamic shared memory. It calls the driver, because a successful `cudaFuncSetAttribute`
// erases the caller's pending error. The call takes a microsecond, so the last kernel and context are cached.
template <class Argument>
[[nodiscard]] cudaError_t allow_shared_memory(void (*kernel)(Argument), launch_shape shape) {
  constexpr std::size_t default_limit = 48 * 1024;
  if (shape.shared_bytes - shape.unused_bytes <= default_limit) return cudaSuccess;
  static const auto set_attribute = driver_function<cudaFunction_t, cudaFuncAttribute, int>("cuFuncSetAttribute");
  if (set_attribute == nullptr) return cudaErrorCallRequiresNewerDriver;
  static thread_local void (*allowed)(Argument) = nullptr;
  static thread_local unsigned long long allowed_in = 0;
  unsigned long long context = 0;
  const bool has_context = identify_context(context);
  if (has_context && context == allowed_in && kernel == allowed) return cudaSuccess;
  cudaFunction_t function = nullptr;
  cudaError_t error = cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel));
  // Always allow the full size, because the limit belongs to the kernel and another host thread may be about to need
  // it.
  if (error == cudaSuccess)
    error = set_attribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shape.shared_bytes));
  allowed = has_context && error == cudaSuccess ? kernel : nullptr;
  allowed_in = context;
  return error;
}

template <class Argument>
[[nodiscard]] hipError_t query_occupancy(void (*kernel)(Argument), launch_shape shape, const device_info& /*info*/,
                                         int& blocks) {
  const cudaError_t error = allow_shared_memory(kernel, shape);
  if (error != cudaSuccess) return static_cast<hipError_t>(error);
  return static_cast<hipError_t>(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, kernel, static_cast<int>(shape.threads), shape.shared_bytes - shape.unused_bytes));
}

template <class Argument>
[[nodiscard]] hipError_t launch(void (*kernel)(Argument), launch_shape shape, hipStream_t stream, Argument argument) {
  const cudaError_t error = allow_shared_memory(kernel, shape);
  if (error != cudaSuccess) return static_cast<hipError_t>(error);
  const std::size_t bytes = shape.shared_bytes - shape.unused_bytes;
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(shape.blocks), dim3(shape.threads),    bytes, stream,
                                  &overlap,           shape.overlap ? 1U : 0U};
  void* arguments[] = {&argument};
  return static_cast<hipError_t>(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(kernel), arguments));
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
