// Rows for the block sorts. Every block loads a tile striped, sorts it and stores it striped, so the two sides differ
// in the sort alone. A comparison sort meets the peer's block comparison sort of the same shape.
#include <string>
#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/odd_even_merge_sort.hpp>
#include <wavesort/block/radix_sort.hpp>

#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_sort.hpp>
#endif

namespace bench::block_sorts {
namespace {

template <class KeyType, unsigned Threads, unsigned Items, class ValueType = void>
struct tile {
  using key = KeyType;
  using value = ValueType;
  static constexpr unsigned threads = Threads;
  static constexpr unsigned items = Items;
  static constexpr bool pairs = !std::is_void_v<ValueType>;
  template <class None>
  using value_or = std::conditional_t<pairs, ValueType, None>;
};

template <template <class, unsigned, unsigned, class, unsigned, unsigned> class Sort, class Tile>
struct ours {
  template <class... Arrays>
  static __device__ __forceinline__ void sort(Arrays&... arrays) {
    using block_sort = Sort<typename Tile::key, Tile::threads, Tile::items, typename Tile::value, 1, 1>;
    __shared__ typename block_sort::storage shared;
    block_sort(shared).sort(arrays...);
  }
};

template <class Tile>
struct peer_radix {
  template <class... Arrays>
  static __device__ __forceinline__ void sort(Arrays&... arrays) {
#if defined(__CUDACC__)
    using block_sort = cub::BlockRadixSort<typename Tile::key, Tile::threads, Tile::items,
                                           typename Tile::template value_or<cub::NullType>>;
    __shared__ typename block_sort::TempStorage shared;
    block_sort(shared).Sort(arrays...);
#else
    using block_sort = rocprim::block_radix_sort<typename Tile::key, Tile::threads, Tile::items,
                                                 typename Tile::template value_or<rocprim::empty_type>>;
    __shared__ typename block_sort::storage_type shared;
    block_sort().sort(arrays..., shared);
#endif
  }
};

template <class Tile>
struct peer_comparison {
  template <class... Arrays>
  static __device__ __forceinline__ void sort(Arrays&... arrays) {
#if defined(__CUDACC__)
    using block_sort = cub::BlockMergeSort<typename Tile::key, Tile::threads, Tile::items,
                                           typename Tile::template value_or<cub::NullType>>;
    __shared__ typename block_sort::TempStorage shared;
    block_sort(shared).StableSort(arrays..., wavesort::less<>{});
#else
    using block_sort = rocprim::block_sort<typename Tile::key, Tile::threads, Tile::items,
                                           typename Tile::template value_or<rocprim::empty_type>>;
    __shared__ typename block_sort::storage_type shared;
    block_sort().sort(arrays..., shared, wavesort::less<>{});
#endif
  }
};

template <class Sort, class Tile>
__global__ void __launch_bounds__(Tile::threads) sort_tiles(sort_call call) {
  using key = typename Tile::key;
  using value = typename Tile::template value_or<u8>;
  using load_keys = wavesort::block_load<key, Tile::threads, Tile::items>;
  using store_keys = wavesort::block_store<key, Tile::threads, Tile::items>;
  const std::size_t first = std::size_t{blockIdx.x} * Tile::threads * Tile::items;
  key keys[Tile::items];
  load_keys::striped(static_cast<const key*>(call.keys_in) + first, keys);
  if constexpr (Tile::pairs) {
    value values[Tile::items];
    wavesort::block_load<value, Tile::threads, Tile::items>::striped(static_cast<const value*>(call.values_in) + first,
                                                                     values);
    Sort::sort(keys, values);
    wavesort::block_store<value, Tile::threads, Tile::items>::striped(static_cast<value*>(call.values_out) + first,
                                                                      values);
  } else {
    Sort::sort(keys);
  }
  store_keys::striped(static_cast<key*>(call.keys_out) + first, keys);
}

template <class Sort, class Tile>
hipError_t launch(void* scratch, std::size_t& bytes, const sort_call& call) {
  bytes = 1;
  if (scratch == nullptr) return hipSuccess;
  const auto kernel = sort_tiles<Sort, Tile>;
  const unsigned blocks = static_cast<unsigned>(call.n) / (Tile::threads * Tile::items);
  hipLaunchKernelGGL(kernel, dim3(blocks), dim3(Tile::threads), 0, nullptr, call);
  return hipGetLastError();
}

template <class Ours, class Peer, class Tile>
void add(const std::string& table, const std::string& label, distribution keys = distribution::uniform) {
  const std::string shape = std::to_string(Tile::threads) + 'x' + std::to_string(Tile::items);
  add_row(table + '/' + label + '/' + shape, [keys](arena& memory) {
    constexpr std::size_t tile_items = Tile::threads * Tile::items;
    constexpr std::size_t n = (std::size_t{1} << 25) / tile_items * tile_items;
    constexpr std::size_t key_bytes = sizeof(typename Tile::key);
    std::vector<buffer> outputs{memory.take(n * key_bytes)};
    sort_call call{.keys_in = generate(memory, n, key_bytes, keys).data(), .keys_out = outputs.back().data(), .n = n};
    if constexpr (Tile::pairs) {
      // Equal keys get equal values, since rocPRIM's comparison sort is not stable.
      call.values_in = generate(memory, n, sizeof(typename Tile::value), keys).data();
      call.values_out = outputs.emplace_back(memory.take(n * sizeof(typename Tile::value))).data();
    }
    return comparison{.items = n,
                      .outputs = outputs,
                      .ours = {entrant<launch<Ours, Tile>>("wavesort", call)},
                      .peers = {entrant<launch<Peer, Tile>>("peer", call)}};
  });
}

template <class Tile>
void add_stable_sorts(const std::string& label, distribution keys = distribution::uniform) {
  add<ours<wavesort::block_radix_sort, Tile>, peer_radix<Tile>, Tile>("block_radix", label, keys);
  add<ours<wavesort::block_merge_sort, Tile>, peer_comparison<Tile>, Tile>("block_merge", label, keys);
}

template <class Tile>
void add_networks(const std::string& label) {
  add<ours<wavesort::block_bitonic_sort, Tile>, peer_comparison<Tile>, Tile>("bitonic", label);
  add<ours<wavesort::block_odd_even_merge_sort, Tile>, peer_comparison<Tile>, Tile>("odd_even", label);
}

const row_group rows("block_sorts", [] {
  add_stable_sorts<tile<u32, 128, 4>>("u32");
  add_stable_sorts<tile<u32, 256, 8>>("u32");
  add_stable_sorts<tile<u32, 256, 8>>("and_of_four", distribution::and_of_four);
  add_stable_sorts<tile<u32, 256, 8>>("below_2p20", distribution::below_2p20);
  add_stable_sorts<tile<u32, 256, 16>>("u32");
  add_stable_sorts<tile<u32, 256, 8, u32>>("u32_u32");
  add_stable_sorts<tile<f32, 256, 8>>("normal", distribution::normal);
  add_stable_sorts<tile<u64, 128, 8, u32>>("u64_u32");
  add_networks<tile<u32, 128, 4>>("u32");
});

}  // namespace
}  // namespace bench::block_sorts
