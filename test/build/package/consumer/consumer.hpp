#pragma once

#include <cstddef>
#include <wavesort/wavesort.hpp>

/// Hidden, so that each shared library calls its own.
[[gnu::visibility("hidden")]] hipError_t sort_in_place(void* scratch, std::size_t& bytes, unsigned* keys,
                                                       std::size_t n);

bool first_library_sorts();
bool second_library_sorts();
