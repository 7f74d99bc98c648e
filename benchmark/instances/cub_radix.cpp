#include <cub/device/device_radix_sort.cuh>

#include "harness/sorts.hpp"

namespace bench::cub_radix {
namespace {

template <class Key, class Value>
cudaError_t radix_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  const auto end_bit = static_cast<int>(call.end_bit);
  if constexpr (std::is_void_v<Value>) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, data.keys_in, data.keys_out, call.n, 0, end_bit);
  } else {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in, data.values_out,
                                           call.n, 0, end_bit);
  }
}

std::vector<contender> contenders(const sort_call& call) {
  return {entrant<radix_sort<BENCH_KEY, BENCH_VALUE>>("cub::DeviceRadixSort", call)};
}

const sort_instance instance("radix/" BENCH_TYPE, side::peer, contenders);

}  // namespace
}  // namespace bench::cub_radix
