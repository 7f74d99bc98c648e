// expect: a Config, which derives from wavesort::default_config
#include <wavesort/device/radix_sort.hpp>

struct lsd {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_onesweep;
};

hipError_t call(int* keys, std::size_t& bytes) { return wavesort::radix_sort_keys<lsd>(nullptr, bytes, keys, keys, 3); }
