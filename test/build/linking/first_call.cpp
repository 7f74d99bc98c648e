// The process's first call is captured, in the strictest mode, and the graph then reports a fault. So does a call
// after the device is reset, when the kernels must ask for their shared memory again.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <wavesort/device/sort.hpp>

namespace {

struct small_blocks : wavesort::default_config {
  static constexpr wavesort::tile_shape tile{64, 2};
  static constexpr wavesort::tile_shape on_chip{64, 6};
};

void expect(hipError_t error, hipError_t expected = hipSuccess) {
  if (error == expected) return;
  std::fprintf(stderr, "Got %s and not %s. %s\n", hipGetErrorName(error), hipGetErrorName(expected),
               wavesort::last_error_message());
  std::exit(EXIT_FAILURE);
}

bool graph_reports_a_fault() {
  constexpr std::array items{5, 4, 3, 2, 1, 0, /* offsets: */ 0, 3, 7};
  int* device = nullptr;
  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  expect(hipMalloc(&device, sizeof items));
  expect(hipMemcpy(device, items.data(), sizeof items, hipMemcpyHostToDevice));
  expect(hipStreamCreate(&stream));
  const wavesort::segments shape{6, 2, device + 6, device + 7};
  wavesort::scratch_buffer scratch;  // a graph cannot allocate on every GPU
  expect(scratch.reserve(wavesort::scratch_bytes<int, void, small_blocks>(shape)));
  expect(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  expect(wavesort::sort_keys<small_blocks>(device, device, shape, {.stream = stream, .scratch = scratch}));
  expect(hipStreamEndCapture(stream, &graph));
  expect(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  expect(hipGraphLaunch(executable, nullptr));
  expect(wavesort::synchronize(), hipErrorInvalidValue);
  const bool named = std::strcmp(wavesort::last_error_message(), "segment 1 ends at 7, past n = 6") == 0;
  expect(wavesort::sort_keys(device, device, 6));
  std::array<int, 6> sorted{};
  expect(hipMemcpy(sorted.data(), device, sizeof sorted, hipMemcpyDeviceToHost));
  expect(hipGraphExecDestroy(executable));
  expect(hipGraphDestroy(graph));
  expect(hipStreamDestroy(stream));
  expect(hipFree(device));
  return named && sorted == std::array{0, 1, 2, 3, 4, 5};
}

}  // namespace

int main() {
  const bool at_first = graph_reports_a_fault();
  expect(hipDeviceReset());
  return at_first && graph_reports_a_fault() ? EXIT_SUCCESS : EXIT_FAILURE;
}
