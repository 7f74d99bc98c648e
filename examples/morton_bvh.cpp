// Orders a point cloud by Morton code with `argsort`, and builds the hierarchy of a BVH from the sorted codes.
//
//   morton_bvh [cloud.ply | model.obj | scene.gltf | ...]
//
// With no file it makes up its points.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "device_vector.hpp"
#include "model_file.hpp"

namespace example {
namespace {

constexpr unsigned bits_per_axis = 10;

/// Covers leaves [first, last]. Its children cover [first, split] and [split + 1, last]; each is a leaf if it covers
/// one, and otherwise the node numbered `split` or `split + 1`. The root is node 0.
struct node {
  int first;
  int split;
  int last;
};

__global__ void encode(const point* points, unsigned n, point low, double extent, std::uint32_t* codes) {
  const unsigned i = thread_index();
  if (i >= n) return;
  std::uint32_t code = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto cell =
        static_cast<unsigned>((points[i].xyz[axis] - low.xyz[axis]) / extent * ((1 << bits_per_axis) - 1));
    for (unsigned bit = 0; bit < bits_per_axis; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  codes[i] = code;
}

/// Less for leaves that share a longer prefix. Positions break ties, so equal codes still make a tree.
__host__ __device__ std::uint64_t difference(const std::uint32_t* codes, int a, int b) {
  return std::uint64_t{codes[a] ^ codes[b]} << 32 | static_cast<std::uint32_t>(a ^ b);
}

/// Node i has leaf i at one end, and finds its other end and its split without any other node.
__global__ void build_hierarchy(const std::uint32_t* codes, int n, node* nodes) {
  const auto i = static_cast<int>(thread_index());
  if (i >= n - 1) return;
  const auto shared_bits = [&](long long j) {
    return j < 0 || j >= n ? -1 : __clzll(static_cast<long long>(difference(codes, i, static_cast<int>(j))));
  };
  const int direction = shared_bits(i + 1) > shared_bits(i - 1) ? 1 : -1;
  const auto farthest_sharing_more_than = [&](int bits) {
    long long reach = 2;
    while (shared_bits(i + direction * reach) > bits) reach *= 2;
    long long j = i;
    for (long long step = reach / 2; step != 0; step /= 2) {
      if (shared_bits(j + direction * step) > bits) j += direction * step;
    }
    return static_cast<int>(j);
  };
  const int end = farthest_sharing_more_than(shared_bits(i - direction));
  const int inner = farthest_sharing_more_than(shared_bits(end));
  nodes[i] = direction > 0 ? node{i, inner, end} : node{end, inner - 1, i};
}

/// Checks the subtree that should cover [first, last], and gives its depth.
int checked_depth(const std::vector<node>& nodes, const std::uint32_t* codes, int index, int first, int last) {
  if (first == last) return 0;
  const node& here = nodes[static_cast<std::size_t>(index)];
  verify(here.first == first && here.last == last && first <= here.split && here.split < last,
         "children share out their parent's leaves");
  verify(
      std::bit_width(difference(codes, here.split, here.split + 1)) == std::bit_width(difference(codes, first, last)),
      "a node splits at the first bit in which its leaves differ");
  return 1 + std::max(checked_depth(nodes, codes, here.split, first, here.split),
                      checked_depth(nodes, codes, here.split + 1, here.split + 1, last));
}

std::vector<point> generate_clusters() {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<point> points;
  for (int cluster = 1; cluster <= 20; ++cluster) {
    const point centre{{normal(random), normal(random), normal(random)}};
    for (int i = 0; i < 1000; ++i) {
      for (double& coordinate : points.emplace_back(centre).xyz) coordinate += normal(random) / (cluster * cluster);
    }
  }
  return points;
}

std::vector<point> finite_points_of(const char* path) {
  std::vector<point> points = read_model(path);
  const std::size_t all = points.size();
  const std::size_t left_out =
      std::erase_if(points, [](const point& p) { return !std::isfinite(p.xyz[0] + p.xyz[1] + p.xyz[2]); });
  if (left_out != 0) std::printf("Left out %zu of %zu points, which are not finite.\n", left_out, all);
  if (points.empty()) throw std::runtime_error("the file has no finite points");
  return points;
}

void build_and_check(const std::vector<point>& points) {
  const std::size_t n = points.size();
  if (n > INT32_MAX) throw std::runtime_error("there are too many points for 32-bit nodes");
  point low = points[0];
  double extent = std::numeric_limits<double>::min();
  for (const point& p : points) {
    for (unsigned axis = 0; axis < 3; ++axis) low.xyz[axis] = std::min(low.xyz[axis], p.xyz[axis]);
  }
  for (const point& p : points) {
    for (unsigned axis = 0; axis < 3; ++axis) extent = std::max(extent, p.xyz[axis] - low.xyz[axis]);
  }

  const device_vector<point> device_points(points);
  const device_vector<std::uint32_t> codes(n);
  const device_vector<std::uint32_t> sorted_codes(n);
  const device_vector<std::uint32_t> order(n);
  const device_vector<node> nodes(n);
  launch(encode, n, nullptr, device_points.data(), static_cast<unsigned>(n), low, extent, codes.data());
  check(wavesort::argsort(codes.data(), sorted_codes.data(), order.data(), n, {.end_bit = 3 * bits_per_axis}), "sort");
  launch(build_hierarchy, n, nullptr, sorted_codes.data(), static_cast<int>(n), nodes.data());

  std::vector<std::uint32_t> host_codes = codes.to_host();
  std::vector<std::uint32_t> expected(n);
  std::iota(expected.begin(), expected.end(), 0U);
  std::stable_sort(expected.begin(), expected.end(), [&](auto a, auto b) { return host_codes[a] < host_codes[b]; });
  verify(order.to_host() == expected, "the points are in the order of their codes");
  std::sort(host_codes.begin(), host_codes.end());
  const int depth = checked_depth(nodes.to_host(), host_codes.data(), 0, 0, static_cast<int>(n) - 1);
  std::printf("%zu points in a cube of side %g at (%g, %g, %g). Their BVH has %zu inner nodes and depth %d.\n", n,
              extent, low.xyz[0], low.xyz[1], low.xyz[2], n - 1, depth);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  if (argc > 2) {
    std::fprintf(stderr, "Usage: morton_bvh [cloud.ply | model.obj | a model in another format that Assimp reads]\n");
    return EXIT_FAILURE;
  }
  try {
    example::build_and_check(argc == 2 ? example::finite_points_of(argv[1]) : example::generate_clusters());
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[argc - 1], error.what());
    return EXIT_FAILURE;
  }
}
