// Rows for the comparator sort of segments, the sums by shape, `find_runs` and `lower_bound`, on 2^26 words.
#include <wavesort/device/scan.hpp>
#include <wavesort/device/search.hpp>
#include <wavesort/device/sort.hpp>
#include <wavesort/device/sort_by.hpp>

#include "harness/grid.hpp"
#include "harness/group_peers.hpp"
#include "harness/one_call.hpp"
#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <cub/device/device_run_length_encode.cuh>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

namespace bench::after_sort {
namespace {

constexpr std::size_t most_items = std::size_t{1} << 26;

u32* words(buffer bytes) { return reinterpret_cast<u32*>(bytes.data()); }

__global__ void number_groups(u32* keys, std::size_t n, std::size_t length) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) keys[i] = static_cast<u32>(i / length);
}

/// Groups of one length, by their offsets and by a key for each item.
struct groups {
  std::size_t count;
  std::size_t n;
  const int* offsets;
  u32* keys;
  const u32* items;

  groups(arena& memory, std::size_t length)
      : count(most_items / length),
        n(count * length),
        offsets(reinterpret_cast<const int*>(equal_offsets(memory, count, length).data())),
        keys(words(memory.take(n * sizeof(u32)))),
        items(words(generate(memory, n, sizeof(u32), distribution::uniform))) {
    launch_over(n, number_groups, keys, n, length);
  }

  [[nodiscard]] auto shape() const { return wavesort::segments{n, count, offsets, offsets + 1}; }
};

/// The library would take a shorter way for its own `less`.
struct users_less {
  __device__ bool operator()(u32 a, u32 b) const { return a < b; }
};

comparison sort_by(arena& memory, std::size_t length) {
  const groups data(memory, length);
  const u32* const values = words(generate(memory, data.n, sizeof(u32), distribution::positions));
  const std::vector outputs{memory.take(data.n * sizeof(u32)), memory.take(data.n * sizeof(u32))};
  u32* const keys_out = words(outputs[0]);
  u32* const values_out = words(outputs[1]);
  const auto by_comparator = [=](const wavesort::call_options& how) {
    return wavesort::sort_pairs_by(data.items, keys_out, values, values_out, data.shape(), users_less{}, how);
  };
  const auto by_radix = [=](const wavesort::options& how) {
    return wavesort::sort_pairs(data.items, keys_out, values, values_out, data.shape(), how);
  };
  return {data.n,
          outputs,
          {one_call("wavesort", by_comparator)},
          {one_call<wavesort::options>("our radix sort", by_radix)}};
}

comparison reduce(arena& memory, std::size_t length) {
  const groups data(memory, length);
  const buffer out = memory.take(data.count * sizeof(u32));
  const auto ours = [=](const wavesort::call_options& how) {
    return wavesort::reduce(data.items, words(out), 0U, data.shape(), how);
  };
  return {data.n, {out}, {one_call("wavesort", ours)}, {peer_reduce(data.items, words(out), data.count, data.offsets)}};
}

comparison scan(arena& memory, std::size_t length) {
  const groups data(memory, length);
  const buffer out = memory.take(data.n * sizeof(u32));
  const auto ours = [=](const wavesort::call_options& how) {
    return wavesort::inclusive_scan(data.items, words(out), data.shape(), how);
  };
  return {data.n, {out}, {one_call("wavesort", ours)}, {peer_scan_by_key(data.keys, data.items, words(out), data.n)}};
}

/// The peer writes lengths where we write offsets, so only the keys and their number are compared.
template <class Key>
comparison find_runs(arena& memory, std::size_t length) {
  const groups data(memory, length);
  const auto* const keys = reinterpret_cast<const Key*>(data.keys);
  const buffer unique = memory.take(data.n * sizeof(u32));
  auto* const firsts = reinterpret_cast<Key*>(unique.data());
  u32* const bounds = words(memory.take((data.n + 1) * sizeof(u32)));
  const buffer count = memory.take(sizeof(u32));
  const auto ours = [=](const wavesort::options& how) {
    return wavesort::find_runs(keys, firsts, bounds, words(count), data.n, how);
  };
  const auto theirs = [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, firsts, bounds, words(count),
                                              static_cast<int>(data.n));
#else
    return rocprim::run_length_encode(scratch, bytes, keys, static_cast<unsigned>(data.n), firsts, bounds,
                                      words(count));
#endif
  };
  return {data.n,
          {unique.first(data.count * sizeof(u32)), count},
          {one_call<wavesort::options>("wavesort", ours)},
          {{"run-length encode", theirs}}};
}

comparison lower_bound(arena& memory, std::size_t n, std::size_t m, distribution order) {
  const u32* const keys = words(generate(memory, n, sizeof(u32), distribution::sorted));
  const u32* const needles = words(generate(memory, m, sizeof(u32), order));
  const buffer out = memory.take(m * sizeof(u32));
  const auto ours = [=](const wavesort::options& how) {
    return wavesort::lower_bound(keys, n, needles, words(out), m, how);
  };
  const auto theirs = [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
    bytes = 1;
    if (scratch != nullptr)
      thrust::lower_bound(thrust::cuda::par_nosync, keys, keys + n, needles, needles + m, words(out));
    return hipSuccess;
#else
    return rocprim::lower_bound(scratch, bytes, keys, needles, words(out), n, m);
#endif
  };
  return {m, {out}, {one_call<wavesort::options>("wavesort", ours)}, {{"vectorised search", theirs}}};
}

void add_lengths(const std::string& family, comparison (*prepare)(arena&, std::size_t),
                 std::initializer_list<std::size_t> lengths) {
  for (const std::size_t length : lengths) {
    add_row(family + '/' + size_name(length), [=](arena& memory) { return prepare(memory, length); });
  }
}

const row_group rows("after_sort", [] {
  add_lengths("sort_by/u32", sort_by, {8, 17, 32, 100, 256, 300, 512, 1024, 1100, 2048, 3000, 4096, 50'000, 1 << 24});
  const std::initializer_list<std::size_t> lengths{8,    33,     256,    300,    1024,    2048,    2100,
                                                   4096, 10'000, 32'768, 65'536, 100'000, 1 << 20, 1 << 24};
  add_lengths("reduce/u32", reduce, lengths);
  add_lengths("scan_groups/u32", scan, lengths);
  add_lengths("find_runs/u32", find_runs<u32>, {1, 3, 30, 1000, 1 << 20});
  add_lengths("find_runs/f32", find_runs<f32>, {3, 1000});
  for (const std::size_t n : {std::size_t{256}, std::size_t{30'000}, std::size_t{1} << 20, most_items}) {
    for (const std::size_t m : {std::size_t{1000}, std::size_t{300'000}, most_items / 4}) {
      const std::string sizes = size_name(m) + "_in_" + size_name(n);
      add_row("lower_bound/shuffled/" + sizes,
              [=](arena& memory) { return lower_bound(memory, n, m, distribution::uniform); });
      add_row("lower_bound/sorted/" + sizes,
              [=](arena& memory) { return lower_bound(memory, n, m, distribution::sorted); });
    }
  }
});

}  // namespace
}  // namespace bench::after_sort
