cmake_minimum_required(VERSION 3.28)
project(app LANGUAGES HIP)

find_package(wavesort CONFIG REQUIRED)
add_executable(app ../../first_sort.cpp)
set_source_files_properties(../../first_sort.cpp PROPERTIES LANGUAGE HIP) # or name it .hip
target_link_libraries(app PRIVATE wavesort::wavesort)
