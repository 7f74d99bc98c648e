// expect: blocks wait for each other, which lsd_multi_level forbids
#include <wavesort/device/sort_by.hpp>

struct never_waiting : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
};

hipError_t call(const int* keys, int* out) {
  return wavesort::sort_keys_by<never_waiting>(keys, out, wavesort::device_count{keys + 9, 9}, wavesort::less<>{});
}
