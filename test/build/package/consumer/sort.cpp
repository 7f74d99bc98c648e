#include "consumer.hpp"

hipError_t sort_in_place(void* scratch, std::size_t& bytes, unsigned* keys, std::size_t n) {
  return wavesort::radix_sort_keys(scratch, bytes, keys, keys, n);
}
