// Bins splats by screen tile, and front to back within each tile. How many entries a frame has is known only on the
// device, so the frame is captured in a graph once and replayed as the camera moves.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr int tiles_across = 16;
constexpr unsigned tiles = tiles_across * tiles_across;
constexpr unsigned splat_count = 4000;
constexpr unsigned capacity = 9 * splat_count;  // a splat covers at most 3 by 3 tiles

struct position {
  float x;
  float y;
  float z;
};

struct footprint {
  float depth;
  unsigned count;
  unsigned tiles[9];
};

__host__ __device__ footprint footprint_of(position splat, position camera) {
  footprint covered{splat.z - camera.z, 0, {}};
  if (covered.depth < 1) return covered;
  const int column = static_cast<int>((splat.x - camera.x) / covered.depth) + tiles_across / 2;
  const int row = static_cast<int>((splat.y - camera.y) / covered.depth) + tiles_across / 2;
  const int radius = covered.depth < 8 ? 1 : 0;
  for (int y = row - radius; y <= row + radius; ++y) {
    for (int x = column - radius; x <= column + radius; ++x) {
      if (x >= 0 && x < tiles_across && y >= 0 && y < tiles_across) {
        covered.tiles[covered.count++] = static_cast<unsigned>(y * tiles_across + x);
      }
    }
  }
  return covered;
}

struct entry_list {
  std::uint64_t* keys;  ///< the tile above the depth, whose bits order as it does because it is positive
  unsigned* splats;
  unsigned* count;
};

__global__ void project(const position* splats, const position* camera, entry_list entries) {
  const unsigned i = thread_index();
  if (i >= splat_count) return;
  const footprint covered = footprint_of(splats[i], *camera);
  const unsigned first = atomicAdd(entries.count, covered.count);
  for (unsigned j = 0; j < covered.count; ++j) {
    entries.keys[first + j] = std::uint64_t{covered.tiles[j]} << 32 | __float_as_uint(covered.depth);
    entries.splats[first + j] = i;
  }
}

/// No two have one depth, so each tile has only one right order.
std::vector<position> generate_splats() {
  std::mt19937 random(1);
  std::normal_distribution<float> spread(0, 40);
  std::vector<position> splats(splat_count);
  for (unsigned i = 0; i < splat_count; ++i) splats[i] = {spread(random), spread(random), static_cast<float>(i) / 128};
  std::shuffle(splats.begin(), splats.end(), random);
  return splats;
}

void check_frame(const std::vector<position>& splats, position camera, const std::vector<unsigned>& starts,
                 const std::vector<unsigned>& sorted) {
  std::vector<std::vector<unsigned>> expected(tiles);
  for (unsigned i = 0; i < splat_count; ++i) {
    const footprint covered = footprint_of(splats[i], camera);
    for (unsigned j = 0; j < covered.count; ++j) expected[covered.tiles[j]].push_back(i);
  }
  for (unsigned tile = 0; tile < tiles; ++tile) {
    std::vector<unsigned>& list = expected[tile];
    std::sort(list.begin(), list.end(), [&](unsigned a, unsigned b) { return splats[a].z < splats[b].z; });
    verify(std::equal(list.begin(), list.end(), sorted.begin() + starts[tile], sorted.begin() + starts[tile + 1]),
           "each tile lists its splats front to back");
  }
}

void render_frames() {
  const std::vector<position> host_splats = generate_splats();
  const device_vector<position> splats(host_splats);
  const device_vector<position> camera(1);
  const device_vector<std::uint64_t> keys(capacity);
  const device_vector<unsigned> ids(capacity);
  const device_vector<unsigned> count(1);
  const device_vector<unsigned> starts(tiles + 1);  // of each tile's entries
  const entry_list entries{keys.data(), ids.data(), count.data()};

  const wavesort::device_count shape{count.data(), capacity};
  wavesort::scratch_buffer scratch;
  check(scratch.reserve(wavesort::scratch_bytes<std::uint64_t, unsigned>(shape)), "allocate");

  const recorded_graph frame([&](hipStream_t stream) {
    check(hipMemsetAsync(count.data(), 0, sizeof(unsigned), stream), "clear the count");
    launch(project, splat_count, stream, splats.data(), camera.data(), entries);
    check(wavesort::sort_pairs(keys.data(), keys.data(), ids.data(), ids.data(), shape,
                               {.end_bit = 32 + std::bit_width(tiles - 1), .stream = stream, .scratch = scratch}),
          "sort");
    check(wavesort::key_offsets(keys.data(), starts.data(), tiles, shape, {.begin_bit = 32, .stream = stream}),
          "find the tiles");
  });

  for (const position view : {position{0, 0, -1}, position{20, 5, 12}, position{-30, 9, 28}, position{0, 0, 40}}) {
    camera.assign({view});
    frame.run();
    check_frame(host_splats, view, starts.to_host(), ids.to_host());
    std::printf("Camera at depth %3.0f: %5u entries, binned and in order.\n", double{view.z}, count.to_host()[0]);
  }
}

}  // namespace
}  // namespace example

int main() { example::render_frames(); }
