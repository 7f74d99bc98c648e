// expect: wrong arguments. Write sort_keys(keys_in, keys_out, shape
#include <wavesort/device/sort.hpp>

hipError_t call(int* keys) { return wavesort::sort_keys(keys, keys + 9); }
