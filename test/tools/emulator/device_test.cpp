// The results of device functions, and shared memory.
#include <array>
#include <bit>
#include <climits>

#include "fixture.hpp"

namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test {
namespace {

using EmulatorDevice = fixture;

// Kernels run on the calling thread, so GoogleTest's macros work inside them.
template <unsigned Width>
__global__ void check_groups(int /*unused*/) {
  const unsigned lane = threadIdx.x % Width;
  const unsigned first = threadIdx.x - lane;
  const unsigned present = min(Width, blockDim.x - first);
  const auto from = [=](unsigned source) { return source < present ? first + source : poison; };
  lane_mask thirds = 0;
  for (unsigned i = 0; i < present; ++i) thirds |= lane_mask{(first + i) % 3 == 0} << i;

  // Groups make different numbers of calls, so none can depend on another.
  for (unsigned round = 0; round <= first / Width % 3; ++round) {
    EXPECT_EQ(ballot<Width>(threadIdx.x % 3 == 0), thirds);
    EXPECT_EQ(shuffle<Width>(threadIdx.x, lane + 3), from((lane + 3) % Width));
    EXPECT_EQ(shuffle_xor<Width>(threadIdx.x, Width / 2), from(lane ^ (Width / 2)));
    EXPECT_EQ(shuffle_up<Width>(threadIdx.x, 2), from(lane < 2 ? lane : lane - 2));
  }
  const unsigned id = lane_id();
  EXPECT_EQ(id, threadIdx.x % wave_size);
  EXPECT_EQ(wave_inclusive_sum(id), id * (id + 1) / 2);
  EXPECT_EQ(wave_max(id * 5 % wave_size), threadIdx.x - id + wave_size <= blockDim.x ? wave_size - 1 : poison);
}

TEST_F(EmulatorDevice, GroupOperationsInWholeAndShortWaves) {
  for (const auto kernel : {check_groups<1>, check_groups<4>, check_groups<16>, check_groups<wave_size>}) {
    for (const unsigned threads : {1U, 2 * wave_size + 7, 1024U}) {
      EXPECT_EQ(launch(kernel, {2, threads}, nullptr, 0), hipSuccess);
    }
  }
}

__global__ void check_hip_wave_functions() {
  const unsigned lane = threadIdx.x;
  EXPECT_EQ(__shfl(lane * 0.5, 3, 8), (lane - lane % 8 + 3) * 0.5);
  EXPECT_EQ(__shfl_down(u64{lane} << 40, 2, 16), u64{lane % 16 < 14 ? lane + 2 : lane} << 40);
  EXPECT_EQ(__shfl_up(lane, 1), lane == 0 ? 0 : lane - 1);
  EXPECT_EQ(__shfl_xor(lane, 5), lane ^ 5);
  if (lane >= 8) return;
  if (lane % 2 == 0) {
    EXPECT_EQ(__ballot(1), 0x55U);
  }
  EXPECT_EQ(__ballot(lane != 1), 0xfdU);
  EXPECT_TRUE(__all(lane < 8));
  EXPECT_FALSE(__all(lane < 7));
  EXPECT_TRUE(__any(lane == 7));
  EXPECT_FALSE(__any(lane == 8));
}

TEST_F(EmulatorDevice, HipWaveFunctionsTakeTheActiveLanes) {
  hipLaunchKernelGGL(check_hip_wave_functions, 3, wave_size, 0, nullptr);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

__global__ void visit_in_three_dimensions(u32* visits) {
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  EXPECT_EQ(lane_id(), thread % wave_size);
  EXPECT_EQ(__syncthreads_count(threadIdx.y == 1), 35);
  EXPECT_TRUE(__syncthreads_or(thread == 104));
  EXPECT_FALSE(__syncthreads_or(thread == 105));
  EXPECT_TRUE(__syncthreads_and(thread < 105));
  EXPECT_FALSE(__syncthreads_and(thread < 104));
  ++visits[((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * 105 + thread];
}

TEST_F(EmulatorDevice, ThreeDimensionsAndVotingBarriers) {
  constexpr std::size_t threads = std::size_t{24} * 105;
  const buffer visits(threads);
  hipLaunchKernelGGL(visit_in_three_dimensions, dim3(2, 3, 4), dim3(5, 3, 7), 0, nullptr, visits);
  EXPECT_EQ(visits.values(), std::vector<u32>(threads, 1));
}

template <class T>
__global__ void keep_shared_values(T* active, T* most_active) {
  __shared__ T fixed;
  HIP_DYNAMIC_SHARED(T, dynamic)
  if (threadIdx.x == 0) {
    EXPECT_EQ(fixed, poison);
    EXPECT_EQ(dynamic[1], poison);
    fixed = dynamic[1] = blockIdx.x;
    atomicMax(most_active, atomicAdd(active, 1) + 1);
  }
  __syncthreads();
  back_off();
  EXPECT_EQ(fixed, blockIdx.x);
  EXPECT_EQ(dynamic[1], blockIdx.x);
  if (threadIdx.x == 0) atomicSub(active, 1);
}

TEST_F(EmulatorDevice, SharedMemoryIsPoisonedAndPrivateToEachResidentBlock) {
  emulator::set_resident_blocks(3);
  const buffer counts(2);
  hipLaunchKernelGGL(keep_shared_values, 200, 40, 2 * sizeof(u32), nullptr, counts + 0, counts + 1);
  EXPECT_EQ(counts.values(), (std::vector<u32>{0, 3}));
}

__global__ void use_large_frame(u32* sums) {
  std::array<volatile u32, 24576> frame;
  for (volatile u32& each : frame) each = threadIdx.x;
  __syncthreads();
  for (const volatile u32& each : frame) sums[threadIdx.x] += each;
}

TEST_F(EmulatorDevice, FramesOf96KiBFit) {
  const buffer sums(3);
  hipLaunchKernelGGL(use_large_frame, 1, 3, 0, nullptr, sums);
  EXPECT_EQ(sums.values(), (std::vector<u32>{0, 24576, 49152}));
}

struct totals {
  int wrapped = INT_MAX, least = 0;
  unsigned long ored = 0, anded = ~0UL;
  unsigned long long xored = 0;
  unsigned swaps = 0;
  float sum = 0;
};

__global__ void collide(totals* out) {
  atomicAdd(&out->wrapped, 1);
  atomicMin(&out->least, -static_cast<int>(threadIdx.x));
  atomicOr(&out->ored, 1UL << threadIdx.x);
  atomicAnd(&out->anded, ~(1UL << threadIdx.x));
  atomicXor(&out->xored, 3ULL << threadIdx.x);
  atomicAdd(&out->sum, 0.5F);
  for (unsigned seen = 0, old = 0; (old = atomicCAS(&out->swaps, seen, seen + 1)) != seen;) seen = old;
}

TEST_F(EmulatorDevice, Atomics) {
  const buffer<totals> memory(1);
  totals& out = memory[0] = {};
  hipLaunchKernelGGL(collide, 3, 40, 0, nullptr, memory);
  EXPECT_EQ(out.wrapped, INT_MIN + 119);
  EXPECT_EQ(out.least, -39);
  EXPECT_EQ(out.ored, 0xffffffffffU);
  EXPECT_EQ(out.anded, ~out.ored);
  EXPECT_EQ(out.xored, 0x10000000001U);
  EXPECT_EQ(out.sum, 60.0F);
  EXPECT_EQ(out.swaps, 120U);
}

TEST_F(EmulatorDevice, BitFunctions) {
  EXPECT_EQ(__popcll(0xf00000001), 5U);
  EXPECT_EQ(__clz(0), 32);
  EXPECT_EQ(__clzll(1ULL << 40), 23);
  EXPECT_EQ(__ffs(0), 0U);
  EXPECT_EQ(__ffsll(1ULL << 63), 64U);
  EXPECT_EQ(__brev(0x12345678), 0x1e6a2c48U);
  EXPECT_EQ(__umulhi(~0U, 16), 15U);
  EXPECT_EQ(__umul64hi(~0ULL, 16), 15U);
  EXPECT_EQ(__float_as_uint(-2.0F), 0xc0000000U);
}

// Every value below `infinity` must survive a round trip, and every midpoint go to the even neighbour.
template <class Half>
void check_rounding(u16 infinity) {
  const auto value = [](unsigned bits) { return static_cast<float>(std::bit_cast<Half>(static_cast<u16>(bits))); };
  const auto bits_of = [](float wide) -> unsigned { return std::bit_cast<u16>(Half(wide)); };
  for (unsigned bits = 0; bits + 1 < infinity; ++bits) {
    const float middle = value(bits) + (value(bits + 1) - value(bits)) / 2;
    ASSERT_EQ(bits_of(-value(bits)), bits | 0x8000);
    ASSERT_EQ(bits_of(middle), bits + bits % 2);
    ASSERT_EQ(bits_of(std::nextafter(middle, 0.0F)), bits);
    ASSERT_EQ(bits_of(std::nextafter(middle, INFINITY)), bits + 1);
  }
  EXPECT_EQ(value(infinity | 0x8000U), -INFINITY);
  EXPECT_EQ(bits_of(3.4e38F), infinity);
  EXPECT_TRUE(std::isnan(value(bits_of(std::bit_cast<float>(0x7f800001U)))));
}

TEST_F(EmulatorDevice, SixteenBitFloatsRoundToNearestEven) {
  check_rounding<__half>(0x7c00);
  check_rounding<hip_bfloat16>(0x7f80);
  EXPECT_EQ(__half_as_ushort(1.5F), 0x3e00);
  EXPECT_EQ(__half_as_ushort(65520.0F), 0x7c00);
  EXPECT_EQ(__half2float(__ushort_as_half(1)), 0x1p-24F);
  EXPECT_EQ(hip_bfloat16(1.5F).data, 0x3fc0);
}

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test
