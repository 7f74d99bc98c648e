// Times each phase of the sort across ranks, on u64 keys with u32 values. An argument sets the items a rank, as a power
// of two. The ranks take the machine's GPUs in turn.
#include <algorithm>
#include <cstdio>
#include <string>
#include <wavesort/device/sort.hpp>
#include <wavesort/mpi.hpp>

#include "harness/device.hpp"
#include "harness/grid.hpp"
#include "harness/random.hpp"

namespace bench::phases {
namespace {

using report = wavesort::detail::sort_report;

enum class input : std::uint8_t { uniform, few_values, in_order };

__global__ void make_keys(word* keys, std::size_t n, word first, input kind) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    const word drawn = random_stream(first + i).bits();
    keys[i] = kind == input::in_order ? first + i : kind == input::uniform ? drawn : random_stream(drawn % 100).bits();
  }
}

template <class T>
class array {
 public:
  explicit array(std::size_t n) { check(memory_.reserve(n * sizeof(T)), "allocate"); }
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.data()); }

 private:
  wavesort::scratch_buffer memory_;
};

/// The median over some runs of the slowest rank's milliseconds, for the whole and then for each phase.
template <class Run>
std::array<double, 6> medians(Run run) {
  constexpr std::size_t runs = 7;
  std::array<std::array<double, runs>, 6> times{};
  for (std::size_t i = 0; i <= runs; ++i) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const report phases = run();
    std::array<double, 6> seconds{MPI_Wtime() - start};
    std::copy(phases.seconds.begin(), phases.seconds.end(), seconds.begin() + 1);
    MPI_Allreduce(MPI_IN_PLACE, seconds.data(), 6, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (std::size_t j = 0; j < 6; ++j) times[j][i % runs] = 1000 * seconds[j];  // the last takes the warm-up's place
  }
  std::array<double, 6> middle{};
  for (std::size_t j = 0; j < 6; ++j) {
    std::sort(times[j].begin(), times[j].end());
    middle[j] = times[j][runs / 2];
  }
  return middle;
}

void measure(std::size_t n, int rank, int ranks) {
  const array<word> keys(n);
  const array<word> keys_out(n);
  const array<std::uint32_t> values(n);
  const array<std::uint32_t> values_out(n);
  report last;
  const auto across = [&](const wavesort::options& how) {
    return wavesort::detail::sort_across<wavesort::default_config>(
        MPI_COMM_WORLD, how, {n, n}, wavesort::detail::keys_of(keys.data(), keys_out.data()),
        wavesort::detail::values_of(values.data(), values_out.data()), last);
  };
  std::size_t bytes = 0;
  check(across({.scratch_needed = &bytes}), "size the scratch");
  const array<std::byte> scratch(bytes);
  const wavesort::options how{.scratch = {scratch.data(), bytes}};
  if (rank == 0) {
    std::printf("%d ranks of %zu pairs, on %s. Times are in ms, and `alone` is sort_pairs of one rank's.\n", ranks, n,
                describe_machine().gpu.c_str());
    std::printf("%-11s %8s %8s %8s %8s %8s %8s %8s %8s %6s %s\n", "keys", "alone", "total", "prepare", "sort", "split",
                "exchange", "merge", "MB sent", "rounds", "path");
  }
  for (const auto& [kind, name] : {std::pair{input::uniform, "uniform"}, std::pair{input::few_values, "100 values"},
                                   std::pair{input::in_order, "in order"}}) {
    launch_over(n, make_keys, keys.data(), n, n * static_cast<word>(rank), kind);
    const auto alone = medians([&] {
      check(wavesort::sort_pairs(keys.data(), keys_out.data(), values.data(), values_out.data(), n, how), "sort");
      check(wavesort::synchronize(), "wait");
      return report{};
    });
    const auto times = medians([&] {
      check(across(how), "sort across the ranks");
      return last;
    });
    MPI_Allreduce(MPI_IN_PLACE, &last.bytes_sent, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (rank != 0) continue;
    std::printf("%-11s %8.3f", name, alone[0]);
    for (const double time : times) std::printf(" %8.3f", time);
    std::printf(" %8.1f %6u %s\n", static_cast<double>(last.bytes_sent) / 1e6, last.rounds,
                ranks == 1       ? "none"
                : last.is_staged ? "staged"
                                 : "direct");
  }
}

}  // namespace
}  // namespace bench::phases

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  int devices = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const std::string exponent = argc > 1 ? argv[1] : "26";
    if (argc > 2 || exponent.empty() || exponent.size() > 2 ||
        exponent.find_first_not_of("0123456789") != std::string::npos || std::stoi(exponent) > 38) {
      throw std::invalid_argument("the one argument is a number from 0 to 38, for 2 to that power of pairs a rank");
    }
    bench::check(hipGetDeviceCount(&devices), "count the GPUs");
    bench::check(hipSetDevice(rank % devices), "choose a GPU");
    bench::phases::measure(std::size_t{1} << std::stoi(exponent), rank, ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
