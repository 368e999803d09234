# An ordinary HIP project, which knows nothing of wavec. docs/clang.md builds it with one toolchain file.
cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES CXX)
enable_language(HIP)

add_library(saxpy STATIC saxpy.hip)
add_executable(demo main.cc)
target_link_libraries(demo PRIVATE saxpy)
