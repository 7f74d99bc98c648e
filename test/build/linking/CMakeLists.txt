# Programs of two objects that were built for different GPUs, or from different versions of the library.

# add_unit(NAME FUNCTION) is unit.cpp as an object that defines FUNCTION. Nothing is inlined on the host, which leaves
# the linker the most to merge.
function(add_unit name function)
  add_library(${name} OBJECT)
  wavesort_hip_sources(${name} unit.cpp)
  target_compile_definitions(${name} PRIVATE UNIT=${function})
  target_compile_options(${name} PRIVATE "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
endfunction()

function(add_linking_test name)
  add_test(NAME linking/${name} COMMAND linking_${name})
  set_tests_properties(linking/${name} PROPERTIES LABELS unit)
endfunction()

# add_linked(NAME LIBRARY...) links main.cpp to the libraries, in their order.
function(add_linked name)
  add_executable(linking_${name} main.cpp)
  target_link_libraries(linking_${name} PRIVATE ${ARGN})
  add_linking_test(${name})
endfunction()

add_executable(linking_first_call)
wavesort_hip_sources(linking_first_call first_call.cpp)
add_linking_test(first_call)

# Two modules that hide all of the library's symbols, and a program that loads them.
if(NOT WAVESORT_INTERPRETED_ROCM) # whose runtime is a static library, which modules cannot share
  foreach(module first second)
    add_library(linking_${module}_module MODULE)
    wavesort_hip_sources(linking_${module}_module module.cpp)
    target_link_options(linking_${module}_module PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module.map")
  endforeach()
  # No code refers to the note by which modules find each other, so these could drop it.
  target_link_options(linking_second_module PRIVATE LINKER:--gc-sections)
  if(WAVESORT_PLATFORM STREQUAL "emulator" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_target_properties(linking_second_module PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  endif()
  add_executable(linking_modules load_modules.cpp)
  target_link_libraries(linking_modules PRIVATE ${CMAKE_DL_LIBS})
  add_test(NAME linking/modules
    COMMAND linking_modules $<TARGET_FILE:linking_first_module> $<TARGET_FILE:linking_second_module>)
  set_tests_properties(linking/modules PROPERTIES LABELS unit)
endif()

add_unit(this_build first_unit)
add_test(NAME linking/symbols
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_symbols" "${CMAKE_NM}" "$<TARGET_OBJECTS:this_build>")
set_tests_properties(linking/symbols PROPERTIES LABELS structure)

# Another version, whose work lists have another layout. Its two changed headers are found before the library's.
function(change_header path from to)
  set(header "${PROJECT_SOURCE_DIR}/include/wavesort/${path}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX REPLACE "${from}" "${to}" changed "${text}")
  if(changed STREQUAL text)
    message(FATAL_ERROR "${path} no longer has '${from}'")
  endif()
  file(CONFIGURE OUTPUT "other_version/wavesort/${path}" CONTENT "${changed}" @ONLY)
endfunction()
change_header(version.hpp "VERSION_MAJOR [0-9]+" "VERSION_MAJOR 99")
change_header(radix/pass/work_lists.hpp "struct list_counts {" "struct list_counts { u64 added[32];")
add_unit(other_version second_unit)
target_include_directories(other_version BEFORE PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/other_version")
add_linked(two_versions this_build other_version)

if(WAVESORT_PLATFORM STREQUAL "nvidia")
  # Code for compute_75 has other shapes, and runs on any later GPU.
  add_unit(old_array second_unit)
  add_unit(old_rows second_unit)
  add_unit(old_separable second_unit)
  add_unit(this_separable first_unit)
  target_compile_definitions(old_rows PRIVATE BY_ROWS)
  set_target_properties(old_array old_rows old_separable PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  set_target_properties(old_separable this_separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  add_linked(new_then_old this_build old_rows)
  add_linked(old_then_new old_rows this_build)
  add_linked(same_call old_array this_build)
  add_linked(separable old_separable this_separable)
  set_target_properties(linking_separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON
    LINKER_LANGUAGE CUDA)
  foreach(unit this_build old_array)
    add_library(shared_${unit} SHARED)
    target_link_libraries(shared_${unit} PRIVATE ${unit})
  endforeach()
  add_linked(shared_libraries shared_old_array shared_this_build)
endif()
