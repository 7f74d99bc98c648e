// Rows for `merge_sort` and `merge`.
#include <array>
#include <string>
#include <wavesort/device/merge.hpp>

#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <cub/device/device_merge_sort.cuh>
#if __has_include(<cub/device/device_merge.cuh>)
#include <cub/device/device_merge.cuh>
#else
#define PEER_LACKS_MERGE  // so those rows are left out
#endif
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

namespace bench::merges {
namespace {

constexpr wavesort::less<> less;

template <class Key, class Value>
hipError_t our_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  if constexpr (std::is_void_v<Value>) {
    return wavesort::merge_sort(scratch, bytes, data.keys_in, data.keys_out, call.n);
  } else {
    return wavesort::merge_sort(scratch, bytes, data.keys_in, data.keys_out, data.values_in, data.values_out, call.n);
  }
}

template <class Key, class Value>
hipError_t peer_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
#if defined(__CUDACC__)
  if constexpr (std::is_void_v<Value>) {
    return cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, data.keys_in, data.keys_out, call.n, less);
  } else {
    return cub::DeviceMergeSort::SortPairsCopy(scratch, bytes, data.keys_in, data.values_in, data.keys_out,
                                               data.values_out, call.n, less);
  }
#else
  const auto n = static_cast<std::size_t>(call.n);
  if constexpr (std::is_void_v<Value>) {
    return rocprim::merge_sort(scratch, bytes, data.keys_in, data.keys_out, n, less);
  } else {
    return rocprim::merge_sort(scratch, bytes, data.keys_in, data.keys_out, data.values_in, data.values_out, n, less);
  }
#endif
}

// A merge's two runs are the halves of its input.
template <class Key, class Value>
hipError_t our_merge(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  const int half = call.n / 2;
  if constexpr (std::is_void_v<Value>) {
    return wavesort::merge(scratch, bytes, data.keys_in, data.keys_in + half, data.keys_out, half, half);
  } else {
    return wavesort::merge(scratch, bytes, data.keys_in, data.keys_in + half, data.keys_out, data.values_in,
                           data.values_in + half, data.values_out, half, half);
  }
}

#if !defined(PEER_LACKS_MERGE)
template <class Key, class Value>
hipError_t peer_merge(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
#if defined(__CUDACC__)
  const int half = call.n / 2;
  if constexpr (std::is_void_v<Value>) {
    return cub::DeviceMerge::MergeKeys(scratch, bytes, data.keys_in, half, data.keys_in + half, half, data.keys_out,
                                       less);
  } else {
    return cub::DeviceMerge::MergePairs(scratch, bytes, data.keys_in, data.values_in, half, data.keys_in + half,
                                        data.values_in + half, half, data.keys_out, data.values_out, less);
  }
#else
  const auto half = static_cast<std::size_t>(call.n / 2);
  if constexpr (std::is_void_v<Value>) {
    return rocprim::merge(scratch, bytes, data.keys_in, data.keys_in + half, data.keys_out, half, half, less);
  } else {
    return rocprim::merge(scratch, bytes, data.keys_in, data.keys_in + half, data.keys_out, data.values_in,
                          data.values_in + half, data.values_out, half, half, less);
  }
#endif
}
#endif

template <class Key>
buffer sorted_halves(arena& memory, std::size_t n) {
  const buffer keys = generate(memory, n, sizeof(Key), distribution::uniform);
  const buffer sorted = memory.take(keys.size());
  for (const std::size_t offset : {std::size_t{0}, keys.size() / 2}) {
    const sort_call call{.keys_in = &keys[offset], .keys_out = &sorted[offset], .n = static_cast<int>(n / 2)};
    std::size_t bytes = 0;
    check(our_sort<Key, void>(nullptr, bytes, call), "size the scratch that sorts a run");
    check(our_sort<Key, void>(memory.take(bytes).data(), bytes, call), "sort a run");
  }
  return sorted;
}

template <class Key, class Value, auto Ours, auto Peer>
comparison compare(arena& memory, buffer keys) {
  const std::size_t n = keys.size() / sizeof(Key);
  std::vector<buffer> outputs{memory.take(keys.size())};
  sort_call call{.keys_in = keys.data(), .keys_out = outputs.back().data(), .n = static_cast<int>(n)};
  if constexpr (!std::is_void_v<Value>) {
    call.values_in = generate(memory, n, sizeof(Value), distribution::positions).data();
    call.values_out = outputs.emplace_back(memory.take(n * sizeof(Value))).data();
  }
  return {.items = n,
          .outputs = outputs,
          .ours = {entrant<Ours>("wavesort", call)},
          .peers = {entrant<Peer>("peer", call)}};
}

template <class Key, class Value>
void add_rows(const std::string& type) {
  constexpr std::array<std::size_t, 6> sizes{1 << 12, 1 << 16, 1 << 20, 5'000'000, 1 << 24, 1 << 26};
  for (const std::size_t n : sizes) {
    add_row("merge_sort/" + type + '/' + size_name(n), [n](arena& memory) {
      return compare<Key, Value, our_sort<Key, Value>, peer_sort<Key, Value>>(
          memory, generate(memory, n, sizeof(Key), distribution::uniform));
    });
  }
#if !defined(PEER_LACKS_MERGE)
  for (const std::size_t n : sizes) {
    add_row("merge/" + type + '/' + size_name(n), [n](arena& memory) {
      return compare<Key, Value, our_merge<Key, Value>, peer_merge<Key, Value>>(memory, sorted_halves<Key>(memory, n));
    });
  }
#endif
}

const row_group rows("merge", [] {
  add_rows<u32, void>("u32");
  add_rows<u32, u32>("u32_u32");
});

}  // namespace
}  // namespace bench::merges
