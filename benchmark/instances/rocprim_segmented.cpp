#include <hip/hip_runtime.h>

#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>

#include "harness/sorts.hpp"

namespace bench::rocprim_segmented {
namespace {

hipError_t segmented_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<BENCH_KEY, BENCH_VALUE> data(call);
  return rocprim::segmented_radix_sort_pairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in,
                                             data.values_out, static_cast<unsigned>(call.n),
                                             static_cast<unsigned>(call.segments), call.offsets, call.offsets + 1);
}

std::vector<contender> contenders(const sort_call& call) {
  return {entrant<segmented_sort>("rocprim::segmented_radix_sort", call)};
}

const sort_instance instance("segmented/" BENCH_TYPE, side::peer, contenders);

}  // namespace
}  // namespace bench::rocprim_segmented
