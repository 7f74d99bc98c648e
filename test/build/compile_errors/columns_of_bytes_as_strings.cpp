// expect: offsets of 16 bits or more
#include <wavesort/device/columns.hpp>

hipError_t sort(char* a, char* b, unsigned* indices) { return wavesort::argsort_columns({{a, b}}, indices, 1); }
