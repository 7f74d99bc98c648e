# Sets `variable` to the AMD GPUs of this machine, which may be none. rocminfo asks the runtime, and so follows
# HSA_OVERRIDE_GFX_VERSION. The enumerator may not, but it answers a user who is not allowed to use the GPU.
function(wavesort_find_amd_gpus variable)
  find_program(WAVESORT_ROCMINFO rocminfo HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)
  execute_process(COMMAND "${WAVESORT_ROCMINFO}" OUTPUT_VARIABLE agents ERROR_QUIET)
  string(REGEX MATCHALL "\n +Name: +gfx[0-9a-f]+" agents "${agents}")
  if(NOT agents)
    find_program(WAVESORT_AGENT_ENUMERATOR rocm_agent_enumerator HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)
    execute_process(COMMAND "${WAVESORT_AGENT_ENUMERATOR}" OUTPUT_VARIABLE agents ERROR_QUIET)
  endif()
  string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" agents "${agents}")
  list(REMOVE_DUPLICATES agents)
  set(${variable} "${agents}" PARENT_SCOPE)
endfunction()

# Tells a plain clang++ what hipcc would, unless the project has a language for the GPU. find_package(hip) does not
# tell Debian's where ROCm is, and its fatal errors would stop projects that want only the emulator.
function(wavesort_teach_clang_hip target)
  find_path(WAVESORT_ROCM_ROOT include/rocprim/rocprim.hpp HINTS ENV ROCM_PATH /opt/rocm /usr)
  string(REGEX MATCH "^[0-9]+" clang "${CMAKE_CXX_COMPILER_VERSION}")
  find_path(WAVESORT_DEVICE_LIBRARIES ocml.bc NO_DEFAULT_PATH HINTS "${WAVESORT_ROCM_ROOT}" PATH_SUFFIXES amdgcn/bitcode
    lib/llvm-${clang}/lib/clang/${clang}/amdgcn/bitcode lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode)
  if(NOT WAVESORT_ROCM_ROOT OR NOT WAVESORT_DEVICE_LIBRARIES)
    return()
  endif()
  set(gpus "${GPU_TARGETS}")
  if(NOT gpus)
    wavesort_find_amd_gpus(gpus)
  endif()
  list(TRANSFORM gpus PREPEND --offload-arch=)
  set(only_cxx "$<NOT:$<OR:$<HIP_COMPILER_ID:Clang,NVIDIA>,$<CUDA_COMPILER_ID:Clang,NVIDIA>>>")
  foreach(option -xhip ${gpus} "--rocm-path=${WAVESORT_ROCM_ROOT}" "--rocm-device-lib-path=${WAVESORT_DEVICE_LIBRARIES}")
    target_compile_options(${target} INTERFACE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,${only_cxx}>:${option}>")
  endforeach()
  find_library(WAVESORT_HIP_RUNTIME amdhip64 HINTS "${WAVESORT_ROCM_ROOT}" PATH_SUFFIXES lib)
  target_link_libraries(${target} INTERFACE "$<${only_cxx}:${WAVESORT_HIP_RUNTIME}>")
endfunction()

# Gives the two interface targets their properties, in the source tree and in an installed copy alike. They are not
# exported at install time because they depend on the user's CMake and on what the user's machine has.
#
# Sets wavesort_emulator_FOUND to whether the emulator's dependencies are there.
function(wavesort_describe_targets gpu emulator include_dir emulator_include_dir)
  set_target_properties(${gpu} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_COMPILE_FEATURES "cxx_std_20;hip_std_20")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.2)
    target_compile_features(${gpu} INTERFACE cuda_std_20)
  else()
    # This CMake does not know nvcc's flag for C++20. Naming a level that it knows stops it from copying the C++ one.
    target_compile_features(${gpu} INTERFACE cuda_std_03)
    target_compile_options(${gpu} INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  endif()

  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT CMAKE_CXX_COMPILER MATCHES "hipcc[^/]*$")
    wavesort_teach_clang_hip(${gpu})
  endif()

  set_target_properties(${emulator} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${emulator_include_dir};${include_dir}"
    INTERFACE_COMPILE_DEFINITIONS WAVESORT_EMULATOR
    INTERFACE_COMPILE_FEATURES cxx_std_20)
  if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET Boost::context)
    find_package(Boost CONFIG QUIET COMPONENTS context)
  endif()
  if(CMAKE_CXX_COMPILER_LOADED AND TARGET Boost::context)
    find_package(Threads QUIET)
    target_link_libraries(${emulator} INTERFACE Boost::context Threads::Threads)
    set(wavesort_emulator_FOUND TRUE PARENT_SCOPE)
  else()
    # CMake objects to a missing target only when something links to it, and then prints its name.
    target_link_libraries(${emulator} INTERFACE wavesort::emulator_needs_CXX_and_Boost.Context)
    set(wavesort_emulator_FOUND FALSE PARENT_SCOPE)
  endif()
endfunction()

# Gives wavesort::mpi the MPI that is there, if any. Sets wavesort_mpi_FOUND.
function(wavesort_describe_mpi target)
  if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET MPI::MPI_CXX)
    find_package(MPI 3 QUIET COMPONENTS CXX)
  endif()
  if(TARGET MPI::MPI_CXX)
    target_link_libraries(${target} INTERFACE MPI::MPI_CXX ${CMAKE_DL_LIBS})
    set(wavesort_mpi_FOUND TRUE PARENT_SCOPE)
  else()
    target_link_libraries(${target} INTERFACE wavesort::mpi_needs_CXX_and_MPI_3)
    set(wavesort_mpi_FOUND FALSE PARENT_SCOPE)
  endif()
endfunction()
