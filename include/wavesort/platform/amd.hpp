// The platform layer for AMD GPUs, under hipcc. platform/platform.hpp documents the names that it defines. Wave
// operations come from rocPRIM, through functions that exist in both ROCm 5.3 and 7.
#pragma once

// Including a missing file stops the compiler with this message, before rocPRIM's errors.
#if defined(__GFX6__) || defined(__GFX7__)
#include <wavesort needs an AMD GPU of gfx8 or later>
#endif

#include <hip/hip_runtime.h>
// In ROCm 5.5 to 5.7, these two compile only after hip_runtime.h.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

#include <array>
#include <cerrno>
#include <rocprim/intrinsics.hpp>
#include <rocprim/warp/warp_reduce.hpp>
#include <rocprim/warp/warp_scan.hpp>
#include <type_traits>
#include <wavesort/platform/hip_floats.hpp>

#if defined(__SPIRV__)
#error "wavesort needs the wave size when it compiles, and SPIR-V has none. Name each GPU, as in --offload-arch=gfx942."
#endif

// Without optimisation, inlining gives every local a stack slot of its own, and takes minutes.
#if defined(__OPTIMIZE__)
#define WAVESORT_DEVICE __device__ __forceinline__
#else
#define WAVESORT_DEVICE __device__ inline
#endif
#define WAVESORT_HOST_DEVICE __host__ WAVESORT_DEVICE
#define WAVESORT_UNROLL _Pragma("unroll")
#define WAVESORT_NO_UNROLL _Pragma("nounroll")
// HIP's second bound counts waves, not blocks, and forces spills where it cannot be met.
#define WAVESORT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)

namespace wavesort::inline WAVESORT_RELEASE::detail {

using half_type = ::__half;
using bfloat16_type = ::hip_bfloat16;

inline constexpr const char* platform_name = "AMD";
inline constexpr std::array platform_families{gpu_family::cdna, gpu_family::rdna};

// The host pass uses the wider wave, so that it accepts any code that some device pass accepts.
#if defined(__GFX9__) || defined(__GFX8__) || !defined(__HIP_DEVICE_COMPILE__)
inline constexpr unsigned wave_size = 64;
#else
inline constexpr unsigned wave_size = 32;
#endif
// Older compilers report the wave size in a macro. Newer ones reveal it by the builtins that they offer, and if they
// lack the macro, rocPRIM may define it from a guess.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-pragma"
#pragma clang diagnostic ignored "-Wundef"
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__) && !defined(__GFX8__) && \
    (__clang_major__ >= 19 ? !__has_builtin(__builtin_amdgcn_ballot_w32) : __AMDGCN_WAVEFRONT_SIZE != 32)
#error "wavesort needs waves of 32 lanes on gfx10 and later. Build without -mwavefrontsize64."
#endif
#pragma clang diagnostic pop
inline constexpr gpu_family device_family = wave_size == 64 ? gpu_family::cdna : gpu_family::rdna;

#if defined(__gfx950__)
inline constexpr std::size_t extra_shared_memory = 96 * 1024;
#else
inline constexpr std::size_t extra_shared_memory = 0;
#endif

using lane_mask = std::conditional_t<wave_size == 64, u64, u32>;

WAVESORT_DEVICE unsigned lane_id() { return ::rocprim::lane_id(); }

template <unsigned Width = wave_size>
WAVESORT_DEVICE lane_mask ballot(bool vote) {
  const auto votes = static_cast<lane_mask>(::rocprim::ballot(vote));
  return (votes >> (lane_id() & ~(Width - 1))) & (~lane_mask{0} >> (wave_size - Width));
}

WAVESORT_DEVICE bool is_first_active_lane() { return (ballot(true) & ((lane_mask{1} << lane_id()) - 1)) == 0; }

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle(u32 value, unsigned lane) {
  return ::rocprim::warp_shuffle(value, static_cast<int>(lane), static_cast<int>(Width));
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle_xor(u32 value, unsigned mask) {
  return ::rocprim::warp_shuffle_xor(value, static_cast<int>(mask), static_cast<int>(Width));
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 shuffle_up(u32 value, unsigned delta) {
  return ::rocprim::warp_shuffle_up(value, delta, static_cast<int>(Width));
}

// Unlike a shuffle, this does not go through the LDS hardware.
WAVESORT_DEVICE u32 read_lane(u32 value, unsigned lane) {
  return static_cast<u32>(__builtin_amdgcn_readlane(static_cast<int>(value), static_cast<int>(lane)));
}

// Lanes run in lockstep, so this only restrains the compiler. rocPRIM's wave barrier lacks the fences in ROCm 5.3.
template <unsigned Width = wave_size>
WAVESORT_DEVICE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// HIP's `__syncthreads_count` has no fence in a block of one wave, and in ROCm 5.2 does not compile for gfx10 without
// optimisation.
WAVESORT_DEVICE unsigned barrier_count(bool vote) {
  __shared__ unsigned votes;
  const auto in_wave = static_cast<unsigned>(__builtin_popcountll(ballot(vote)));
  __syncthreads();  // every thread has read the previous count
  if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) votes = 0;
  __syncthreads();
  if (lane_id() == 0 && in_wave != 0) atomicAdd(&votes, in_wave);
  __syncthreads();
  return votes;
}

// Each lane reads only lower ones, so the wave may be partial.
template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 wave_inclusive_sum(u32 value) {
  using scan = ::rocprim::warp_scan<u32, Width>;
  typename scan::storage_type unused;  // empty for a power of two
  u32 sum = 0;
  scan().inclusive_scan(value, sum, unused);
  return sum;
}

template <unsigned Width = wave_size>
WAVESORT_DEVICE u32 wave_max(u32 value) {
  using reduce = ::rocprim::warp_reduce<u32, Width, true>;
  typename reduce::storage_type unused;
  u32 greatest = 0;
  reduce().reduce(value, greatest, unused, ::rocprim::maximum<u32>());
  return greatest;
}

// Agent scope is coherent across the per-die L2 caches of an MI300, which `volatile` does not guarantee.
template <class T>
WAVESORT_DEVICE T load_relaxed(const T* from) {
  return __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
WAVESORT_DEVICE void store_relaxed(T* to, T value) {
  __hip_atomic_store(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// A barrier need not wait for memory accesses if a block's waves share one cache, as they do before gfx10, and later
// with -mcumode. Whether it waits depends on the compiler. From gfx10, stores have their own counter, and the load
// counter also counts cache invalidations.
WAVESORT_DEVICE void finish_stores() {
#if defined(__GFX8__) || defined(__GFX9__)
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(__GFX10__) || defined(__GFX11__)
  asm volatile("s_waitcnt vmcnt(0)\n\ts_waitcnt_vscnt null, 0" ::: "memory");
#elif defined(__HIP_DEVICE_COMPILE__)
  asm volatile("s_wait_loadcnt 0\n\ts_wait_storecnt 0" ::: "memory");
#endif
}

// A release on an MI300 starts an L2 write-back, and must wait for it to finish. LLVM drops that wait when it sees no
// other access in flight (llvm-project pull request 178316), but it cannot drop the one in `finish_stores`.
WAVESORT_DEVICE void release_fence() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  finish_stores();
}

WAVESORT_DEVICE void acquire_fence() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); }

WAVESORT_DEVICE void prefetch(const void* /*address*/) {}

// HIP's own `__byte_perm` goes through private memory (AMD's "scratch").
WAVESORT_DEVICE u32 pick_bytes(u32 low, u32 high, u32 picks) {
  const u32 byte_selectors = (picks & 7) | (picks & 0x70) << 4 | (picks & 0x700) << 8 | (picks & 0x7000) << 12;
  return __builtin_amdgcn_perm(high, low, byte_selectors);
}

WAVESORT_DEVICE u32 opaque(u32 value) {
  asm volatile("" : "+v"(value));
  return value;
}

// Hiding the address would also hide from the compiler that it is in global memory.
template <class T>
WAVESORT_DEVICE T* opaque_address(T* address) {
  return address;
}

// A plain cast would give flat accesses. Those also count as LDS accesses, and so lengthen every wait for LDS.
template <class T>
WAVESORT_DEVICE T* device_pointer(u64 address) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-cstyle-cast, google-readability-casting): no other cast changes the space
  return (T*)reinterpret_cast<__attribute__((address_space(1))) T*>(address);
}

WAVESORT_DEVICE void assert_usage(bool /*condition*/, const char* /*format*/, auto... /*numbers*/) {}

WAVESORT_DEVICE void back_off() { __builtin_amdgcn_s_sleep(1); }

// Always inlined, because clang 15 gives every kernel the LDS of all the functions that are not inlined.
template <class T>
__device__ __forceinline__ T& block_memory() {
  if constexpr (trimmed_memory<T>) {
    extern __shared__ __attribute__((aligned(16))) unsigned char wavesort_block_memory[];
    return *reinterpret_cast<T*>(wavesort_block_memory);
  } else {
    __shared__ T memory;
    return memory;
  }
}

WAVESORT_DEVICE void wait_for_previous_kernel() {}
WAVESORT_DEVICE void let_next_kernel_start() {}

template <class Unit>
[[nodiscard]] hipError_t query_device(int device, device_info& info) {
  int lanes = 0;
  int multiprocessors = 0;
  hipError_t error = hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device);
  if (error == hipSuccess) {
    error = hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, device);
  }
  info = {lanes == 64 ? gpu_family::cdna : gpu_family::rdna, static_cast<unsigned>(multiprocessors), false};
  // Under ROCm 7.2 a Radeon's pool is reported to lose writes silently (ROCm/rocm-systems, reports 10943 and 11693).
  // The cause is in mapping memory, which a graph's allocations do too. On any GPU, HIP refuses to use the pool while
  // another blocking stream captures.
  const bool graphs_allocate = info.family == gpu_family::cdna && HIP_VERSION >= 50'500'000;
  info.pool = graphs_allocate ? pool_use::in_graphs : pool_use::never;
  return error;
}

inline std::size_t dynamic_bytes(launch_shape shape) {
  return shape.trimmed ? shape.shared_bytes - shape.unused_bytes : 0;
}

// The runtime divides one compute unit's LDS among the blocks, but a Radeon's multiprocessor is two such units.
template <class Argument>
[[nodiscard]] hipError_t query_occupancy(void (*kernel)(Argument), launch_shape shape, const device_info& info,
                                         int& blocks) {
  const hipError_t error = hipOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, reinterpret_cast<const void*>(kernel), static_cast<int>(shape.threads), dynamic_bytes(shape));
  if (info.family == gpu_family::rdna) blocks *= 2;
  return error;
}

static inline hipStream_t explicit_stream(hipStream_t stream) {
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
  if (stream == nullptr) return hipStreamPerThread;
#endif
  return stream;
}

// Before ROCm 7.1 a stream has no id, so its handle is used. A new stream may reuse the handle of a destroyed one, but
// the old stream's work has then ended, because `hipStreamDestroy` waits for it.
[[nodiscard]] inline hipError_t identify_stream(hipStream_t stream, u64& identity) {
#if HIP_VERSION >= 70'100'000
  unsigned long long id = 0;
  const hipError_t error = hipStreamGetId(stream, &id);
  identity = id;
  return error;
#else
  // The address of `errno` identifies a thread in every module, whereas each module may have its own copy of a
  // `thread_local` of ours.
  identity = stream == hipStreamPerThread ? reinterpret_cast<u64>(&errno) : reinterpret_cast<u64>(stream);
  return hipSuccess;
#endif
}

[[nodiscard]] inline hipError_t query_stream_device(hipStream_t stream, int& device) {
  if (stream != hipStreamPerThread) device = hipGetStreamDeviceId(stream);
  return device >= 0 ? hipSuccess : hipErrorInvalidHandle;
}

[[nodiscard]] inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes, hipHostMallocMapped | hipHostMallocCoherent);
}

// HIP's contexts have no id. But each allocation has an id that is never reused, and a reset frees all allocations.
class context_tag {
 public:
  [[nodiscard]] hipError_t tag_current() {
    const hipError_t error = hipMalloc(&allocation_, 1);
    return error != hipSuccess ? error : identify(id_);
  }

  [[nodiscard]] bool is_current() {
    u64 id = 0;
    if (__atomic_load_n(&has_ended_, __ATOMIC_RELAXED)) return false;
    const hipError_t error = identify(id);
    if (error != hipSuccess) static_cast<void>(hipGetLastError());
    if (error == hipSuccess && id == id_) return true;
    __atomic_store_n(&has_ended_, true, __ATOMIC_RELAXED);
    return false;
  }

 private:
  [[nodiscard]] hipError_t identify(u64& id) const {
    return hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, allocation_);
  }

  void* allocation_ = nullptr;
  u64 id_ = 0;
  bool has_ended_ = false;
};

// The stream writes a count to pinned memory. An event would not do, because it keeps a pointer to its stream:
// `hipEventQuery` reads a stream that has been destroyed, and ends any capture that the stream has begun since.
class stream_marker {
 public:
  [[nodiscard]] hipError_t record(hipStream_t stream) {
    if (reached_ == nullptr) {
      void* word = nullptr;
      if (const hipError_t error = allocate_pinned(&word, sizeof(u64)); error != hipSuccess) return error;
      reached_ = &(*static_cast<u64*>(word) = 0);
    }
    return hipStreamWriteValue64(stream, reached_, ++recorded_, 0);
  }

  [[nodiscard]] bool is_reached() const { return __atomic_load_n(reached_, __ATOMIC_ACQUIRE) == recorded_; }

 private:
  u64* reached_ = nullptr;
  u64 recorded_ = 0;
};

template <class Argument>
[[nodiscard]] hipError_t launch(void (*kernel)(Argument), launch_shape shape, hipStream_t stream, Argument argument) {
  void* arguments[] = {&argument};
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(shape.blocks), dim3(shape.threads), arguments,
                         dynamic_bytes(shape), stream);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
