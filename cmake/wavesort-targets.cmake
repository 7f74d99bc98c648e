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
