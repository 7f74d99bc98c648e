set(rules "${CMAKE_CURRENT_SOURCE_DIR}/rules.cmake")
add_test(NAME structure/rules COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include/wavesort" -P "${rules}")
add_test(NAME structure/rules_catch_breaches COMMAND "${CMAKE_COMMAND}" "-DRULES=${rules}"
  "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/breaches" -P "${CMAKE_CURRENT_SOURCE_DIR}/breaches.cmake")
add_test(NAME structure/manual
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake")
add_test(NAME structure/machines COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/machines")

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include"
  "${PROJECT_SOURCE_DIR}/include/*.hpp")
if(WAVESORT_PLATFORM STREQUAL "emulator")
  list(FILTER headers EXCLUDE REGEX "/platform/(amd|nvidia|hip_on_cuda)")
elseif(WAVESORT_PLATFORM STREQUAL "amd")
  # The GPU compilers take seconds over each file, so the headers that all platforms share are left to the emulator.
  list(FILTER headers INCLUDE REGEX "/wavesort.hpp|/platform/amd")
else()
  list(FILTER headers INCLUDE REGEX "/wavesort.hpp|/platform/(nvidia|hip_on_cuda)")
endif()

if(NOT wavesort_mpi_FOUND)
  list(FILTER headers EXCLUDE REGEX "/mpi.hpp|/distributed/")
endif()

set(sources foreign_macros.cpp)
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER "${header}" name)
  # The second time shows that it has a guard.
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include <${header}>\n#include <${header}>\n")
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  if(header MATCHES "/platform/|/config.hpp")
    set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp" PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  endif()
endforeach()
add_library(headers_alone OBJECT EXCLUDE_FROM_ALL)
wavesort_hip_sources(headers_alone ${sources})
if(wavesort_mpi_FOUND)
  target_link_libraries(headers_alone PRIVATE wavesort::mpi)
endif()
set_target_properties(headers_alone PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
if(WAVESORT_PLATFORM STREQUAL "nvidia")
  target_compile_options(headers_alone PRIVATE --Werror=all-warnings -Xcompiler=-Werror)
else()
  target_compile_options(headers_alone PRIVATE -Werror -O0)
endif()
if(WAVESORT_PLATFORM STREQUAL "emulator")
  # The headers above the platform get these from it in any case.
  target_precompile_headers(headers_alone PRIVATE <algorithm> <array> <bit> <cmath> <vector>)
elseif(WAVESORT_PLATFORM STREQUAL "amd")
  # The host pass parses device code too.
  target_compile_options(headers_alone PRIVATE --cuda-host-only -Wno-unused-command-line-argument)
endif()
if(WAVESORT_PLATFORM STREQUAL "emulator")
  # The emulator's headers compile without the library on the include path.
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/emulator/include/*")
  add_library(emulator_alone OBJECT EXCLUDE_FROM_ALL)
  foreach(header IN LISTS headers)
    cmake_path(GET header STEM name)
    file(CONFIGURE OUTPUT emulator_${name}.cpp CONTENT "#include \"${header}\"\n#include \"${header}\"\n")
    target_sources(emulator_alone PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/emulator_${name}.cpp")
  endforeach()
  target_include_directories(emulator_alone PRIVATE "${PROJECT_SOURCE_DIR}/emulator/include")
  target_link_libraries(emulator_alone PRIVATE Boost::headers)
  target_compile_options(emulator_alone PRIVATE -Werror -O0)
  set_target_properties(emulator_alone PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(headers_alone emulator_alone)
endif()
add_test(NAME structure/headers_alone
  COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target headers_alone --parallel 1)

set_tests_properties(structure/rules structure/rules_catch_breaches structure/manual structure/machines structure/headers_alone
  PROPERTIES LABELS structure)
# The longest test starts first.
set_tests_properties(structure/headers_alone PROPERTIES COST 1000)
