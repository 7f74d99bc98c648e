#include <wavesort/wavesort.hpp>

#include "harness/sorts.hpp"

namespace bench::ours_radix {
namespace {

struct lsd : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_onesweep;
};

template <class Config, class Key, class Value>
hipError_t radix_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  const auto n = static_cast<std::size_t>(call.n);
  if constexpr (std::is_void_v<Value>) {
    return wavesort::radix_sort_keys<Config>(scratch, bytes, data.keys_in, data.keys_out, n, 0, call.end_bit);
  } else {
    return wavesort::radix_sort_pairs<Config>(scratch, bytes, data.keys_in, data.keys_out, data.values_in,
                                              data.values_out, n, 0, call.end_bit);
  }
}

template <class Key, class Value>
hipError_t msb_radix_sort(void* scratch, std::size_t& bytes, const sort_call& call) {
  const typed_call<Key, Value> data(call);
  const auto n = static_cast<std::size_t>(call.n);
  if constexpr (std::is_void_v<Value>) {
    return wavesort::msb_radix_sort_keys(scratch, bytes, data.keys_in, data.keys_out, n, 0, call.end_bit);
  } else {
    return wavesort::msb_radix_sort_pairs(scratch, bytes, data.keys_in, data.keys_out, data.values_in, data.values_out,
                                          n, 0, call.end_bit);
  }
}

std::vector<contender> contenders(const sort_call& call) {
  return {entrant<radix_sort<wavesort::default_config, BENCH_KEY, BENCH_VALUE>>("wavesort", call),
          entrant<radix_sort<lsd, BENCH_KEY, BENCH_VALUE>>("lsd", call),
          entrant<msb_radix_sort<BENCH_KEY, BENCH_VALUE>>("msb", call)};
}

const sort_instance instance("radix/" BENCH_TYPE, side::ours, contenders);

}  // namespace
}  // namespace bench::ours_radix
