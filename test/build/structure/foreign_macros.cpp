// The headers compile after the macros of windows.h and Qt, and of a project that has its own HIP names for CUDA.
#include <algorithm>  // libstdc++ would undefine the first two

// NOLINTBEGIN(bugprone-macro-parentheses)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define small char
#define interface struct
#define near
#define far
#define IN
#define OUT
#define slots
#define signals public
#define emit
#define forever for (;;)
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__CUDACC__)
#define hipSuccess cudaSuccess
#define hipError_t cudaError_t
#define hipStream_t cudaStream_t
#define hipMalloc cudaMalloc
#define hipGraphInstantiate cudaGraphInstantiate
#endif

#include <wavesort/cub_api.hpp>
#include <wavesort/wavesort.hpp>

static_assert(sizeof(small) == 1 && max(1, 2) == 2, "the macros are still there");
