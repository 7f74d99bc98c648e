// expect: a string column takes a pointer to bytes or to void
#include <wavesort/device/columns.hpp>

hipError_t sort(int* a, int* b, unsigned* indices) { return wavesort::argsort_columns({{a, b}}, indices, 1); }
