cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CXX)

find_package(wavesort CONFIG REQUIRED)
add_executable(app ../../first_sort.cpp)
target_link_libraries(app PRIVATE wavesort::emulator)
