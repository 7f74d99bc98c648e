#include <wavesort/platform/platform.hpp>

#if defined(__CUDACC__)
#include <cub/device/device_radix_sort.cuh>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

#include "gpu/peer.hpp"

namespace wavesort::test {

hipError_t peer_sort(void* scratch, std::size_t& bytes, const u64* keys_in, u64* keys_out, const u32* values_in,
                     u32* values_out, u32 n, hipStream_t stream) {
#if defined(__CUDACC__)
  return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys_in, keys_out, values_in, values_out, n, 0, 64, stream);
#else
  return rocprim::radix_sort_pairs(scratch, bytes, keys_in, keys_out, values_in, values_out, n, 0, 64, stream);
#endif
}

}  // namespace wavesort::test
