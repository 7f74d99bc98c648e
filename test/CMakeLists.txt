# Tests are found by their paths. Each folder that has a *_test.cpp file is a suite: one GoogleTest program, named
# <folder>_test, made of the .cpp files in that folder.
#
#   unit/                  mirrors include/wavesort; primitives/ covers warp/ and block/
#   unit/launch/           resets the device between its tests, so they must not share device memory
#   unit/distributed/      has a main of its own, and runs on 1, 2, 5 and 8 MPI ranks
#   contract/              what every function promises: errors, scratch, faults, streams and graphs
#   peers/                 programs that are compiled against both wavesort and rocPRIM or CUB
#   gpu/                   needs a real GPU: huge sizes, a busy card and the soak
#   build/                 linking, packaging, the headers' structure, and kernels/, which instantiates every kernel
#   build/compile_errors/  each file must fail to compile; its first line is "// expect: <part of the message>"
#   support/               a library for every suite
#   support/instances/     a library of sorts that several suites use, so that each is compiled once
#   tools/                 the AMD interpreter, `./run mutations`, and the emulator's own tests
find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_common INTERFACE)
target_include_directories(test_common INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_common INTERFACE GTest::gtest)
if(TARGET GTest::gmock)
  target_link_libraries(test_common INTERFACE GTest::gmock)
endif()

foreach(folder support support/instances)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(test_${name} STATIC)
  wavesort_hip_sources(test_${name} ${sources})
endforeach()
target_link_libraries(test_support PUBLIC test_common)
target_link_libraries(test_instances PUBLIC test_support)

file(GLOB_RECURSE suite_folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(TRANSFORM suite_folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES suite_folders)
list(REMOVE_ITEM suite_folders unit/distributed)
if(WAVESORT_PLATFORM STREQUAL "emulator")
  list(REMOVE_ITEM suite_folders gpu build/kernels)
else()
  list(REMOVE_ITEM suite_folders tools/emulator)
endif()
if(WAVESORT_INTERPRETED_ROCM)
  message(NOTICE "Left out on the interpreter: the suite gpu, which would take days, and package, which needs hipcc.")
  list(REMOVE_ITEM suite_folders gpu)
else()
  add_subdirectory(build/package)
endif()
if(NOT WAVESORT_PLATFORM STREQUAL "amd")
  list(REMOVE_ITEM suite_folders peers/rocprim peers/rocprim_types unit/launch/handover)
endif()

function(add_suite suite)
  add_executable(${suite}_test)
  wavesort_hip_sources(${suite}_test ${ARGN})
  target_link_libraries(${suite}_test PRIVATE test_support GTest::gtest_main)
  foreach(source IN LISTS ARGN)
    file(STRINGS "${source}" uses_instances REGEX "^#include \"support/instances/")
    if(uses_instances)
      target_link_libraries(${suite}_test PRIVATE test_instances)
    endif()
  endforeach()
  if(WAVESORT_PLATFORM STREQUAL "emulator" AND NOT WAVESORT_SANITIZE)
    gtest_discover_tests(${suite}_test TEST_PREFIX ${suite}/ NO_PRETTY_VALUES
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit)
  else()
    # A process for each case would spend longer on starting the GPU or the sanitizers than on sorting.
    add_test(NAME ${suite} COMMAND ${suite}_test)
    set_tests_properties(${suite} PROPERTIES LABELS unit)
    if(NOT WAVESORT_PLATFORM STREQUAL "emulator" AND NOT WAVESORT_INTERPRETED_ROCM)
      set_tests_properties(${suite} PROPERTIES RESOURCE_LOCK gpu)
    elseif(suite MATCHES "^(contract|radix)$")
      set_tests_properties(${suite} PROPERTIES COST 1000) # the longest start first
    endif()
  endif()
endfunction()

foreach(folder IN LISTS suite_folders)
  cmake_path(GET folder FILENAME suite)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/fast_math_test.cpp$")
  add_suite(${suite} ${sources})
endforeach()

# Its macro must come before any of Thrust's headers.
set_source_files_properties(peers/cub_api/global_alias_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A program of its own, so that the linker cannot take a function from an object built without fast math.
add_suite(fast_math contract/fast_math_test.cpp)
target_compile_options(fast_math_test PRIVATE
  "$<IF:$<COMPILE_LANGUAGE:CUDA>,--use_fast_math;-Xcompiler=-ffast-math,-ffast-math>")

if(wavesort_mpi_FOUND AND NOT WAVESORT_INTERPRETED_ROCM)
  add_executable(mpi_test)
  wavesort_hip_sources(mpi_test unit/distributed/mpi_test.cpp)
  target_link_libraries(mpi_test PRIVATE test_support wavesort::mpi)
  foreach(ranks 1 2 5 8)
    wavesort_add_mpi_test(mpi/${ranks}_ranks ${ranks} $<TARGET_FILE:mpi_test>)
  endforeach()
else()
  message(NOTICE "The suite mpi is left out: it needs MPI, and events that the interpreter does not have.")
endif()

# What `./run sanitizers` runs. Its own tour.cpp, with the tuned shapes of every function, stands in for the library's.
add_executable(tour EXCLUDE_FROM_ALL)
wavesort_hip_sources(tour contract/tour_test.cpp support/instances/tour.cpp)
target_compile_definitions(tour PRIVATE WAVESORT_TOUR_EVERY_SHAPE)
target_link_libraries(tour PRIVATE test_instances GTest::gtest_main)

if(WAVESORT_PLATFORM STREQUAL "emulator")
  set(syntax_check "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DWAVESORT_EMULATOR
    -DWAVESORT_EMULATED_WAVE_SIZE=${WAVESORT_EMULATED_WAVE_SIZE}
    "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/emulator/include"
    "-I${CMAKE_CURRENT_SOURCE_DIR}" "-idirafter$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>")
  file(GLOB refused_sources CONFIGURE_DEPENDS build/compile_errors/*.cpp)
  foreach(source IN LISTS refused_sources)
    cmake_path(GET source STEM name)
    add_test(NAME compile_errors/${name} COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${syntax_check}" "-DSOURCE=${source}"
      -P "${PROJECT_SOURCE_DIR}/cmake/expect_compile_error.cmake")
    set_tests_properties(compile_errors/${name} PROPERTIES LABELS compile_errors)
  endforeach()
endif()

find_program(WAVESORT_PYTHON python3)
add_test(NAME mutations/still_apply COMMAND "${WAVESORT_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/tools/mutations/mutate.py" --check)
set_tests_properties(mutations/still_apply PROPERTIES LABELS structure)

add_subdirectory(build/linking)
add_subdirectory(build/structure)
