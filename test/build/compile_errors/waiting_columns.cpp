// expect: blocks wait for each other, which lsd_multi_level forbids
#include <wavesort/device/columns.hpp>

struct never_waiting : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
};

hipError_t call(const int* keys, int* out) { return wavesort::argsort_columns<never_waiting>({keys}, out, 9); }
