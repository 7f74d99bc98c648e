# Tests are found by their paths:
#
#   support/*.cpp                    a library for every suite
#   instances/*.cpp                  one for the suites that include its headers, so that each sort is compiled once
#   <name>/*_test.cpp                the GoogleTest program <name>_test, with the other .cpp files beside them;
#                                    emulator/ is for the emulator only, kernels/ for all else, gpu/ for real GPUs,
#                                    and compat/, compat_types/ and handover/ for AMD
#   contract/fast_math_test.cpp      a program to itself, so that the linker can take no function from another build
#   kept_state/                      resets the device between its tests, so none may share an object
#   mpi/                             a program with a main of its own, which runs on 1, 2, 5 and 8 ranks
#   linking/                         programs made of objects that were built differently
#   tools/                           the AMD interpreter, and `./run mutations`, of which a test checks that each applies
#   compile_errors/*.cpp             must not compile; the first line is "// expect: <part of the message>"
find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_common INTERFACE)
target_include_directories(test_common INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_common INTERFACE GTest::gtest)
if(TARGET GTest::gmock)
  target_link_libraries(test_common INTERFACE GTest::gmock)
endif()

foreach(folder support instances)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(test_${folder} STATIC)
  wavesort_hip_sources(test_${folder} ${sources})
endforeach()
target_link_libraries(test_support PUBLIC test_common)
target_link_libraries(test_instances PUBLIC test_support)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_DUPLICATES suites)
list(REMOVE_ITEM suites mpi)
if(WAVESORT_PLATFORM STREQUAL "emulator")
  list(REMOVE_ITEM suites gpu kernels)
else()
  list(REMOVE_ITEM suites emulator)
endif()
if(WAVESORT_INTERPRETED_ROCM)
  message(NOTICE "Left out on the interpreter: the suite gpu, which would take days, and package, which needs hipcc.")
  list(REMOVE_ITEM suites gpu)
else()
  add_subdirectory(package)
endif()
if(NOT WAVESORT_PLATFORM STREQUAL "amd")
  list(REMOVE_ITEM suites compat compat_types handover)
endif()

function(add_suite suite)
  add_executable(${suite}_test)
  wavesort_hip_sources(${suite}_test ${ARGN})
  target_link_libraries(${suite}_test PRIVATE test_support GTest::gtest_main)
  foreach(source IN LISTS ARGN)
    file(STRINGS "${source}" uses_instances REGEX "^#include \"instances/")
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

foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/fast_math_test.cpp$")
  add_suite(${suite} ${sources})
endforeach()

# Its macro must come before any of Thrust's headers.
set_source_files_properties(cub_api/global_alias_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_suite(fast_math contract/fast_math_test.cpp)
target_compile_options(fast_math_test PRIVATE
  "$<IF:$<COMPILE_LANGUAGE:CUDA>,--use_fast_math;-Xcompiler=-ffast-math,-ffast-math>")

if(wavesort_mpi_FOUND AND NOT WAVESORT_INTERPRETED_ROCM)
  add_executable(mpi_test)
  wavesort_hip_sources(mpi_test mpi/mpi_test.cpp)
  target_link_libraries(mpi_test PRIVATE test_support wavesort::mpi)
  foreach(ranks 1 2 5 8)
    wavesort_add_mpi_test(mpi/${ranks}_ranks ${ranks} $<TARGET_FILE:mpi_test>)
  endforeach()
else()
  message(NOTICE "The suite mpi is left out: it needs MPI, and events that the interpreter does not have.")
endif()

# What `./run sanitizers` runs. Its own tour.cpp, with the tuned shapes of every function, stands in for the library's.
add_executable(tour EXCLUDE_FROM_ALL)
wavesort_hip_sources(tour contract/tour_test.cpp instances/tour.cpp)
target_compile_definitions(tour PRIVATE WAVESORT_TOUR_EVERY_SHAPE)
target_link_libraries(tour PRIVATE test_instances GTest::gtest_main)

if(WAVESORT_PLATFORM STREQUAL "emulator")
  set(syntax_check "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DWAVESORT_EMULATOR
    -DWAVESORT_EMULATED_WAVE_SIZE=${WAVESORT_EMULATED_WAVE_SIZE}
    "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/emulator/include"
    "-I${CMAKE_CURRENT_SOURCE_DIR}" "-idirafter$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>")
  file(GLOB refused_sources CONFIGURE_DEPENDS compile_errors/*.cpp)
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

add_subdirectory(linking)
add_subdirectory(structure)
