# Each file is a program that checks its own result.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name})
  wavesort_hip_sources(${name} "${source}")
  add_test(NAME examples/${name} COMMAND ${name})
  set_tests_properties(examples/${name} PROPERTIES LABELS example)
endforeach()

if(wavesort_mpi_FOUND AND NOT WAVESORT_INTERPRETED_ROCM)
  add_executable(balance_particles)
  wavesort_hip_sources(balance_particles mpi/balance_particles.cpp)
  target_link_libraries(balance_particles PRIVATE wavesort::mpi)
  wavesort_add_mpi_test(examples/balance_particles 4 $<TARGET_FILE:balance_particles>)
  set_tests_properties(examples/balance_particles PROPERTIES LABELS example)
endif()

find_package(assimp CONFIG QUIET)
if(assimp_FOUND)
  target_link_libraries(morton_bvh PRIVATE assimp::assimp)
  target_compile_definitions(morton_bvh PRIVATE WITH_ASSIMP)
endif()
add_test(NAME examples/morton_bvh_files COMMAND "${CMAKE_COMMAND}" -DPROGRAM=$<TARGET_FILE:morton_bvh>
  -DWITH_ASSIMP=${assimp_FOUND} "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/models"
  -P "${PROJECT_SOURCE_DIR}/test/build/model_files.cmake")
set_tests_properties(examples/morton_bvh_files PROPERTIES LABELS example)
set_tests_properties(examples/first_sort PROPERTIES PASS_REGULAR_EXPRESSION "^9.5 7 4.75 2.25 ")
