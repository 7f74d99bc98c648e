// Sorts a graph's edges by their source, in place, as a program does whose edges leave no room for a second copy.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>

#include "device_vector.hpp"

int main() {
  using example::check;
  constexpr std::size_t edges = 800'000;
  constexpr unsigned vertex_bits = 16;
  std::mt19937 random(1);
  std::vector<std::uint32_t> unsorted(edges);
  for (std::uint32_t& source : unsorted) source = static_cast<std::uint32_t>(random() % (1U << vertex_bits));
  std::vector<std::uint32_t> order(edges);
  std::iota(order.begin(), order.end(), 0U);
  const example::device_vector<std::uint32_t> sources(unsorted);
  const example::device_vector<std::uint32_t> edge_ids(order);

  check(wavesort::low_memory_sort_pairs(sources.data(), edge_ids.data(), edges, {.end_bit = vertex_bits}), "sort");

  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return unsorted[a] < unsorted[b]; });
  std::sort(unsorted.begin(), unsorted.end());
  example::verify(sources.to_host() == unsorted, "the sources ascend");
  example::verify(edge_ids.to_host() == order, "the edges of one source keep their order");

  // A query reads no data and needs no GPU, so it can be made for an array that does not exist yet.
  constexpr std::size_t planned = 8'000'000'000;
  std::size_t bytes = 0;
  check(wavesort::low_memory_sort_pairs(sources.data(), edge_ids.data(), planned, {.scratch_needed = &bytes}), "ask");
  std::printf("%zu edges are in order. %zu would need %zu MiB of scratch, and %zu MiB in an ordinary sort.\n", edges,
              planned, bytes >> 20, wavesort::scratch_bytes<std::uint32_t, std::uint32_t>(planned) >> 20);
}
