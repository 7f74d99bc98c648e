// The project's one file of C++20.
#include "sorts.hpp"

#include <wavesort/wavesort.hpp>

const char* sort_on_device(float* keys, std::size_t n) {
  return wavesort::sort_keys(keys, keys, n) == hipSuccess ? nullptr : wavesort::last_error_message();
}
