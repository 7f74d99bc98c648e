// expect: needs CUDA 12.4 or later
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 3
#include <wavesort/wavesort.hpp>
