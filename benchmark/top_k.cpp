// Rows for `top_k` and `select_nth` on floats with 32-bit indices, each timed as the replay of a graph.
//
// The peer is its own top-k, which neither sorts nor breaks ties by position, so its output is not compared. Where its
// version has none, it is a plain read of the keys. The right output is the head of `argsort`.
#include <cmath>
#include <memory>
#include <wavesort/device/select.hpp>
#include <wavesort/device/sort.hpp>

#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <cub/version.cuh>
#if CUB_VERSION >= 300'500
#define WITH_PEER_TOP_K
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#endif
#endif

#include "harness/grid.hpp"

namespace bench::top_k {
namespace {

enum class logits : std::uint8_t { normal, masked, rising };

struct problem {
  std::size_t k;  ///< zero for the median
  std::size_t rows;
  std::size_t length;
  logits kind = logits::normal;
};

struct arrays {
  const float* keys;
  float* best;
  int* indices;
};

using stream_call = std::function<hipError_t(void* scratch, std::size_t& bytes, hipStream_t stream)>;

/// The first run captures `call`.
contender replayed(const char* name, const stream_call& call) {
  const auto destroy = [](hipGraphExec_t* graph) {
    if (*graph != nullptr) static_cast<void>(hipGraphExecDestroy(*graph));
    delete graph;
  };
  const std::shared_ptr<hipGraphExec_t> kept(new hipGraphExec_t{}, destroy);
  return {name, [=](void* scratch, std::size_t& bytes) {
            if (scratch == nullptr) return static_cast<int>(call(nullptr, bytes, nullptr));
            if (*kept == nullptr) {
              hipStream_t stream = nullptr;
              hipGraph_t graph = nullptr;
              check(hipStreamCreate(&stream), "make a stream");
              check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), "begin a capture");
              const hipError_t error = call(scratch, bytes, stream);
              check(hipStreamEndCapture(stream, &graph), "end a capture");
              check(error, "capture a call");
              check(hipGraphInstantiate(kept.get(), graph, nullptr, nullptr, 0), "instantiate a graph");
              check(hipGraphDestroy(graph), "destroy a graph");
              check(hipStreamDestroy(stream), "destroy a stream");
            }
            return static_cast<int>(hipGraphLaunch(*kept, nullptr));
          }};
}

__global__ void shape_logits(float* keys, std::size_t n, std::size_t length, logits kind) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    if (kind == logits::rising) keys[i] = static_cast<float>(i % length);
    if (kind == logits::masked && wavesort::detail::scrambled(i) % 1000 != 0) keys[i] = -INFINITY;
  }
}

/// No input has the bits that would make it write.
__global__ void read_keys(const uint4* keys, std::size_t n, unsigned* never) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    const uint4 four = keys[i];
    if ((four.x & four.y & four.z & four.w) == ~0U) *never = 1;
  }
}

contender peer_for(const problem& asked, const arrays& data) {
#if defined(WITH_PEER_TOP_K)
  if (asked.k != 0) {
    return replayed("CUB top-k", [=](void* scratch, std::size_t& bytes, hipStream_t stream) {
      namespace execution = cuda::execution;
      const auto positions = cuda::make_counting_iterator(0);
      if (asked.rows == 1) {
        const cuda::std::execution::env how{
            cuda::stream_ref{stream},
            execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted)};
        return cub::DeviceTopK::MaxPairs(scratch, bytes, data.keys, data.best, positions, data.indices,
                                         static_cast<int>(asked.length), static_cast<int>(asked.k), how);
      }
      const cuda::std::execution::env how{
          cuda::stream_ref{stream},
          execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                             execution::output_ordering::unsorted)};
      const auto rows_of = [](auto* first, std::size_t length) {
        return cuda::make_strided_iterator(cuda::make_counting_iterator(first), static_cast<std::ptrdiff_t>(length));
      };
      // It chooses its algorithm by a bound that is known when compiling.
      const auto within = [&](auto bounds) {
        return cub::DeviceBatchedTopK::MaxPairs(scratch, bytes, rows_of(data.keys, asked.length),
                                                rows_of(data.best, asked.k), cuda::make_constant_iterator(positions),
                                                rows_of(data.indices, asked.k),
                                                cuda::args::immediate{static_cast<int>(asked.length), bounds},
                                                cuda::args::immediate{static_cast<int>(asked.k), bounds},
                                                cuda::args::immediate{static_cast<std::int64_t>(asked.rows)}, how);
      };
      if (asked.length <= 256) return within(cuda::args::bounds<1, 256>());
      return asked.length <= 4096 ? within(cuda::args::bounds<1, 4096>()) : within(cuda::args::bounds<1, 1 << 20>());
    });
  }
#endif
  return replayed("a read", [=](void* scratch, std::size_t& bytes, hipStream_t stream) {
    const std::size_t n = asked.rows * asked.length / 4;
    bytes = sizeof(unsigned);
    if (scratch == nullptr) return hipSuccess;
    hipLaunchKernelGGL(read_keys, static_cast<unsigned>(n / 1024 + 1), 256, 0, stream,
                       reinterpret_cast<const uint4*>(data.keys), n, static_cast<unsigned*>(scratch));
    return hipGetLastError();
  });
}

comparison select(arena& memory, const problem& asked) {
  const std::size_t n = asked.rows * asked.length;
  const std::size_t width = std::max<std::size_t>(asked.k, 1);
  auto* const keys = reinterpret_cast<float*>(generate(memory, n, sizeof(float), distribution::normal).data());
  launch_over(n, shape_logits, keys, n, asked.length, asked.kind);
  const std::vector outputs{memory.take(asked.rows * width * sizeof(float)),
                            memory.take(asked.rows * width * sizeof(int))};
  const std::vector sorted{memory.take(n * sizeof(float)), memory.take(n * sizeof(int))};
  const auto arrays_of = [=](const std::vector<buffer>& two) {
    return arrays{keys, reinterpret_cast<float*>(two[0].data()), reinterpret_cast<int*>(two[1].data())};
  };
  /// `call(shape, options)` gets one array as an integer.
  const auto shaped = [=](const char* name, auto call) {
    return replayed(name, [=](void* scratch, std::size_t& bytes, hipStream_t stream) {
      const wavesort::options how{.descending = true,
                                  .stream = stream,
                                  .scratch = {scratch, bytes},
                                  .scratch_needed = scratch == nullptr ? &bytes : nullptr};
      return asked.rows == 1 ? call(asked.length, how) : call(wavesort::rows{asked.rows, asked.length}, how);
    });
  };

  contender whole = shaped("argsort", [data = arrays_of(sorted)](auto shape, const wavesort::options& how) {
    return wavesort::argsort(data.keys, data.best, data.indices, shape, how);
  });
  whole.deliver = [=] {
    const std::size_t first = asked.k != 0 ? 0 : (asked.length - 1) / 2;
    for (const std::size_t i : {0U, 1U})
      copy_lines_to_rows(sorted[i].subspan(4 * first), outputs[i], {asked.rows, width, 1, asked.length});
  };
  const contender ours =
      shaped("wavesort", [k = asked.k, data = arrays_of(outputs)](auto shape, const wavesort::options& how) {
        if (k == 0)
          return wavesort::select_nth(data.keys, data.best, data.indices, shape, wavesort::quantile{0.5}, how);
        return wavesort::top_k(data.keys, data.best, data.indices, shape, k,
                               {.stream = how.stream, .scratch = how.scratch, .scratch_needed = how.scratch_needed});
      });
  return {.items = n,
          .outputs = outputs,
          .ours = {ours, whole},
          .peers = {peer_for(asked, arrays_of(outputs))},
          .compares_peers = false};
}

void add(const std::string& family, const problem& asked) {
  const char* const kinds[] = {"", "_masked", "_rising"};
  add_row(family + "/k" + size_name(asked.k) + kinds[static_cast<int>(asked.kind)] + '/' + std::to_string(asked.rows) +
              'x' + size_name(asked.length),
          [=](arena& memory) { return select(memory, asked); });
}

const row_group selection_rows("top_k", [] {
  constexpr std::size_t vocabulary = 128'256;
  constexpr std::size_t million = 1 << 20;
  for (const problem& asked : std::initializer_list<problem>{{50, 1, vocabulary},
                                                             {50, 32, vocabulary},
                                                             {50, 256, vocabulary},
                                                             {50, 256, vocabulary, logits::masked},
                                                             {50, 256, vocabulary, logits::rising},
                                                             {1024, 256, vocabulary},
                                                             {2048, 64, 65'536},
                                                             {2048, 4096, 16'384},
                                                             {8, 16'384, 256},
                                                             {100, 10'000, 4096},
                                                             {100, 100, million},
                                                             {100, 1, 256 * million},
                                                             {million, 1, 256 * million}}) {
    add("top_k", asked);
  }
  for (const auto& [rows, length] :
       std::vector<std::pair<std::size_t, std::size_t>>{{10'000, 4096}, {256, vocabulary}, {1, 64 * million}}) {
    for (const std::size_t eighths : {1U, 2U, 3U, 4U, 7U}) add("top_most", {length / 8 * eighths - 1, rows, length});
    add("median", {0, rows, length});
  }
});

}  // namespace
}  // namespace bench::top_k
