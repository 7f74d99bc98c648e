// expect: blocks wait for each other, which lsd_multi_level forbids
#include <wavesort/device/search.hpp>

struct never_waiting : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
};

hipError_t call(const int* keys, int* out) {
  return wavesort::find_runs<never_waiting>(keys, nullptr, out, out + 10, 9);
}
