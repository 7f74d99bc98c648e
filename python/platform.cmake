# Chooses the platform and the compiler of a build by pip, which has no preset to name them.
if(NOT WAVESORT_PLATFORM)
  set(platform "$ENV{WAVESORT_PLATFORM}")
  if(NOT platform)
    execute_process(COMMAND bash "${PROJECT_SOURCE_DIR}/run" platform
      OUTPUT_VARIABLE platform OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(WAVESORT_PLATFORM "${platform}" CACHE STRING "Where the module runs: emulator, amd or nvidia")
endif()
message(STATUS "Building wavesort for the platform ${WAVESORT_PLATFORM}")

# pip sets CXX to the compiler that built Python, which cannot compile HIP.
if(WAVESORT_PLATFORM STREQUAL "amd")
  find_program(CMAKE_CXX_COMPILER hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin REQUIRED)
elseif(WAVESORT_PLATFORM STREQUAL "nvidia" AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
endif()
