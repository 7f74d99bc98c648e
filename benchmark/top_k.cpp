// Rows for `top_k`, `select_nth` and `top_p` on floats with 32-bit indices, each timed as the replay of a graph
// of several calls.
//
// The peer is its own top-k, which neither sorts nor breaks ties by position, so its output is not compared. Where its
// version has none, it is a plain read of the keys. The right output comes from `argsort`.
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

enum class logits : std::uint8_t { normal, masked, rising, exponentials };

struct problem {
  std::size_t k;  ///< zero for the median
  std::size_t rows;
  std::size_t length;
  logits kind = logits::normal;
  std::size_t shortest = 0;  ///< if it is not zero, the rows are ragged, and have at least this many keys
};

struct arrays {
  const float* keys;
  float* best;
  int* indices;
};

using stream_call = std::function<hipError_t(void* scratch, std::size_t& bytes, hipStream_t stream)>;

constexpr unsigned calls_per_graph = 8;

/// The first run captures `call`.
contender replayed(const char* name, const stream_call& call) {
  const auto destroy = [](hipGraphExec_t* graph) {
    if (*graph != nullptr) static_cast<void>(hipGraphExecDestroy(*graph));
    delete graph;
  };
  const std::shared_ptr<hipGraphExec_t> kept(new hipGraphExec_t{}, destroy);
  return {name,
          [=](void* scratch, std::size_t& bytes) {
            if (scratch == nullptr) return static_cast<int>(call(nullptr, bytes, nullptr));
            if (*kept == nullptr) {
              hipStream_t stream = nullptr;
              hipGraph_t graph = nullptr;
              check(hipStreamCreate(&stream), "make a stream");
              check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), "begin a capture");
              hipError_t error = hipSuccess;
              for (unsigned i = 0; i < calls_per_graph && error == hipSuccess; ++i)
                error = call(scratch, bytes, stream);
              check(hipStreamEndCapture(stream, &graph), "end a capture");
              check(error, "capture a call");
              check(hipGraphInstantiate(kept.get(), graph, nullptr, nullptr, 0), "instantiate a graph");
              check(hipGraphDestroy(graph), "destroy a graph");
              check(hipStreamDestroy(stream), "destroy a stream");
            }
            return static_cast<int>(hipGraphLaunch(*kept, nullptr));
          },
          nullptr, nullptr, calls_per_graph};
}

__global__ void shape_logits(float* keys, std::size_t n, std::size_t length, logits kind) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    if (kind == logits::exponentials) keys[i] = expf(3 * keys[i]);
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

contender plain_read(const void* keys, std::size_t all_bytes) {
  return replayed("a read", [=](void* scratch, std::size_t& bytes, hipStream_t stream) {
    const std::size_t n = all_bytes / sizeof(uint4);
    bytes = sizeof(unsigned);
    if (scratch == nullptr) return hipSuccess;
    hipLaunchKernelGGL(read_keys, static_cast<unsigned>(n / 1024 + 1), 256, 0, stream, static_cast<const uint4*>(keys),
                       n, static_cast<unsigned*>(scratch));
    return hipGetLastError();
  });
}

contender peer_for(const problem& asked, const arrays& data) {
#if defined(WITH_PEER_TOP_K)
  if (asked.k != 0 && asked.shortest == 0) {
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
  return plain_read(data.keys, asked.rows * asked.length * sizeof(float));
}

/// What an engine writes to route tokens among 256 experts: a warp for each token, which takes the greatest score
/// eight times. The scores are positive, so their bits order as they do.
__global__ void best_by_warp(const unsigned* scores, std::size_t tokens, unsigned* best, int* experts) {
  constexpr unsigned lanes = wavesort::wave_size;
  const unsigned lane = threadIdx.x % lanes;
  for (std::size_t token = first_index() / lanes; token < tokens; token += grid_size() / lanes) {
    unsigned mine[256 / lanes];
    for (unsigned i = 0; i < 256 / lanes; ++i) mine[i] = scores[token * 256 + i * lanes + lane];
    for (unsigned rank = 0; rank < 8; ++rank) {
      unsigned own = 0;
      unsigned at = 0;
      for (unsigned i = 0; i < 256 / lanes; ++i) {
        if (mine[i] > own) own = mine[i], at = i * lanes + lane;
      }
      const unsigned top = wavesort::detail::wave_max(own);
      const unsigned winner = ~wavesort::detail::wave_max(own == top ? ~at : 0);
      for (unsigned i = 0; i < 256 / lanes; ++i) mine[i] = i * lanes + lane == winner ? 0 : mine[i];
      if (lane == 0) best[token * 8 + rank] = top, experts[token * 8 + rank] = static_cast<int>(winner);
    }
  }
}

__global__ void draw_lengths(int* lengths, problem asked) {
  for (std::size_t i = first_index(); i < asked.rows; i += grid_size())
    lengths[i] =
        static_cast<int>(asked.shortest + wavesort::detail::scrambled(i) % (asked.length - asked.shortest + 1));
}

__global__ void cut_to_bfloat16(const unsigned* floats, std::uint16_t* halves, std::size_t n) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) halves[i] = static_cast<std::uint16_t>(floats[i] >> 16);
}

/// Walks down each sorted row, with sums in double.
__global__ void count_nuclei(const float* sorted, problem asked, double p, int* counts) {
  for (std::size_t row = first_index(); row < asked.rows; row += grid_size()) {
    const float* const weights = sorted + row * asked.length;
    double total = 0;
    for (std::size_t i = 0; i < asked.length; ++i) total += weights[i];
    int count = 0;
    for (double sum = 0; sum < p * total; ++count) sum += weights[count];
    counts[row] = count;
  }
}

template <class T>
T* typed(const buffer& bytes) {
  return reinterpret_cast<T*>(bytes.data());
}

float* make_keys(arena& memory, const problem& asked) {
  const std::size_t n = asked.rows * asked.length;
  auto* const keys = typed<float>(generate(memory, n, sizeof(float), distribution::normal));
  launch_over(n, shape_logits, keys, n, asked.length, asked.kind);
  return keys;
}

/// `call(options)` is a call of ours.
contender own(const char* name, const auto& call) {
  return replayed(name, [=](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return call(wavesort::options{.descending = true,
                                  .stream = stream,
                                  .scratch = {scratch, bytes},
                                  .scratch_needed = scratch == nullptr ? &bytes : nullptr});
  });
}

/// `with_shape(call)` calls `call(shape)`. Of keys of two bytes, only the indices are compared.
template <class Key>
comparison select_from(arena& memory, const problem& asked, const Key* keys, auto with_shape) {
  const std::size_t n = asked.rows * asked.length;
  const std::size_t width = std::max<std::size_t>(asked.k, 1);
  const std::vector heads{memory.take(asked.rows * width * sizeof(int)), memory.take(asked.rows * width * sizeof(Key))};
  const std::vector sorted{memory.take(n * sizeof(int)), memory.take(n * sizeof(Key))};
  const std::vector outputs(heads.begin(), heads.begin() + (sizeof(Key) == 4 ? 2 : 1));

  contender whole = own("argsort", [=](const wavesort::options& how) {
    return with_shape(
        [&](auto shape) { return wavesort::argsort(keys, typed<Key>(sorted[1]), typed<int>(sorted[0]), shape, how); });
  });
  whole.deliver = [=] {
    const std::size_t first = asked.k != 0 ? 0 : (asked.length - 1) / 2;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      copy_lines_to_rows(sorted[i].subspan(4 * first), outputs[i], {asked.rows, width, 1, asked.length});
  };
  const contender ours = own("wavesort", [=](const wavesort::options& how) {
    return with_shape([&](auto shape) {
      Key* const best = typed<Key>(heads[1]);
      int* const indices = typed<int>(heads[0]);
      if (asked.k == 0) return wavesort::select_nth(keys, best, indices, shape, wavesort::quantile{0.5}, how);
      return wavesort::top_k(keys, best, indices, shape, asked.k,
                             {.stream = how.stream, .scratch = how.scratch, .scratch_needed = how.scratch_needed});
    });
  });
  return {.items = n,
          .outputs = outputs,
          .ours = {ours, whole},
          .peers = {plain_read(keys, n * sizeof(Key))},
          .compares_peers = false};
}

arrays arrays_of(const float* keys, const comparison& row) {
  return {keys, typed<float>(row.outputs[1]), typed<int>(row.outputs[0])};
}

comparison select(arena& memory, const problem& asked) {
  const float* const keys = make_keys(memory, asked);
  int* const lengths = typed<int>(memory.take(asked.rows * sizeof(int)));
  launch_over(asked.rows, draw_lengths, lengths, asked);
  comparison row = select_from(memory, asked, keys, [=](auto call) {
    if (asked.shortest != 0) return call(wavesort::ragged_rows{asked.rows, asked.length, lengths});
    return asked.rows == 1 ? call(asked.length) : call(wavesort::rows{asked.rows, asked.length});
  });
  row.peers = {peer_for(asked, arrays_of(keys, row))};
  return row;
}

comparison select_bfloat16(arena& memory, const problem& asked) {
  const std::size_t n = asked.rows * asked.length;
  const buffer keys = memory.take(n * sizeof(wavesort::bfloat16));
  launch_over(n, cut_to_bfloat16, reinterpret_cast<const unsigned*>(make_keys(memory, asked)),
              typed<std::uint16_t>(keys), n);
  return select_from(memory, asked, typed<const wavesort::bfloat16>(keys),
                     [=](auto call) { return call(wavesort::rows{asked.rows, asked.length}); });
}

comparison route(arena& memory, const problem& asked) {
  const float* const scores = make_keys(memory, asked);
  comparison row =
      select_from(memory, asked, scores, [=](auto call) { return call(wavesort::rows{asked.rows, asked.length}); });
  row.peers = {replayed("a warp by hand",
                        [=, data = arrays_of(scores, row)](void* scratch, std::size_t& bytes, hipStream_t stream) {
                          bytes = 1;
                          if (scratch == nullptr) return hipSuccess;
                          hipLaunchKernelGGL(best_by_warp, static_cast<unsigned>((asked.rows + 3) / 4), 128, 0, stream,
                                             reinterpret_cast<const unsigned*>(data.keys), asked.rows,
                                             reinterpret_cast<unsigned*>(data.best), data.indices);
                          return hipGetLastError();
                        })};
  row.compares_peers = true;
  return row;
}

comparison find_nuclei(arena& memory, const problem& asked) {
  constexpr float p = 0.9F;
  const std::size_t n = asked.rows * asked.length;
  const wavesort::rows shape{asked.rows, asked.length};
  const float* const weights = make_keys(memory, asked);
  const buffer counts = memory.take(asked.rows * sizeof(int));
  auto* const cuts = typed<float>(memory.take(asked.rows * sizeof(float)));
  auto* const indices = typed<int>(memory.take(n * sizeof(int)));
  auto* const sorted = typed<float>(memory.take(n * sizeof(float)));
  contender whole = own(
      "argsort", [=](const wavesort::options& how) { return wavesort::argsort(weights, sorted, indices, shape, how); });
  whole.deliver = [=] { launch_over(asked.rows, count_nuclei, sorted, asked, double{p}, typed<int>(counts)); };
  const contender ours = own("wavesort", [=](const wavesort::options& how) {
    return wavesort::top_p(weights, cuts, indices, typed<int>(counts), shape, p,
                           {how.stream, how.scratch, how.scratch_needed});
  });
  return {.items = n,
          .outputs = {counts},
          .ours = {ours, whole},
          .peers = {plain_read(weights, n * sizeof(float))},
          .compares_peers = false};
}

void add(const std::string& family, const problem& asked, comparison (*prepare)(arena&, const problem&) = select) {
  const char* const kinds[] = {"", "_masked", "_rising", ""};
  add_row(family + "/k" + size_name(asked.k) + kinds[static_cast<int>(asked.kind)] + '/' + std::to_string(asked.rows) +
              'x' + size_name(asked.length),
          [=](arena& memory) { return prepare(memory, asked); });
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
                                                             {2048, 1, 65'536},
                                                             {2048, 64, 65'536},
                                                             {1024, 1024, 131'072},
                                                             {5000, 1, 30'000'000, logits::rising},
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
  for (const std::size_t length : {300U, 1000U, 8193U}) add("median", {0, 32 * million / length, length});
  for (const std::size_t length : {vocabulary, million}) add("median", {0, 1, length});
  add("top_k", {5000, 1, vocabulary});
  for (const std::size_t rows : {1U, 32U, 256U}) {
    add("top_k_bf16", {50, rows, vocabulary}, select_bfloat16);
    add("top_k_bf16", {2048, rows, 65'536}, select_bfloat16);
    add("top_k_ragged", {2048, rows, 16'384, logits::normal, 4096});
    add("top_k_ragged", {2048, rows, 131'072, logits::normal, 32'768});
    add("top_p", {0, rows, vocabulary, logits::exponentials}, find_nuclei);
  }
  for (const std::size_t tokens : {1U, 256U, 4096U, 131'072U})
    add("top_k_experts", {8, tokens, 256, logits::exponentials}, route);
});

}  // namespace
}  // namespace bench::top_k
