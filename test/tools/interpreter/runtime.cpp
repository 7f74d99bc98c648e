// Stands in for libamdhip64, as far as wavesort, rocPRIM and the tests use it. There is one device. Work is done when
// it is submitted, or recorded if its stream is capturing.
#include <hip/hip_runtime_api.h>

#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "control.hpp"
#include "device_memory.hpp"
#include "launch.hpp"

struct ihipStream_t {
  unsigned long long id;
};

struct ihipGraph {
  std::vector<std::function<void()>> nodes;
};

struct hipGraphExec : ihipGraph {};

namespace wavesort::interpreter {
namespace {

constexpr unsigned most_block_threads = 1024;

struct registered_kernel {
  code_object* code;
  std::string name;
};

struct call_configuration {
  dim3 grid;
  dim3 block;
  std::size_t lds_bytes;
  hipStream_t stream;
};

/// Held by whatever uses the device or these tables.
std::recursive_mutex device_mutex;
std::deque<code_object> code_objects;
std::map<const void*, registered_kernel> kernels_by_stub;
std::map<hipStream_t, ihipGraph> captures;
unsigned long long last_stream_id = 0;

thread_local hipError_t last_error = hipSuccess;
thread_local call_configuration pushed;

/// As in ROCm 7, an error outlives later successes.
hipError_t fail(hipError_t error) { return last_error = error; }

template <class Work>
hipError_t locked(Work work) {
  const std::scoped_lock lock(device_mutex);
  work();
  return hipSuccess;
}

bool is_capturing(hipStream_t stream) {
  const std::scoped_lock lock(device_mutex);
  return captures.contains(stream);
}

hipError_t submit(hipStream_t stream, const std::function<void()>& work) {
  return locked([&] { is_capturing(stream) ? captures[stream].nodes.push_back(work) : work(); });
}

template <class T, class Value>
hipError_t answer(T* to, Value value) {
  *to = static_cast<T>(value);
  return hipSuccess;
}

}  // namespace
}  // namespace wavesort::interpreter

// HIP fixes these names, and they cannot stand in a namespace.
// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage, google-build-using-namespace)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
using namespace wavesort::interpreter;

extern "C" {

/// The wrapper is a word of magic and version, and then the address of a bundle.
void* __hipRegisterFatBinary(const u8* const* wrapper) { return &code_objects.emplace_back(wrapper[1]); }
void __hipUnregisterFatBinary(void* /*code*/) {}
void __hipRegisterVar() {}

void __hipRegisterFunction(code_object* code, const void* stub, const char* /*device_name*/, const char* name) {
  kernels_by_stub.try_emplace(stub, code, name);
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds_bytes, hipStream_t stream) {
  return answer(&pushed, call_configuration{grid, block, lds_bytes, stream});
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds_bytes, hipStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *lds_bytes = pushed.lds_bytes;
  return answer(stream, pushed.stream);
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** values, size_t lds_bytes,
                           hipStream_t stream) {
  const std::scoped_lock lock(device_mutex);
  const auto found = kernels_by_stub.find(stub);
  if (found == kernels_by_stub.end()) return fail(hipErrorInvalidDeviceFunction);
  const kernel& code = found->second.code->kernel_named(found->second.name);
  const launch work(code, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, lds_bytes, values);
  const u64 threads = u64{block.x} * block.y * block.z;
  const bool is_empty = threads == 0 || grid.x == 0 || grid.y == 0 || grid.z == 0;
  if (is_empty || threads > code.most_threads || work.lds_bytes > most_lds_bytes())
    return fail(hipErrorInvalidConfiguration);
  return submit(stream, [work] { work.run(); });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads, size_t lds_bytes) {
  const std::scoped_lock lock(device_mutex);
  const auto found = kernels_by_stub.find(stub);
  if (found == kernels_by_stub.end()) return fail(hipErrorInvalidDeviceFunction);
  const kernel& code = found->second.code->kernel_named(found->second.name);
  return answer(blocks, blocks_a_unit(code, static_cast<unsigned>(threads), lds_bytes));
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipPeekAtLastError() { return last_error; }
const char* hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }

const char* hipGetErrorName(hipError_t error) {
  static const std::map<hipError_t, const char*> names{
      {hipSuccess, "hipSuccess"},
      {hipErrorInvalidValue, "hipErrorInvalidValue"},
      {hipErrorOutOfMemory, "hipErrorOutOfMemory"},
      {hipErrorInvalidConfiguration, "hipErrorInvalidConfiguration"},
      {hipErrorInvalidDeviceFunction, "hipErrorInvalidDeviceFunction"},
      {hipErrorStreamCaptureUnsupported, "hipErrorStreamCaptureUnsupported"}};
  return names.contains(error) ? names.at(error) : "hipErrorUnknown";
}

hipError_t hipGetDevice(int* device) { return answer(device, 0); }
hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice); }
hipError_t hipGetDeviceCount(int* count) { return answer(count, 1); }
int hipGetStreamDeviceId(hipStream_t /*stream*/) { return 0; }
hipError_t hipDeviceSynchronize() { return hipSuccess; }
hipError_t hipDeviceReset() { return locked(release_all); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*device*/) {
  *properties = {};
  target.name.copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
  properties->warpSize = static_cast<int>(target.lanes);
  properties->multiProcessorCount = static_cast<int>(current_settings().compute_units);
  properties->maxThreadsPerBlock = most_block_threads;
  properties->sharedMemPerBlock = most_lds_bytes();
  properties->asicRevision = 2;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int /*device*/) {
  if (attribute == hipDeviceAttributeWarpSize) return answer(value, target.lanes);
  if (attribute == hipDeviceAttributeMultiprocessorCount) return answer(value, current_settings().compute_units);
  stop("the device attribute " + std::to_string(attribute) + " is not implemented");
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  *total = device_memory_bytes;
  return locked([&] { *available = free_bytes(); });
}

hipError_t hipMalloc(void** pointer, size_t bytes) {
  const std::scoped_lock lock(device_mutex);
  return bytes > free_bytes() ? fail(hipErrorOutOfMemory) : answer(pointer, allocate(bytes));
}

hipError_t hipFree(void* pointer) {
  return locked([&] { release(pointer); });
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream) {
  if (!is_capturing(stream)) stop("outside a graph, HIP may refuse hipMallocAsync because of another stream's capture");
  if (target.generation >= 10) stop("hipMallocAsync is reported to lose writes on a Radeon");
  return hipMalloc(pointer, bytes);
}

/// A graph keeps the memory for as long as it lives.
hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  return submit(stream, [kept = std::shared_ptr<void>(pointer, hipFree)] {});
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return locked([&] { *pointer = allocate_pinned(bytes); });
}

/// No address is used twice, so it serves as the id.
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  if (attribute != HIP_POINTER_ATTRIBUTE_BUFFER_ID) stop("only the pointer attribute BUFFER_ID is implemented");
  const std::scoped_lock lock(device_mutex);
  if (!is_allocated(address_of(pointer), 1)) return fail(hipErrorInvalidValue);
  return answer(static_cast<u32*>(value), address_of(pointer) >> 12);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* found, const void* pointer) {
  return locked([&] {
    *found = {};
    if (is_allocated(address_of(pointer), 1) || is_mapped(address_of(pointer), 1))
      found->devicePointer = const_cast<void*>(pointer);
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/, hipStream_t stream) {
  return submit(stream, [=] { std::memmove(to, from, bytes); });
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, bytes, kind, nullptr);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, kind, stream);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return submit(stream, [=] { std::memset(to, value, bytes); });
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return hipMemsetAsync(to, value, bytes, nullptr); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return locked([&] { *stream = new ihipStream_t{++last_stream_id}; });
}
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }

hipError_t hipStreamGetId(hipStream_t stream, unsigned long long* id) {
  return answer(id, stream != nullptr ? stream->id : 0);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* to, uint64_t value, unsigned /*flags*/) {
  return submit(stream, [=] { std::memcpy(to, &value, sizeof value); });
}

hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return is_capturing(stream) ? fail(hipErrorStreamCaptureUnsupported) : hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  static thread_local hipStreamCaptureMode current = hipStreamCaptureModeGlobal;
  return answer(mode, std::exchange(current, *mode));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return answer(status, is_capturing(stream) ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return locked([&] { captures[stream] = {}; });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  if (!is_capturing(stream)) return fail(hipErrorInvalidValue);
  return locked([&] { *graph = new ihipGraph(std::move(captures.extract(stream).mapped())); });
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* /*nodes*/, size_t* count) {
  return answer(count, graph->nodes.size());
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* /*bad_node*/,
                               char* /*log*/, size_t /*log_bytes*/) {
  return answer(executable, new hipGraphExec{*graph});
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return locked([&] {
    for (const auto& node : executable->nodes) static_cast<void>(submit(stream, node));
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  delete executable;
  return hipSuccess;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage, google-build-using-namespace)
