// expect: a block has 1 to 1,024 threads
#include <wavesort/block/merge_sort.hpp>

wavesort::block_merge_sort<int, 32, 2, void, 8, 8>::storage storage;
