// In HIP mode, clang 15 crashes on the constraints of std::pair's assignment in libstdc++ 12, which <gtest/gtest.h>
// reaches. This selects pair's C++17 definition. It stands in for the library's own file because clang includes that
// before any that a command line names.
#pragma once

#include <compare>

#if _GLIBCXX_RELEASE == 12
#pragma push_macro("__cpp_lib_concepts")
#undef __cpp_lib_concepts
#include_next <bits/stl_pair.h>
#pragma pop_macro("__cpp_lib_concepts")
#else
#include_next <bits/stl_pair.h>
#endif
