#include "harness/group_peers.hpp"

#if defined(__CUDACC__)
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

namespace bench {

contender peer_reduce(const u32* items, u32* totals, std::size_t count, const int* offsets) {
  return {"segmented reduce", [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, items, totals, static_cast<int>(count), offsets,
                                                   offsets + 1);
#else
    return rocprim::segmented_reduce(scratch, bytes, items, totals, static_cast<unsigned>(count), offsets, offsets + 1);
#endif
          }};
}

contender peer_scan_by_key(const u32* keys, const u32* items, u32* sums, std::size_t n) {
  return {"scan by key", [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
            return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, items, sums, static_cast<int>(n));
#else
    return rocprim::inclusive_scan_by_key(scratch, bytes, keys, items, sums, n);
#endif
          }};
}

}  // namespace bench
