// expect: wavesort needs C++20
// with: -std=c++17
#include <wavesort/wavesort.hpp>

hipError_t sort(float* keys) { return wavesort::sort_keys(keys, keys, 1); }
