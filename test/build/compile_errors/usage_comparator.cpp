// expect: For a comparator, use sort_keys_by
#include <wavesort/device/sort.hpp>

hipError_t call(int* keys) { return wavesort::sort_keys(keys, keys, 9, wavesort::greater<>{}); }
