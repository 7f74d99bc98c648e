// HIP's host functions, for the emulated GPU.
#pragma once

#include <cstdio>
#include <ctime>
#include <hip/emulator/queue.hpp>
#include <utility>

struct hipGraphExec {
  hipGraph_t graph;
};

namespace wavesort::emulator {

/// Runs the body of a runtime call under the lock, and keeps its error for `hipGetLastError`.
template <class Body>
hipError_t runtime_call(Body body) {
  const machine_lock lock;
  return note(body());
}

template <class T>
hipError_t answer(T* out, T value) {
  if (out == nullptr) return hipErrorInvalidValue;
  *out = value;
  return hipSuccess;
}

template <class T>
hipError_t allocate_typed(T** pointer, std::size_t bytes, hipMemoryType type, const hipStream_t* queue = nullptr) {
  if (pointer == nullptr) return note(hipErrorInvalidValue);
  const machine_lock lock;
  void* made = nullptr;
  const hipError_t error = allocate(made, bytes, type, queue);
  *pointer = static_cast<T*>(made);
  return note(error);
}

inline bool is_device(int device) { return device >= 0 && device < machine.devices; }

inline hipError_t admit_query(int device) {
  const hipError_t error = fallible_call();
  return error == hipSuccess && !is_device(device) ? hipErrorInvalidDevice : error;
}

inline u64& null_stream_id() { return machine.null_stream_ids[static_cast<unsigned>(current_device)]; }

/// What a query answers, where the wait that it stands for gave `waited`.
inline hipError_t as_query(hipError_t waited) {
  const machine_lock lock;
  return waited == hipSuccess && machine.streams_are_busy ? hipErrorNotReady : waited;
}

inline hipError_t blocking_transfer(const node& work) {
  hipError_t error = check_unsafe_call();
  if (error == hipSuccess) error = submit_transfer(work, nullptr);
  return error != hipSuccess ? error : take(unreported_fault);
}

inline hipMemoryType memory_type_at(const void* address) {
  return the<host_registry>().overlaps(address, 1) ? hipMemoryTypeHost : the<device_heap>().type_at(address);
}

inline graph* capture_of_event(const event& marker) {
  for (const stream* each : the<capture_list>().streams) {
    if (each->capture->capture_id == marker.capture_id) return each->capture;
  }
  return nullptr;
}

}  // namespace wavesort::emulator

namespace wavesort::emulator::api {

// Errors

inline const char* hipGetErrorName(hipError_t error) {
#define WAVESORT_ERROR_NAME(name, value, text) \
  if (error == (name)) return #name;
  WAVESORT_HIP_ERRORS(WAVESORT_ERROR_NAME)
#undef WAVESORT_ERROR_NAME
  return "hipErrorUnknown";
}

inline const char* hipGetErrorString(hipError_t error) {
#define WAVESORT_ERROR_TEXT(name, value, text) \
  if (error == (name)) return text;
  WAVESORT_HIP_ERRORS(WAVESORT_ERROR_TEXT)
#undef WAVESORT_ERROR_TEXT
  return "unknown error";
}

inline hipError_t hipGetLastError() { return take(last_error); }
inline hipError_t hipPeekAtLastError() { return last_error; }

// The device

inline hipError_t hipGetDeviceCount(int* count) {
  return runtime_call([=] { return answer(count, machine.devices); });
}

inline hipError_t hipGetDevice(int* device) { return note(answer(device, current_device)); }
inline hipError_t hipSetDevice(int device) {
  return runtime_call([=] { return is_device(device) ? answer(&current_device, device) : hipErrorInvalidDevice; });
}

inline hipError_t hipDriverGetVersion(int* version) { return note(answer(version, 0)); }
inline hipError_t hipRuntimeGetVersion(int* version) { return note(answer(version, 0)); }

inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return runtime_call([=] {
    if (const hipError_t error = admit_query(device); error != hipSuccess) return error;
    switch (attribute) {
      case hipDeviceAttributeWarpSize:
        return answer<int>(value, lanes_per_wave);
      case hipDeviceAttributeMultiprocessorCount:
        return answer(value, static_cast<int>(machine.multiprocessors));
      case hipDeviceAttributeMaxThreadsPerBlock:
        return answer<int>(value, max_block_threads);
      case hipDeviceAttributeMaxSharedMemoryPerBlock:
        return answer(value, static_cast<int>(machine.shared_bytes));
    }
    return hipErrorInvalidValue;
  });
}

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return runtime_call([=] {
    if (const hipError_t error = admit_query(device); error != hipSuccess) return error;
    return answer(properties, {"wavesort emulator", "emulator", machine.memory_bytes, machine.shared_bytes,
                               lanes_per_wave, max_block_threads, static_cast<int>(machine.multiprocessors), 0, 0, 0});
  });
}

inline hipError_t hipDeviceSynchronize() {
  return runtime_call([] {
    hipError_t error = hipSuccess;
    for (const stream* each : the<capture_list>().streams) error = invalidate(*each->capture);
    return error != hipSuccess ? error : take(unreported_fault);
  });
}

/// Frees the current device's memory and forgets all registrations. Streams, events and graphs must still be destroyed.
inline hipError_t hipDeviceReset() {
  return runtime_call([] {
    if (const hipError_t error = check_unsafe_call(); error != hipSuccess) return error;
    the<device_heap>().clear();
    the<host_registry>().clear();
    null_stream_id() = ++machine.last_stream_id;
    unreported_fault = hipSuccess;
    return hipSuccess;
  });
}

// Memory

template <class T>
hipError_t hipMalloc(T** pointer, std::size_t bytes) {
  return allocate_typed(pointer, bytes, hipMemoryTypeDevice);
}

template <class T>
hipError_t hipMallocAsync(T** pointer, std::size_t bytes, hipStream_t queue) {
  return allocate_typed(pointer, bytes, hipMemoryTypeDevice, &queue);
}

template <class T>
hipError_t hipMallocManaged(T** pointer, std::size_t bytes, unsigned /*flags*/ = 1) {
  return allocate_typed(pointer, bytes, hipMemoryTypeManaged);
}

template <class T>
hipError_t hipHostMalloc(T** pointer, std::size_t bytes, unsigned /*flags*/ = 0) {
  return allocate_typed(pointer, bytes, hipMemoryTypeHost);
}

inline hipError_t hipFree(void* pointer) {
  return runtime_call([=] { return deallocate(pointer, nullptr); });
}

inline hipError_t hipFreeAsync(void* pointer, hipStream_t queue) {
  return runtime_call([&] { return deallocate(pointer, &queue); });
}

inline hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

inline hipError_t hipHostRegister(void* start, std::size_t bytes, unsigned flags) {
  return runtime_call([=] {
    hipError_t error = fallible_call();
    if (error == hipSuccess) error = check_unsafe_call();
    if (error != hipSuccess) return error;
    const bool allocated = the<device_heap>().type_at(start) != hipMemoryTypeUnregistered;
    if (start == nullptr || bytes == 0 || allocated || flags > (hipHostRegisterPortable | hipHostRegisterMapped)) {
      return hipErrorInvalidValue;
    }
    if (the<host_registry>().overlaps(start, bytes)) return hipErrorHostMemoryAlreadyRegistered;
    the<host_registry>().add(start, bytes);
    return hipSuccess;
  });
}

inline hipError_t hipHostUnregister(void* start) {
  return runtime_call([=] {
    if (const hipError_t error = check_unsafe_call(); error != hipSuccess) return error;
    return the<host_registry>().remove(start) ? hipSuccess : hipErrorHostMemoryNotRegistered;
  });
}

template <class T>
hipError_t hipHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return runtime_call([=] {
    if (flags != 0 || memory_type_at(on_host) != hipMemoryTypeHost) return hipErrorInvalidValue;
    return answer(on_device, static_cast<T*>(on_host));
  });
}

inline hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return runtime_call([=] {
    constexpr int no_device = -2;
    void* address = const_cast<void*>(pointer);
    const hipMemoryType type = memory_type_at(address);
    if (type == hipMemoryTypeUnregistered) return answer(attributes, {type, no_device, nullptr, nullptr});
    return answer(attributes, {type, 0, address, type == hipMemoryTypeDevice ? nullptr : address});
  });
}

inline hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([=] {
    const hipError_t error = answer(free, the<device_heap>().free_bytes());
    return error != hipSuccess ? error : answer(total, machine.memory_bytes);
  });
}

inline hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind /*kind*/) {
  return runtime_call([=] { return blocking_transfer({action::copy, to, from, bytes}); });
}

inline hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind /*kind*/,
                                 hipStream_t queue = nullptr) {
  return runtime_call([=] { return submit_transfer({action::copy, to, from, bytes}, queue); });
}

inline hipError_t hipMemset(void* to, int value, std::size_t bytes) {
  return runtime_call([=] { return blocking_transfer({action::fill, to, nullptr, bytes, value}); });
}

inline hipError_t hipMemsetAsync(void* to, int value, std::size_t bytes, hipStream_t queue = nullptr) {
  return runtime_call([=] { return submit_transfer({action::fill, to, nullptr, bytes, value}, queue); });
}

// Streams

inline hipError_t hipStreamCreateWithFlags(hipStream_t* queue, unsigned flags) {
  if (queue == nullptr || flags > hipStreamNonBlocking) return note(hipErrorInvalidValue);
  const machine_lock lock;
  *queue = new stream{flags, ++machine.last_stream_id};
  return hipSuccess;
}

inline hipError_t hipStreamCreate(hipStream_t* queue) { return hipStreamCreateWithFlags(queue, hipStreamDefault); }

inline hipError_t hipStreamDestroy(hipStream_t queue) {
  return runtime_call([=] {
    if (queue == nullptr) return hipErrorInvalidHandle;
    if (graph* capture = queue->capture) {
      leave_capture(*queue);
      if (capture->origin == queue) release(capture);
    }
    delete queue;
    return hipSuccess;
  });
}

/// As if a multiprocessor had room for 2,048 threads, 16 blocks, and twice the shared memory of one block.
template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel /*kernel*/, int threads,
                                                        std::size_t shared_bytes) {
  if (threads <= 0) return runtime_call([] { return hipErrorInvalidValue; });
  const auto fitting = static_cast<int>(2 * max_shared_bytes / std::max<std::size_t>(shared_bytes, 1));
  return runtime_call([=] { return answer(blocks, std::min({2048 / threads, 16, fitting})); });
}

/// No two streams of a process ever have the same.
inline hipError_t hipStreamGetId(hipStream_t queue, unsigned long long* id) {
  return runtime_call([=] { return answer<unsigned long long>(id, queue != nullptr ? queue->id : null_stream_id()); });
}

inline hipError_t hipStreamGetDevice(hipStream_t queue, int* device) {
  return note(answer(device, queue != nullptr ? queue->device : current_device));
}

inline hipError_t hipStreamSynchronize(hipStream_t queue) {
  return runtime_call([=] {
    if (graph* capture = capture_of(queue)) return invalidate(*capture);
    hipError_t error = check_stream(queue);
    if (error == hipSuccess) error = check_unsafe_call();
    return error != hipSuccess ? error : take(unreported_fault);
  });
}

inline hipError_t hipStreamQuery(hipStream_t queue) { return as_query(hipStreamSynchronize(queue)); }

inline hipError_t hipStreamWaitEvent(hipStream_t queue, hipEvent_t marker, unsigned /*flags*/ = 0) {
  return runtime_call([=] {
    if (marker == nullptr) return hipErrorInvalidHandle;
    if (const hipError_t error = check_stream(queue); error != hipSuccess) return error;
    graph* capture = capture_of_event(*marker);
    if (capture == nullptr || capture == capture_of(queue)) return hipSuccess;
    if (queue == nullptr || queue->capture != nullptr) return invalidate(*capture);
    join_capture(*queue, *capture);
    return hipSuccess;
  });
}

// Events

inline hipError_t hipEventCreateWithFlags(hipEvent_t* marker, unsigned /*flags*/) {
  if (marker == nullptr) return note(hipErrorInvalidValue);
  *marker = new event;
  return hipSuccess;
}

inline hipError_t hipEventCreate(hipEvent_t* marker) { return hipEventCreateWithFlags(marker, hipEventDefault); }

inline hipError_t hipEventDestroy(hipEvent_t marker) {
  if (marker == nullptr) return note(hipErrorInvalidHandle);
  delete marker;
  return hipSuccess;
}

inline hipError_t hipEventRecord(hipEvent_t marker, hipStream_t queue = nullptr) {
  return runtime_call([=] {
    if (marker == nullptr) return hipErrorInvalidHandle;
    if (const hipError_t error = check_stream(queue); error != hipSuccess) return error;
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const graph* capture = capture_of(queue);
    *marker = {true, static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) * 1e-6,
               capture != nullptr ? capture->capture_id : 0};
    return hipSuccess;
  });
}

inline hipError_t hipEventSynchronize(hipEvent_t marker) {
  return runtime_call([=] {
    if (marker == nullptr) return hipErrorInvalidHandle;
    if (graph* capture = capture_of_event(*marker)) return invalidate(*capture, hipErrorCapturedEvent);
    return take(unreported_fault);
  });
}

inline hipError_t hipEventQuery(hipEvent_t marker) { return as_query(hipEventSynchronize(marker)); }

inline hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return runtime_call([=] {
    if (start == nullptr || stop == nullptr || !start->recorded || !stop->recorded) return hipErrorInvalidHandle;
    if (start->capture_id != 0 || stop->capture_id != 0) return hipErrorCapturedEvent;
    return answer(milliseconds, static_cast<float>(stop->milliseconds - start->milliseconds));
  });
}

// Graphs

inline hipError_t hipStreamBeginCapture(hipStream_t queue, hipStreamCaptureMode mode) {
  return runtime_call([=] {
    if (queue == nullptr) return hipErrorStreamCaptureUnsupported;
    if (queue->capture != nullptr) return hipErrorIllegalState;
    join_capture(*queue, *new graph{{}, 1, ++the<capture_list>().begun, queue, mode, pthread_self()});
    return hipSuccess;
  });
}

inline hipError_t hipStreamEndCapture(hipStream_t queue, hipGraph_t* recorded) {
  return runtime_call([=] {
    graph* capture = capture_of(queue);
    if (recorded == nullptr) return hipErrorInvalidValue;
    if (capture == nullptr || capture->origin != queue) return hipErrorIllegalState;
    leave_capture(*queue);
    *recorded = capture->invalidated ? nullptr : capture;
    if (*recorded != nullptr) return hipSuccess;
    release(capture);
    return hipErrorStreamCaptureInvalidated;
  });
}

inline hipError_t hipStreamIsCapturing(hipStream_t queue, hipStreamCaptureStatus* status) {
  return runtime_call([=] {
    const graph* capture = capture_of(queue);
    if (capture == nullptr) return answer(status, hipStreamCaptureStatusNone);
    return answer(status, capture->invalidated ? hipStreamCaptureStatusInvalidated : hipStreamCaptureStatusActive);
  });
}

inline hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  if (mode == nullptr) return note(hipErrorInvalidValue);
  std::swap(*mode, thread_capture_mode);
  return hipSuccess;
}

inline hipError_t hipGraphGetNodes(hipGraph_t recorded, hipGraphNode_t* nodes, std::size_t* count) {
  if (recorded == nullptr || count == nullptr) return note(hipErrorInvalidValue);
  if (nodes == nullptr || *count > recorded->nodes.size()) *count = recorded->nodes.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &recorded->nodes[i];
  return hipSuccess;
}

inline hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t recorded, hipGraphNode_t* /*failed*/,
                                      char* /*log*/, std::size_t /*log_bytes*/) {
  return runtime_call([=] {
    if (executable == nullptr || recorded == nullptr) return hipErrorInvalidValue;
    ++recorded->owners;
    *executable = new hipGraphExec{recorded};
    return hipSuccess;
  });
}

inline hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t queue) {
  return runtime_call([=] {
    if (executable == nullptr) return hipErrorInvalidValue;
    if (graph* capture = capture_of(queue)) return invalidate(*capture);
    hipError_t error = admit(queue);
    for (const node& work : executable->graph->nodes) {
      if (error == hipSuccess) error = execute(work);
    }
    return error;
  });
}

inline hipError_t hipGraphDestroy(hipGraph_t recorded) {
  return runtime_call([=] {
    if (recorded == nullptr) return hipErrorInvalidValue;
    release(recorded);
    return hipSuccess;
  });
}

inline hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  if (executable == nullptr) return note(hipErrorInvalidValue);
  const hipError_t error = hipGraphDestroy(executable->graph);
  delete executable;
  return error;
}

}  // namespace wavesort::emulator::api

// HIP's names are global. They are defined in a namespace so that their bodies see the emulator's.
using namespace wavesort::emulator::api;  // NOLINT(google-build-using-namespace)
