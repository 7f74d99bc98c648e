// expect: the weights of top_p are floats
#include <wavesort/device/select.hpp>

hipError_t nucleus(const int* weights, int* counts) {
  return wavesort::top_p(weights, nullptr, nullptr, counts, 100, 0.9);
}
