cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CUDA)

find_package(wavesort CONFIG REQUIRED)
add_executable(app ../../first_sort.cpp)
set_source_files_properties(../../first_sort.cpp PROPERTIES LANGUAGE CUDA) # or name it .cu
target_link_libraries(app PRIVATE wavesort::wavesort)
