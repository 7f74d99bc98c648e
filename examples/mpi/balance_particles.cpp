// Shares particles out evenly among the ranks along a Morton curve, so that each rank gets a compact part of space.
// Start it with mpirun. The ranks take the machine's GPUs in turn.
#include <algorithm>
#include <cstdint>
#include <random>
#include <wavesort/mpi.hpp>

#include "../device_vector.hpp"

namespace example {
namespace {

struct particle {
  float position[3];  ///< in the unit cube
  unsigned id;
};

__host__ __device__ std::uint64_t morton_code(const particle& own) {
  std::uint64_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto cell = static_cast<std::uint64_t>(own.position[axis] * 0x1p20F);
    for (int bit = 0; bit < 21; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

__global__ void encode_particles(const particle* particles, std::uint64_t* codes, std::size_t n) {
  if (thread_index() < n) codes[thread_index()] = morton_code(particles[thread_index()]);
}

/// Each rank begins with 1,500 more than the one before, in one cluster.
std::vector<particle> particles_of(unsigned rank) {
  std::mt19937 random(rank);
  std::normal_distribution<float> spread(0.2F + 0.15F * static_cast<float>(rank % 5), 0.1F);
  std::vector<particle> particles(std::size_t{1500} * rank + 10);
  for (unsigned id = rank << 20; particle & own : particles) {
    for (float& coordinate : own.position) coordinate = std::clamp(spread(random), 0.0F, 1.0F);
    own.id = id++;
  }
  return particles;
}

/// To check its own share, a rank makes everyone's particles again.
void check_share(const std::vector<particle>& found, std::size_t first, std::size_t count, unsigned ranks) {
  std::vector<particle> all;
  for (unsigned rank = 0; rank < ranks; ++rank) {
    const std::vector<particle> theirs = particles_of(rank);
    all.insert(all.end(), theirs.begin(), theirs.end());
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const particle& a, const particle& b) { return morton_code(a) < morton_code(b); });
  for (std::size_t i = 0; i < count; ++i)
    verify(found[i].id == all[first + i].id, "each rank has its stretch of the curve");
}

void balance(unsigned rank, unsigned ranks) {
  std::vector<particle> own = particles_of(rank);
  const std::uint64_t before = own.size();
  std::uint64_t total = 0;
  MPI_Allreduce(&before, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  const std::uint64_t first = total * rank / ranks;
  const std::uint64_t after = total * (rank + 1) / ranks - first;

  own.resize(std::max(before, after));
  const device_vector<particle> particles(own);
  const device_vector<std::uint64_t> codes(own.size());
  launch(encode_particles, before, nullptr, particles.data(), codes.data(), before);
  check(wavesort::mpi::sort_pairs(MPI_COMM_WORLD, codes.data(), codes.data(), particles.data(), particles.data(),
                                  wavesort::mpi::counts{before, after}),
        "sort");

  check_share(particles.to_host(), first, after, ranks);
  std::printf("Rank %u went from %zu particles to %zu.\n", rank, std::size_t{before}, std::size_t{after});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  int devices = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  example::check(hipGetDeviceCount(&devices), "count the GPUs");
  example::check(hipSetDevice(rank % devices), "choose a GPU");
  example::balance(static_cast<unsigned>(rank), static_cast<unsigned>(ranks));
  MPI_Finalize();
}
