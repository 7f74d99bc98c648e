#include <hip/hip_runtime.h>

#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>

#include "harness/sorts.hpp"

namespace bench::rocprim_radix {
namespace {

template <class Key, class Value>
hipError_t radix_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  const auto n = static_cast<unsigned>(call.n);
  if constexpr (std::is_void_v<Value>) {
    return rocprim::radix_sort_keys(scratch, bytes, data.keys_in, data.keys_out, n, 0, call.end_bit);
  } else {
    return rocprim::radix_sort_pairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in, data.values_out, n, 0,
                                     call.end_bit);
  }
}

std::vector<contender> contenders(const sort_call& call) {
  return {entrant<radix_sort<BENCH_KEY, BENCH_VALUE>>("rocprim::radix_sort", call)};
}

const sort_instance instance("radix/" BENCH_TYPE, side::peer, contenders);

}  // namespace
}  // namespace bench::rocprim_radix
