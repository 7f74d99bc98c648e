cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(wavesort CONFIG REQUIRED)
add_library(sorts STATIC sorts.cpp)
target_link_libraries(sorts PRIVATE wavesort::wavesort)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE sorts)
