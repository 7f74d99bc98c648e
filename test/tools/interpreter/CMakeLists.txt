# A library that stands in for the HIP runtime, and runs a program's AMD machine code on the CPU.
string(REGEX MATCH "^[0-9]+" llvm_version "${CMAKE_CXX_COMPILER_VERSION}")
find_program(WAVESORT_OBJDUMP llvm-objdump-${llvm_version} REQUIRED)
find_program(WAVESORT_READELF llvm-readelf-${llvm_version} REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(amd_interpreter SHARED ${sources})
set_target_properties(amd_interpreter PROPERTIES UNITY_BUILD OFF)
target_include_directories(amd_interpreter INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_compile_definitions(amd_interpreter PRIVATE __HIP_PLATFORM_AMD__
  WAVESORT_OBJDUMP="${WAVESORT_OBJDUMP}" WAVESORT_READELF="${WAVESORT_READELF}")
# Each product and sum is rounded by itself, as the instruction says. The rest lets the lanes become vector code.
target_compile_options(amd_interpreter PRIVATE -ffp-contract=off -O3 -march=native -fno-math-errno
  -fno-semantic-interposition)
target_link_options(amd_interpreter PRIVATE -Wl,-Bsymbolic-functions)
