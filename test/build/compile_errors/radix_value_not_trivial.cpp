// expect: wavesort: values are moved as bits
#include <string>
#include <wavesort/device/radix_sort.hpp>

hipError_t sort(std::size_t& bytes, int* keys, std::string* values) {
  return wavesort::radix_sort_pairs(nullptr, bytes, keys, keys, values, values, 1);
}
