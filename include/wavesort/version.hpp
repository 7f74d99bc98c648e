// The library's version. The CMake package reads its version from this file.
#pragma once

// Macros, so that #if can test them.
// NOLINTBEGIN(modernize-macro-to-enum)
#define WAVESORT_VERSION_MAJOR 0
#define WAVESORT_VERSION_MINOR 3
#define WAVESORT_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// 1.2.3 is 100203, as in rocPRIM and CUB.
#define WAVESORT_VERSION ((WAVESORT_VERSION_MAJOR * 100000) + (WAVESORT_VERSION_MINOR * 100) + WAVESORT_VERSION_PATCH)

#define WAVESORT_JOIN_VERSION(major, minor, patch) v##major##_##minor##_##patch
#define WAVESORT_NAME_VERSION(major, minor, patch) WAVESORT_JOIN_VERSION(major, minor, patch)
/// The inline namespace that holds every name, so that a linker never mixes two versions in one process.
#define WAVESORT_RELEASE WAVESORT_NAME_VERSION(WAVESORT_VERSION_MAJOR, WAVESORT_VERSION_MINOR, WAVESORT_VERSION_PATCH)
