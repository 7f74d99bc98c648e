// Rows for the scans. Integers take one pass, with the multi-level form beside it; floats take the multi-level form.
#include <wavesort/device/scan.hpp>

#include "harness/grid.hpp"
#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <cub/device/device_scan.cuh>
#else
#include <cstring>  // rocPRIM uses these two without including them
#include <iostream>
#include <rocprim/device/device_scan.hpp>
#endif

namespace bench::scans {
namespace {

struct multi_level : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
};

template <class Config, class T>
hipError_t our_scan(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<T, void> data(call);
  return wavesort::exclusive_scan<Config>(scratch, bytes, data.keys_in, data.keys_out, T{0}, call.n);
}

template <class T>
hipError_t peer_scan(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<T, void> data(call);
#if defined(__CUDACC__)
  return cub::DeviceScan::ExclusiveSum(scratch, bytes, data.keys_in, data.keys_out, call.n);
#else
  return rocprim::exclusive_scan(scratch, bytes, data.keys_in, data.keys_out, T{0}, static_cast<std::size_t>(call.n));
#endif
}

/// Sums of these stay below 2^24, so every order of addition gives the same bits.
__global__ void make_sparse_ones(float* items, std::size_t n) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) items[i] = i % 37 == 0 ? 1.0F : 0.0F;
}

template <class T>
comparison prepare(arena& memory, std::size_t n) {
  const buffer in = generate(memory, n, sizeof(T), distribution::uniform);
  const buffer out = memory.take(in.size());
  const sort_call call{.keys_in = in.data(), .keys_out = out.data(), .n = static_cast<int>(n)};
  comparison row{.items = n,
                 .outputs = {out},
                 .ours = {entrant<our_scan<wavesort::default_config, T>>("wavesort", call)},
                 .peers = {entrant<peer_scan<T>>("exclusive scan", call)}};
  if constexpr (std::is_same_v<T, float>) {
    launch_over(n, make_sparse_ones, reinterpret_cast<float*>(in.data()), n);
  } else {
    row.ours.push_back(entrant<our_scan<multi_level, T>>("multi_level", call));
  }
  return row;
}

template <class T>
void add_sizes(const std::string& type) {
  for (unsigned exponent = 12; exponent <= 28; exponent += 4) {
    const std::size_t n = std::size_t{1} << exponent;
    add_row("scan/" + type + '/' + size_name(n), [n](arena& memory) { return prepare<T>(memory, n); });
  }
}

const row_group scan_rows("scan", [] {
  add_sizes<u32>("u32");
  add_sizes<u64>("u64");
  add_sizes<f32>("f32");
});

}  // namespace
}  // namespace bench::scans
