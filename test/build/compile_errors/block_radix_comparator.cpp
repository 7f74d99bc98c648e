// expect: a comparator needs a comparison sort
#include <wavesort/block/radix_sort.hpp>

using sort = wavesort::block_radix_sort<int, 64, 2>;

__device__ void by_comparator(sort::storage& shared, int (&keys)[2]) {
  sort(shared).sort(keys, [](int a, int b) { return a % 10 < b % 10; });
}
