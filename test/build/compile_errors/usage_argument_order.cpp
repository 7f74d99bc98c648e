// expect: wrong arguments. Write top_k(keys_in, keys_out, indices, shape, k
#include <wavesort/device/select.hpp>

hipError_t call(float* keys, int* out) { return wavesort::top_k(keys, 9, 3, keys, out); }
