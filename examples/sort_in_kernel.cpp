// Sorts inside a kernel: each block orders one ray's hits by distance, and sums their opacities from front to back.
// Checks the result against std::stable_sort.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>
#include <wavesort/wavesort.hpp>

#include "device_vector.hpp"

namespace {

struct hit {
  float distance;
  unsigned opacity;
};

struct nearer {
  __host__ __device__ bool operator()(const hit& a, const hit& b) const { return a.distance < b.distance; }
};

constexpr unsigned threads = 128;
constexpr unsigned items = 4;

// Ray r has the hits from `offsets[r]` to `offsets[r + 1]`: no more than `threads * items`.
__global__ void order_hits(hit* hits, const unsigned* offsets, unsigned* opacity_in_front) {
  using load = wavesort::block_load<hit, threads, items>;
  using sort = wavesort::block_merge_sort<hit, threads, items>;
  using scan = wavesort::block_scan<unsigned, threads>;
  using store_hits = wavesort::block_store<hit, threads, items>;
  using store_sums = wavesort::block_store<unsigned, threads, items>;
  __shared__ union {
    load::storage loading;
    sort::storage sorting;
    scan::storage scanning;
    store_hits::storage storing_hits;
    store_sums::storage storing_sums;
  } shared;

  const unsigned first = offsets[blockIdx.x];
  const unsigned valid = offsets[blockIdx.x + 1] - first;
  hit mine[items]{};
  load(shared.loading).blocked(hits + first, mine, valid);
  __syncthreads();
  sort(shared.sorting).sort(mine, valid, nearer{});
  __syncthreads();
  store_hits(shared.storing_hits).blocked(hits + first, mine, valid);
  __syncthreads();

  unsigned sums[items];
  for (unsigned i = 0; i < items; ++i) sums[i] = mine[i].opacity;
  scan(shared.scanning).exclusive(sums, 0);
  __syncthreads();
  store_sums(shared.storing_sums).blocked(opacity_in_front + first, sums, valid);
}

}  // namespace

int main() {
  constexpr unsigned rays = 100;
  std::mt19937 random(1);
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  std::vector<unsigned> offsets{0};
  for (unsigned ray = 0; ray < rays; ++ray) offsets.push_back(offsets.back() + below(threads * items + 1));
  // Distances repeat, so the check also shows that the sort is stable.
  std::vector<hit> hits(offsets.back());
  for (hit& each : hits) each = {static_cast<float>(below(200)) / 4, below(256)};

  const example::device_vector<hit> device_hits(hits);
  const example::device_vector<unsigned> device_offsets(offsets);
  const example::device_vector<unsigned> device_sums(hits.size());
  hipLaunchKernelGGL(order_hits, dim3(rays), dim3(threads), 0, nullptr, device_hits.data(), device_offsets.data(),
                     device_sums.data());
  example::check(hipGetLastError(), "launch the kernel");
  const std::vector<hit> sorted = device_hits.to_host();
  const std::vector<unsigned> sums = device_sums.to_host();

  for (unsigned ray = 0; ray < rays; ++ray) {
    std::stable_sort(hits.begin() + offsets[ray], hits.begin() + offsets[ray + 1], nearer{});
    unsigned sum = 0;
    for (unsigned i = offsets[ray]; i < offsets[ray + 1]; sum += hits[i++].opacity) {
      if (sorted[i].distance != hits[i].distance || sorted[i].opacity != hits[i].opacity || sums[i] != sum) {
        std::fprintf(stderr, "Wrong: hit %u of ray %u.\n", i - offsets[ray], ray);
        return EXIT_FAILURE;
      }
    }
  }
  std::printf("All %zu hits of %u rays are where std::stable_sort puts them.\n", hits.size(), rays);
  return EXIT_SUCCESS;
}
