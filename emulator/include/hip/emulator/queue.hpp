// Streams and graphs. Work runs inside the call that submits it, unless its stream is capturing; either way it keeps
// the order of the calls, which satisfies every dependency that streams and events can state.
#pragma once

#include <pthread.h>

#include <cstring>
#include <hip/emulator/grid.hpp>
#include <vector>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

enum class action : u8 { kernel, copy, fill, allocate, free };

struct node {
  action kind{};
  void* to = nullptr;
  const void* from = nullptr;  ///< a copy's source, or a kernel's closure, which a graph owns
  std::size_t bytes = 0;       ///< behind those pointers
  int value = 0;
  kernel_call call{};
};

struct graph {
  std::vector<node> nodes;
  unsigned owners = 1;  ///< the graph's handle and its executables
  u64 capture_id = 0;
  hipStream_t origin = nullptr;
  hipStreamCaptureMode mode{};
  pthread_t thread{};
  bool invalidated = false;
};

struct stream {
  unsigned flags = 0;
  u64 id = 0;
  int device = current_device;
  graph* capture = nullptr;  ///< begun on it, or joined by waiting for an event
};

struct event {
  bool recorded = false;
  double milliseconds = 0;
  u64 capture_id = 0;  ///< if it was last recorded during a capture
};

struct capture_list {
  std::vector<stream*> streams;
  u64 begun = 0;
};

inline constinit thread_local hipError_t last_error = hipSuccess;
/// A kernel's fault, which this thread's next synchronising call returns.
inline constinit thread_local hipError_t unreported_fault = hipSuccess;
inline constinit thread_local hipStreamCaptureMode thread_capture_mode = hipStreamCaptureModeGlobal;

inline hipError_t note(hipError_t error) {
  if (error != hipSuccess && error != hipErrorNotReady) last_error = error;
  return error;
}

inline hipError_t take(hipError_t& error) {
  const hipError_t taken = error;
  error = hipSuccess;
  return taken;
}

inline graph* capture_of(hipStream_t queue) { return queue != nullptr ? queue->capture : nullptr; }

inline hipError_t invalidate(graph& capture, hipError_t error = hipErrorStreamCaptureUnsupported) {
  capture.invalidated = true;
  return error;
}

/// For a call that may wait for the whole device, which a capture forbids unless it or the calling thread is relaxed.
/// Another thread's capture forbids it only if both are in the global mode.
inline hipError_t check_unsafe_call() {
  if (thread_capture_mode == hipStreamCaptureModeRelaxed) return hipSuccess;
  hipError_t error = hipSuccess;
  for (const stream* each : the<capture_list>().streams) {
    graph& capture = *each->capture;
    const bool own = pthread_equal(capture.thread, pthread_self()) != 0;
    const bool both_global = capture.mode == hipStreamCaptureModeGlobal && thread_capture_mode == capture.mode;
    if (own ? capture.mode != hipStreamCaptureModeRelaxed : both_global) error = invalidate(capture);
  }
  return error;
}

/// The null stream waits for every blocking stream, and cannot wait for one that is capturing.
inline hipError_t check_stream(hipStream_t queue) {
  if (queue != nullptr) {
    return queue->capture != nullptr && queue->capture->invalidated ? hipErrorStreamCaptureInvalidated : hipSuccess;
  }
  hipError_t error = hipSuccess;
  for (const stream* each : the<capture_list>().streams) {
    if ((each->flags & hipStreamNonBlocking) == 0) error = invalidate(*each->capture, hipErrorStreamCaptureImplicit);
  }
  return error;
}

inline hipError_t execute(const node& work) {
  auto& heap = the<device_heap>();
  if (work.kind == action::kernel) return the<grid_runner>().run(work.call, work.from);
  if (work.kind == action::copy) {
    std::memmove(work.to, work.from, work.bytes);
  } else if (work.kind == action::fill) {
    std::memset(work.to, work.value, work.bytes);
  } else {
    allocation* target = heap.find(work.to);
    const bool live = work.kind == action::allocate;
    if (target == nullptr || target->live == live) return hipErrorInvalidValue;
    const bool intact = target->check_guards("the host");
    device_heap::set_live(*target, live);
    heap.trim(*target);
    if (!intact) return hipErrorIllegalAddress;
  }
  return hipSuccess;
}

/// Runs `work`, or records it. The stream has passed `check_stream`.
inline hipError_t submit(node work, hipStream_t queue) {
  graph* capture = capture_of(queue);
  if (capture == nullptr) return execute(work);
  if (work.kind == action::kernel) {
    // Bit for bit, as a GPU takes a kernel's arguments.
    void* closure = nullptr;
    if (posix_memalign(&closure, allocation_alignment, work.bytes) != 0) return hipErrorOutOfMemory;
    work.from = std::memcpy(closure, work.from, work.bytes);
  }
  capture->nodes.push_back(work);
  return hipSuccess;
}

/// What every call that `fail_call` can reach checks first.
inline hipError_t admit(hipStream_t queue) {
  const hipError_t error = fallible_call();
  return error != hipSuccess ? error : check_stream(queue);
}

inline hipError_t submit_transfer(const node& work, hipStream_t queue) {
  if (const hipError_t error = admit(queue); error != hipSuccess || work.bytes == 0) return error;
  const auto invalid = [&work](const void* start) {
    return start == nullptr || the<device_heap>().overruns(start, work.bytes);
  };
  if (invalid(work.to) || (work.kind == action::copy && invalid(work.from))) return hipErrorInvalidValue;
  return submit(work, queue);
}

/// Even the stream-ordered allocator is unsafe beside a capture, unless its own stream is capturing.
inline hipError_t check_allocator(const hipStream_t* queue) {
  if (queue == nullptr) return check_unsafe_call();
  if (pools_while_locked() == pool_model::none) return hipErrorNotSupported;
  hipError_t error = check_stream(*queue);
  if (error != hipSuccess || capture_of(*queue) != nullptr) return error;
  if (pools_while_locked() == pool_model::hip) error = check_stream(nullptr);
  return error != hipSuccess ? error : check_unsafe_call();
}

/// With no `queue`, this is the blocking call, which no stream orders.
inline hipError_t allocate(void*& pointer, std::size_t bytes, hipMemoryType type, const hipStream_t* queue) {
  hipError_t error = fallible_call();
  if (error == hipSuccess) error = check_allocator(queue);
  if (error != hipSuccess || bytes == 0) return error;
  allocation* made = the<device_heap>().reserve(bytes);
  if (made == nullptr) return hipErrorOutOfMemory;
  made->type = type;
  made->in_graph = queue != nullptr && capture_of(*queue) != nullptr;
  pointer = made->data;
  return submit({.kind = action::allocate, .to = made->data}, queue != nullptr ? *queue : nullptr);
}

inline hipError_t deallocate(void* pointer, const hipStream_t* queue) {
  const hipError_t error = check_allocator(queue);
  if (error != hipSuccess || pointer == nullptr) return error;
  if (queue == nullptr) ++machine.device_waits;
  const allocation* target = the<device_heap>().find(pointer);
  // A graph may run many times, so it can only free what a graph allocates.
  if (target == nullptr || (queue != nullptr && capture_of(*queue) != nullptr && !target->in_graph)) {
    return hipErrorInvalidValue;
  }
  return submit({.kind = action::free, .to = pointer}, queue != nullptr ? *queue : nullptr);
}

inline void release(graph* recorded) {
  if (--recorded->owners != 0) return;
  for (const node& work : recorded->nodes) {
    if (work.kind == action::kernel) std::free(const_cast<void*>(work.from));
    if (work.kind != action::allocate) continue;
    allocation& target = *the<device_heap>().find(work.to);
    target.in_graph = false;
    the<device_heap>().trim(target);
  }
  delete recorded;
}

inline void join_capture(stream& queue, graph& capture) {
  queue.capture = &capture;
  the<capture_list>().streams.push_back(&queue);
}

/// Takes `queue` out of its capture, and with it every other stream if the capture began there.
inline void leave_capture(stream& queue) {
  const graph* ended = queue.capture->origin == &queue ? queue.capture : nullptr;
  std::vector<stream*>& streams = the<capture_list>().streams;
  for (std::size_t i = streams.size(); i-- > 0;) {
    if (streams[i] != &queue && streams[i]->capture != ended) continue;
    streams[i]->capture = nullptr;
    streams[i] = streams.back();
    streams.pop_back();
  }
}

}  // namespace wavesort::emulator
#pragma GCC visibility pop
