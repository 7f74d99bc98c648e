cmake_minimum_required(VERSION 3.22)

option(WAVESORT_BUILD_TESTS "Build wavesort's tests" OFF)
option(WAVESORT_BUILD_EXAMPLES "Build wavesort's examples" OFF)
option(WAVESORT_BUILD_BENCHMARKS "Build wavesort's benchmarks" OFF)
set(builds_programs OFF)
if(WAVESORT_BUILD_TESTS OR WAVESORT_BUILD_EXAMPLES OR WAVESORT_BUILD_BENCHMARKS)
  set(builds_programs ON)
endif()

# CMake insists on a make program even where it will never run one.
if(NOT builds_programs AND NOT CMAKE_MAKE_PROGRAM AND CMAKE_GENERATOR STREQUAL "Unix Makefiles")
  find_program(make_program NAMES gmake make NO_CACHE)
  if(NOT make_program)
    set(CMAKE_MAKE_PROGRAM "${CMAKE_COMMAND}")
  endif()
endif()

file(READ include/wavesort/version.hpp version_header)
string(REGEX MATCH "MAJOR ([0-9]+)\n[^\n]*MINOR ([0-9]+)\n[^\n]*PATCH ([0-9]+)" version_lines "${version_header}")
project(wavesort
  VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}"
  DESCRIPTION "Header-only GPU sorting for HIP"
  LANGUAGES NONE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/wavesort/version.hpp)

option(WAVESORT_INSTALL "Generate wavesort's install rules" ${PROJECT_IS_TOP_LEVEL})

include(cmake/wavesort-targets.cmake)
if(builds_programs)
  include(cmake/programs.cmake)
endif()

add_library(wavesort INTERFACE)
add_library(wavesort_emulator INTERFACE)
add_library(wavesort_mpi INTERFACE)
add_library(wavesort::wavesort ALIAS wavesort)
add_library(wavesort::emulator ALIAS wavesort_emulator)
add_library(wavesort::mpi ALIAS wavesort_mpi)
wavesort_describe_targets(wavesort wavesort_emulator "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/emulator/include")
wavesort_describe_mpi(wavesort_mpi)

if(WAVESORT_INSTALL)
  include(cmake/install.cmake)
endif()

if(builds_programs)
  enable_testing()
endif()
if(WAVESORT_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(WAVESORT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WAVESORT_BUILD_BENCHMARKS)
  add_subdirectory(benchmark)
endif()
