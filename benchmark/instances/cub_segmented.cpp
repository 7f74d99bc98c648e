#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "harness/sorts.hpp"

namespace bench::cub_segmented {
namespace {

cudaError_t by_length(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<BENCH_KEY, BENCH_VALUE> data(call);
  return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in,
                                                   data.values_out, call.n, call.segments, call.offsets,
                                                   call.offsets + 1);
}

cudaError_t block_a_segment(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<BENCH_KEY, BENCH_VALUE> data(call);
  return cub::DeviceSegmentedRadixSort::SortPairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in,
                                                  data.values_out, call.n, call.segments, call.offsets,
                                                  call.offsets + 1);
}

std::vector<contender> contenders(const sort_call& call) {
  std::vector<contender> sorts{entrant<by_length>("cub::DeviceSegmentedSort", call)};
  // With a block for each of millions of tiny segments it cannot be the faster, and takes up to seconds a run.
  if (call.segments <= 1 << 20) sorts.push_back(entrant<block_a_segment>("cub::DeviceSegmentedRadixSort", call));
  return sorts;
}

const sort_instance instance("segmented/" BENCH_TYPE, side::peer, contenders);

}  // namespace
}  // namespace bench::cub_segmented
