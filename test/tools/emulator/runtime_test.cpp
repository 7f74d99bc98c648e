// The host side: memory, limits, graphs, injected failures and host threads.
#include <array>
#include <set>
#include <thread>

#include "fixture.hpp"

namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test {
namespace {

using EmulatorRuntime = fixture;

__global__ void add(u32* values, u32 amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void copy_one(u32* to, const u32* from, int index) { to[index] = from[index]; }
__global__ void nothing(int /*unused*/) {}
__global__ void write_shared(unsigned index) { (&block_memory<u32>())[index] = 0; }

// AddressSanitizer ends the process at the access; without it, the emulator's guards fail the launch.
template <class Launch>
void expect_overrun(Launch run, const char* words) {
  if (emulator::under_asan) {
    EXPECT_DEATH((void)run(), "AddressSanitizer");
  } else {
    EXPECT_EQ(run(), hipErrorIllegalAddress);
    EXPECT_TRUE(fault_mentions(words));
  }
}

TEST_F(EmulatorRuntime, OutOfBoundsWriteIsReported) {
  const buffer from(5);
  const buffer to(5);
  const auto copy = [&](int index) {
    hipLaunchKernelGGL(copy_one, 1, 1, 0, nullptr, to, from, index);
    return hipDeviceSynchronize();
  };
  expect_overrun([&] { return copy(5); }, "offset 20 of an allocation of 20 bytes");
  expect_overrun([&] { return copy(-1); }, "offset -4 of");
  EXPECT_EQ(copy(4), hipSuccess);
}

TEST_F(EmulatorRuntime, SharedMemoryOverrunIsReported) {
  expect_overrun([] { return launch(write_shared, {1, 1, 8}, nullptr, 2U); }, "end of shared memory");
  EXPECT_EQ(launch(write_shared, {1, 1, 8}, nullptr, 1U), hipSuccess);
  EXPECT_EQ(launch(write_shared, {1, 1, 3}, nullptr, 0U), hipErrorLaunchFailure);
  EXPECT_TRUE(fault_mentions("block_memory"));
}

TEST_F(EmulatorRuntime, AllocationsArePoisonedCountedAndChecked) {
  const std::size_t before = emulator::live_allocations();
  u32* values = nullptr;
  EXPECT_EQ(hipMalloc(&values, ~std::size_t{0}), hipErrorOutOfMemory);
  ASSERT_EQ(hipMalloc(&values, 8), hipSuccess);
  EXPECT_EQ(values[1], poison);
  EXPECT_EQ(emulator::live_allocations(), before + 1);
  EXPECT_EQ(hipMemsetAsync(values + 1, 0, 5), hipErrorInvalidValue);
  std::array<u32, 3> host{};
  EXPECT_EQ(hipMemcpy(host.data(), values, 12, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(values + 1), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(values), hipSuccess);
}

hipPointerAttribute_t attributes_of(const void* pointer) {
  hipPointerAttribute_t attributes{};
  EXPECT_EQ(hipPointerGetAttributes(&attributes, pointer), hipSuccess);
  return attributes;
}

TEST_F(EmulatorRuntime, RegisteredMemoryIsMappedUntilItIsUnregistered) {
  std::array<u32, 4> host{};
  u32* mapped = nullptr;
  const std::size_t allocations = emulator::live_allocations();
  emulator::fail_call(1, hipErrorOutOfMemory);
  EXPECT_EQ(hipHostRegister(&host[1], 8, hipHostRegisterMapped), hipErrorOutOfMemory);
  EXPECT_EQ(hipHostGetDevicePointer(&mapped, &host[1], 0), hipErrorInvalidValue);
  ASSERT_EQ(hipHostRegister(&host[1], 8, hipHostRegisterMapped), hipSuccess);
  EXPECT_EQ(emulator::live_allocations(), allocations);
  EXPECT_EQ(hipHostRegister(host.data(), 5, 0), hipErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(hipHostRegister(&host[2], 8, 0), hipErrorHostMemoryAlreadyRegistered);

  ASSERT_EQ(hipHostGetDevicePointer(&mapped, &host[2], 0), hipSuccess);
  hipLaunchKernelGGL(add, 1, 1, 0, nullptr, mapped, 7);
  EXPECT_EQ(host[2], 7U);
  EXPECT_EQ(attributes_of(&host[2]).type, hipMemoryTypeHost);
  EXPECT_EQ(attributes_of(&host[2]).devicePointer, mapped);
  EXPECT_EQ(attributes_of(&host[3]).type, hipMemoryTypeUnregistered);

  EXPECT_EQ(hipHostUnregister(&host[2]), hipErrorHostMemoryNotRegistered);
  EXPECT_EQ(hipHostUnregister(&host[1]), hipSuccess);
  EXPECT_EQ(attributes_of(&host[2]).devicePointer, nullptr);
}

TEST_F(EmulatorRuntime, ResetEndsAllocationsAndRegistrations) {
  u32 host = 0;
  u32* device = nullptr;
  u32* managed = nullptr;
  ASSERT_EQ(hipHostRegister(&host, 4, 0), hipSuccess);
  ASSERT_EQ(hipMalloc(&device, 8), hipSuccess);
  ASSERT_EQ(hipMallocManaged(&managed, 8), hipSuccess);
  EXPECT_EQ(attributes_of(device + 1).type, hipMemoryTypeDevice);
  EXPECT_EQ(attributes_of(managed).type, hipMemoryTypeManaged);
  EXPECT_EQ(hipDeviceReset(), hipSuccess);
  EXPECT_EQ(attributes_of(&host).type, hipMemoryTypeUnregistered);
  EXPECT_EQ(attributes_of(device).type, hipMemoryTypeUnregistered);
  EXPECT_EQ(emulator::live_allocations(), 0U);
}

TEST_F(EmulatorRuntime, StreamIdsAreNeverReused) {
  std::set<unsigned long long> seen;
  unsigned long long id = 0;
  ASSERT_EQ(hipStreamGetId(nullptr, &id), hipSuccess);
  seen.insert(id);
  for (int i = 0; i < 3; ++i) {
    hipStream_t stream = nullptr;
    ASSERT_EQ(hipStreamCreate(&stream), hipSuccess);
    EXPECT_EQ(hipStreamGetId(stream, &id), hipSuccess);
    EXPECT_TRUE(seen.insert(id).second);
    EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
  }
}

__global__ void fill_40_kib(int /*unused*/) {
  __shared__ std::array<volatile u8, 40960> bytes;
  bytes[threadIdx.x] = 1;
}

TEST_F(EmulatorRuntime, LaunchLimitsHold) {
  constexpr std::size_t most = (emulator::is_nvidia ? 227 : 64) * 1024;
  const u64 before = emulator::launch_count();
  for (const launch_shape shape : {launch_shape{0, 64}, {1, 0}, {1, 1025}, {1U << 22, 1024}, {1, 64, most + 1}}) {
    EXPECT_EQ(launch(nothing, shape, nullptr, 0), hipErrorInvalidConfiguration);
  }
  hipLaunchKernelGGL(nothing, dim3(1U << 31, 1U << 31, 4), 1, 0, nullptr, 0);
  EXPECT_TRUE(fault_mentions("2^32"));
  EXPECT_EQ(emulator::launch_count(), before);
  EXPECT_EQ(launch(nothing, {2, 1024, most}, nullptr, 0), hipSuccess);
  EXPECT_EQ(emulator::launch_count(), before + 1);
  EXPECT_EQ(launch(fill_40_kib, {1, 1, most - 40960}, nullptr, 0), hipSuccess);
  EXPECT_EQ(launch(fill_40_kib, {1, 1, most - 40959}, nullptr, 0), hipErrorInvalidConfiguration);
}

TEST_F(EmulatorRuntime, DeviceQueryFollowsTheSettings) {
  emulator::set_multiprocessors(7);
  device_info info;
  ASSERT_EQ(query_device<void>(0, info), hipSuccess);
  EXPECT_EQ(info.multiprocessors, 7U);
  EXPECT_EQ(info.family == gpu_family::hopper, emulator::is_nvidia);
  EXPECT_EQ(info.family == gpu_family::cdna, WAVESORT_EMULATED_WAVE_SIZE == 64);
  EXPECT_EQ(hipSetDevice(1), hipErrorInvalidDevice);
  EXPECT_STREQ(hipGetErrorName(hipGetLastError()), "hipErrorInvalidDevice");
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess);
}

TEST_F(EmulatorRuntime, InjectionFailsExactlyTheChosenCall) {
  const buffer value(1);
  for (unsigned k = 1; k <= 5; ++k) {
    value[0] = 0;
    void* memory = nullptr;
    device_info info;
    const u64 calls = emulator::call_count();
    const u64 launches = emulator::launch_count();
    emulator::fail_call(k, hipErrorNotReady);
    const std::array errors{hipMallocAsync(&memory, 4, nullptr), hipMemsetAsync(value, 1, 1),
                            launch(nothing, {1, 1}, nullptr, 0), query_device<void>(0, info)};
    for (unsigned i = 0; i < 4; ++i) EXPECT_EQ(errors[i], i + 1 == k ? hipErrorNotReady : hipSuccess);
    EXPECT_EQ(memory == nullptr, k == 1);
    EXPECT_EQ(value[0] == 0, k == 2);
    EXPECT_EQ(emulator::launch_count() == launches, k == 3);
    EXPECT_EQ(emulator::failure_pending(), k == 5);
    EXPECT_EQ(emulator::call_count(), calls + 4);
    EXPECT_EQ(hipFree(memory), hipSuccess);
  }
}

__global__ void reverse(u32* values) {
  __shared__ std::array<u32, 128> staged;
  EXPECT_EQ(staged[threadIdx.x], poison);
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[127 - threadIdx.x] + 1;
}

TEST_F(EmulatorRuntime, HostThreadsShareTheDeviceButNotTheirErrors) {
  EXPECT_EQ(hipSetDevice(1), hipErrorInvalidDevice);
  std::array<std::thread, 4> threads;
  for (std::thread& each : threads) {
    each = std::thread([] {
      const buffer values(128);
      for (int i = 0; i < 50; ++i) hipLaunchKernelGGL(reverse, 1, 128, 0, nullptr, values);
      EXPECT_EQ(hipGetLastError(), hipSuccess);
      EXPECT_EQ(values.values(), std::vector<u32>(128, 50));
    });
  }
  for (std::thread& each : threads) each.join();
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
}

class EmulatorGraph : public fixture {
 protected:
  void SetUp() override { ASSERT_EQ(hipStreamCreate(&stream), hipSuccess); }
  void TearDown() override {
    EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
    fixture::TearDown();
  }

  /// Ends the capture. The executable outlives its graph.
  hipGraphExec_t instantiate(std::size_t expected_nodes) {
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    std::size_t nodes = 0;
    EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipSuccess);
    EXPECT_EQ(hipGraphGetNodes(graph, nullptr, &nodes), hipSuccess);
    EXPECT_EQ(nodes, expected_nodes);
    EXPECT_EQ(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0), hipSuccess);
    EXPECT_EQ(hipGraphDestroy(graph), hipSuccess);
    return executable;
  }

  hipStream_t stream = nullptr;
};

TEST_F(EmulatorGraph, ReplaysOnNewData) {
  const buffer in(2);
  const buffer out(2);
  const std::size_t allocations = emulator::live_allocations();
  ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipSuccess);
  u32* scratch = nullptr;
  EXPECT_EQ(hipMallocAsync(&scratch, 8, stream), hipSuccess);
  EXPECT_EQ(hipMemcpyAsync(scratch, in, 4, hipMemcpyDefault, stream), hipSuccess);
  EXPECT_EQ(hipMemsetAsync(scratch + 1, 1, 4, stream), hipSuccess);
  for (u32 amount = 1; amount <= 2; ++amount) hipLaunchKernelGGL(add, 2, 1, 0, stream, scratch, amount);
  EXPECT_EQ(hipMemcpyAsync(out, scratch, 8, hipMemcpyDefault, stream), hipSuccess);
  EXPECT_EQ(hipFreeAsync(scratch, stream), hipSuccess);
  hipGraphExec_t executable = instantiate(7);
  EXPECT_EQ(out.values(), (std::vector<u32>{0, 0}));

  for (const u32 input : {10U, 20U}) {
    in[0] = input;
    EXPECT_EQ(hipGraphLaunch(executable, stream), hipSuccess);
    EXPECT_EQ(out.values(), (std::vector<u32>{input + 3, 0x01010104}));
    EXPECT_EQ(emulator::live_allocations(), allocations);
  }
  EXPECT_EQ(hipGraphExecDestroy(executable), hipSuccess);
}

TEST_F(EmulatorGraph, EventsBringAnotherStreamIntoTheCapture) {
  const buffer value(1);
  hipStream_t side = nullptr;
  hipEvent_t event = nullptr;
  ASSERT_EQ(hipStreamCreateWithFlags(&side, hipStreamNonBlocking), hipSuccess);
  ASSERT_EQ(hipEventCreate(&event), hipSuccess);
  ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipSuccess);
  EXPECT_EQ(hipEventRecord(event, stream), hipSuccess);
  EXPECT_EQ(hipStreamWaitEvent(side, event, 0), hipSuccess);
  hipLaunchKernelGGL(add, 1, 1, 0, side, value, 5);
  EXPECT_EQ(hipEventRecord(event, side), hipSuccess);
  EXPECT_EQ(hipStreamWaitEvent(stream, event, 0), hipSuccess);
  hipGraphExec_t executable = instantiate(1);

  hipLaunchKernelGGL(add, 1, 1, 0, side, value, 1);
  EXPECT_EQ(value[0], 1U);
  EXPECT_EQ(hipGraphLaunch(executable, stream), hipSuccess);
  EXPECT_EQ(value[0], 6U);
  EXPECT_EQ(hipGraphExecDestroy(executable), hipSuccess);
  EXPECT_EQ(hipEventDestroy(event), hipSuccess);
  EXPECT_EQ(hipStreamDestroy(side), hipSuccess);
}

TEST_F(EmulatorGraph, SynchronisingCallInvalidatesTheCapture) {
  const buffer value(1);
  const auto expect_refused = [&](auto call, hipError_t error) {
    ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipSuccess);
    EXPECT_EQ(call(), error);
    EXPECT_EQ(launch(nothing, {1, 1}, stream, 0), hipErrorStreamCaptureInvalidated);
    hipGraph_t graph = nullptr;
    EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
    EXPECT_EQ(launch(nothing, {1, 1}, stream, 0), hipSuccess);
  };
  u32 host = 0;
  void* memory = nullptr;
  expect_refused([&] { return hipStreamSynchronize(stream); }, hipErrorStreamCaptureUnsupported);
  expect_refused([&] { return hipDeviceSynchronize(); }, hipErrorStreamCaptureUnsupported);
  expect_refused([&] { return hipMalloc(&memory, 4); }, hipErrorStreamCaptureUnsupported);
  expect_refused([&] { return hipHostRegister(&host, 4, 0); }, hipErrorStreamCaptureUnsupported);
  expect_refused([&] { return hipMemcpy(&host, value, 4, hipMemcpyDeviceToHost); }, hipErrorStreamCaptureUnsupported);
  expect_refused([&] { return launch(nothing, {1, 1}, nullptr, 0); }, hipErrorStreamCaptureImplicit);
}

TEST_F(EmulatorGraph, AThreadsOwnModeMayAllowUnsafeCalls) {
  const auto register_in = [](hipStreamCaptureMode mode) {
    u32 host = 0;
    EXPECT_EQ(hipThreadExchangeStreamCaptureMode(&mode), hipSuccess);
    EXPECT_EQ(mode, hipStreamCaptureModeGlobal);
    hipError_t error = hipHostRegister(&host, 4, hipHostRegisterMapped);
    if (error == hipSuccess) error = hipHostUnregister(&host);
    EXPECT_EQ(hipThreadExchangeStreamCaptureMode(&mode), hipSuccess);
    return error;
  };
  ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipSuccess);
  EXPECT_EQ(register_in(hipStreamCaptureModeRelaxed), hipSuccess);
  std::thread([&] { EXPECT_EQ(register_in(hipStreamCaptureModeThreadLocal), hipSuccess); }).join();
  EXPECT_EQ(register_in(hipStreamCaptureModeThreadLocal), hipErrorStreamCaptureUnsupported);
  hipGraph_t graph = nullptr;
  EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
}

TEST_F(EmulatorGraph, ThreadLocalCaptureLeavesOtherThreadsFree) {
  ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal), hipSuccess);
  std::thread([] {
    void* memory = nullptr;
    EXPECT_EQ(hipMalloc(&memory, 4), hipSuccess);
    EXPECT_EQ(hipFree(memory), hipSuccess);
  }).join();
  EXPECT_EQ(hipGraphExecDestroy(instantiate(0)), hipSuccess);
}

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::detail::emulator_test
