#include <wavesort/wavesort.hpp>

#include "harness/sorts.hpp"

namespace bench::ours_segmented {
namespace {

hipError_t segmented_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<BENCH_KEY, BENCH_VALUE> data(call);
  return wavesort::segmented_radix_sort_pairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in,
                                              data.values_out, static_cast<std::size_t>(call.n),
                                              static_cast<std::size_t>(call.segments), call.offsets, call.offsets + 1);
}

std::vector<contender> contenders(const sort_call& call) { return {entrant<segmented_sort>("wavesort", call)}; }

const sort_instance instance("segmented/" BENCH_TYPE, side::ours, contenders);

}  // namespace
}  // namespace bench::ours_segmented
