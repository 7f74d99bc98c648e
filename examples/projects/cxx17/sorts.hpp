// All that the rest of the project sees of wavesort.
#pragma once

#include <cstddef>

/// Sorts floats in device memory. Returns null, or why it failed.
const char* sort_on_device(float* keys, std::size_t n);
