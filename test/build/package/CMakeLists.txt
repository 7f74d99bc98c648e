# Builds the project in consumer/ against wavesort, got by each route that a user has, and runs it.
set(toolchain "-G${CMAKE_GENERATOR}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" -DPLATFORM=${WAVESORT_PLATFORM}
  "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
if(WAVESORT_PLATFORM STREQUAL "emulator")
  list(APPEND toolchain "-DBoost_DIR=${Boost_DIR}")
else()
  list(APPEND toolchain -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON)
endif()
if(WAVESORT_PLATFORM STREQUAL "amd")
  list(JOIN offload_options " " flags)
  list(APPEND toolchain "-DCMAKE_CXX_FLAGS=${flags}")
elseif(WAVESORT_PLATFORM STREQUAL "nvidia")
  list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
  list(APPEND toolchain "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}" "-DARCHITECTURES=${architectures}")
endif()

function(add_route route)
  if(route STREQUAL "install")
    list(APPEND toolchain -DWITH_MPI=${wavesort_mpi_FOUND})
  endif()
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${route}")
  add_test(NAME package/${route}/build COMMAND "${CMAKE_COMMAND}" -DROUTE=${route} "-DSOURCE=${PROJECT_SOURCE_DIR}"
    "-DWORK=${work}" -DVERSION=${PROJECT_VERSION} "-DTOOLCHAIN=${toolchain}" -P "${CMAKE_CURRENT_SOURCE_DIR}/build.cmake")
  add_test(NAME package/${route}/run COMMAND "${work}/consumer/consumer" ${PROJECT_VERSION})
  set_tests_properties(package/${route}/build PROPERTIES LABELS package FIXTURES_SETUP package_${route})
  set_tests_properties(package/${route}/run PROPERTIES LABELS package FIXTURES_REQUIRED package_${route})
endfunction()

add_route(install)
add_route(archive)
add_route(subdirectory)
find_package(Git QUIET)
if(Git_FOUND)
  add_route(fetch)
else()
  message(NOTICE "There is no git, so the test of FetchContent is left out.")
endif()

add_test(NAME package/without_boost COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
  "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/without_boost" "-DTOOLCHAIN=${toolchain}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/without_boost.cmake")
set_tests_properties(package/without_boost PROPERTIES LABELS package)
