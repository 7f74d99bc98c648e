# The extension module wavesort._core. pip builds it, through pyproject.toml.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

if(WAVESORT_PLATFORM STREQUAL "emulator")
  message(WARNING "Building for the CPU emulator, which is only for tests: it is far slower than NumPy. To build for a "
    "GPU that this machine lacks, set WAVESORT_PLATFORM to amd or nvidia.")
endif()

nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS src/module.cpp)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(_core PROPERTIES UNITY_BUILD OFF) # so that CI can name its one object
target_compile_definitions(_core PRIVATE WAVESORT_PYTHON_PLATFORM="${WAVESORT_PLATFORM}"
  WAVESORT_PYTHON_VERSION="${PROJECT_VERSION}")

if(WAVESORT_PLATFORM STREQUAL "emulator")
  add_compile_options(-O0) # compiling these takes far longer than sorting the small arrays of tests
endif()
add_library(python_dispatch OBJECT)
wavesort_hip_sources(python_dispatch src/dispatch.cpp)
target_link_libraries(_core PRIVATE python_dispatch)

# One object for each kind of key and width of value, so that they compile in parallel.
foreach(value int64 int32 none)
  foreach(keys float64 float32 float16 int64 int32 int16 int8)
    set(target python_${keys}_${value})
    add_library(${target} OBJECT)
    wavesort_hip_sources(${target} src/kernels.cpp)
    target_compile_definitions(${target} PRIVATE PYTHON_KEYS=${keys}_keys PYTHON_VALUE=${value}_value)
    target_link_libraries(_core PRIVATE ${target})
  endforeach()
endforeach()

install(TARGETS _core LIBRARY DESTINATION wavesort)
