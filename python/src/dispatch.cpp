// Sends a request to the kernels for its types, and turns the library's errors into exceptions.
#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <string>
#include <wavesort/device/gather.hpp>

#include "kernels.hpp"
#include "unwritten.hpp"

namespace wavesort::python {
namespace {

constexpr int max_devices = 256;
std::atomic<bool> is_device_used[max_devices];

void throw_on_error(hipError_t error) {
  if (error == hipErrorInvalidValue) throw std::invalid_argument(last_error_message());
  if (error != hipSuccess) throw std::runtime_error(last_error_message());
}

template <class Value>
hipError_t launch_for_value(const request& call, const call_options& how) {
  const std::size_t bytes = bytes_of(call.key_type);
  if (is_float(call.key_type)) {
    if (bytes == 2) return launch<float16_keys, Value>(call, how);
    return bytes == 4 ? launch<float32_keys, Value>(call, how) : launch<float64_keys, Value>(call, how);
  }
  if (bytes == 1) return launch<int8_keys, Value>(call, how);
  if (bytes == 2) return launch<int16_keys, Value>(call, how);
  return bytes == 4 ? launch<int32_keys, Value>(call, how) : launch<int64_keys, Value>(call, how);
}

/// Values of one or two bytes are gathered by the indices of their keys, since kernels of their own would make the
/// build half as long again.
template <class Value, class Index>
hipError_t sort_narrow_pairs(const request& call, const call_options& how) {
  detail::scratch_layout layout(how.scratch.data());
  auto* const indices = layout.take<Index>(call.groups.items());
  request by_indices = call;
  by_indices.what = function::sort_with_indices;
  by_indices.values_out = indices;

  const bool is_query = how.scratch_needed != nullptr;
  std::size_t needed = 0;
  const call_options rest = is_query ? call_options{.scratch_needed = &needed}
                                     : call_options{how.stream, how.scratch.subspan(layout.bytes())};
  hipError_t error = launch_for_value<Index>(by_indices, rest);
  if (error != hipSuccess) return error;
  const std::size_t for_sort = needed;
  error = with_shape(call.groups, call.groups.length, [&](const auto& shape) {
    return gather(static_cast<const Value*>(call.values_in), indices, static_cast<Value*>(call.values_out), shape,
                  rest);
  });
  if (is_query) *how.scratch_needed = layout.bytes() + std::max(for_sort, needed);
  return error;
}

template <class Value>
hipError_t sort_narrow_pairs(const request& call, const call_options& how) {
  return call.groups.length <= INT32_MAX ? sort_narrow_pairs<Value, std::int32_t>(call, how)
                                         : sort_narrow_pairs<Value, std::int64_t>(call, how);
}

hipError_t launch_any(const request& call, const call_options& how) {
  switch (call.value_bytes) {
    case 0:
      return launch_for_value<none_value>(call, how);
    case 1:
      return sort_narrow_pairs<std::uint8_t>(call, how);
    case 2:
      return sort_narrow_pairs<std::uint16_t>(call, how);
    case 4:
      return launch_for_value<int32_value>(call, how);
    default:
      return launch_for_value<int64_value>(call, how);
  }
}

/// The library takes a segment that ends before it begins as empty. Here its neighbours then overlap, and a sort would
/// lose items, so it is a fault.
struct check_offset_order {
  detail::integer_array offsets;
  detail::fault_reporter faults;

  WAVESORT_DEVICE void operator()(const detail::group_span& /*all*/, std::uint64_t segment) const {
    const std::int64_t begin = offsets[static_cast<std::ptrdiff_t>(segment)];
    const std::int64_t end = offsets[static_cast<std::ptrdiff_t>(segment) + 1];
    if (end < begin && begin >= 0)
      faults.report({detail::fault::ends_before_begin, segment, end, static_cast<std::uint64_t>(begin)});
  }
};

/// It runs before the sort, so that this fault is the stream's first, and no consequence of it is reported instead.
void check_offsets(detail::launcher& gpu, const request& call) {
  if (!call.groups.offsets.exists() || call.is_selection()) return;
  const detail::whole_array all(call.groups.segments);
  detail::for_each_position(gpu, "check offsets", all, all.length,
                            check_offset_order{erased(call.groups.offsets), gpu.faults()});
}

int current_device() {
  int device = 0;
  throw_on_error(detail::check_runtime("the device query", hipGetDevice(&device)));
  return device;
}

/// Waits for the current device. Returns the first fault of any of its streams, and forgets the others.
std::string take_all_faults(int device) {
  throw_on_error(detail::check_runtime("waiting for the device", hipDeviceSynchronize()));
  std::string first;
  for (;;) {
    const hipError_t error = detail::take_fault(device, nullptr, detail::waited_for::device);
    if (error == hipSuccess) return first;
    if (error != hipErrorInvalidValue) throw_on_error(error);
    if (first.empty()) first = last_error_message();
  }
}

}  // namespace

std::size_t scratch_size(const request& call) {
  std::size_t bytes = 0;
  throw_on_error(launch_any(call, {.scratch_needed = &bytes}));
  return bytes == detail::scratch_layout(nullptr).bytes() ? 0 : bytes;
}

void run(const request& call, int device, void* stream, void* scratch, std::size_t scratch_bytes) {
  if (device != current_device() || device >= max_devices)
    throw std::runtime_error("the array is on device " + std::to_string(device) + ", which is not the current one");
  is_device_used[device].store(true, std::memory_order_relaxed);
  const call_options how{static_cast<hipStream_t>(stream), {scratch, scratch_bytes}};
  if (call.groups.has_lengths_on_device() || call.ks.exists() || call.groups.length == 0) {
    detail::launcher gpu(how.stream, false);
    check_offsets(gpu, call);
    throw_on_error(fill_unwritten(gpu, call));
  }
  throw_on_error(launch_any(call, how));
}

bool is_capturing(void* stream) {
  detail::stream_info info;
  throw_on_error(detail::query_stream(static_cast<hipStream_t>(stream), info));
  return info.is_capturing;
}

void synchronize_devices() {
  std::string first;
  for (int device = 0; device < max_devices; ++device) {
    if (!is_device_used[device].load(std::memory_order_relaxed)) continue;
    const int current = current_device();
    throw_on_error(detail::check_runtime("changing device", hipSetDevice(device)));
    const std::string fault = take_all_faults(device);
    if (first.empty()) first = fault;
    throw_on_error(detail::check_runtime("changing device", hipSetDevice(current)));
  }
  if (!first.empty()) throw std::invalid_argument(first);
}

}  // namespace wavesort::python
