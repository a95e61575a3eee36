cmake_minimum_required(VERSION 3.25)
project(find_input LANGUAGES CXX)

find_package(Clew 0.1 REQUIRED)
add_executable(find_input find_input.cpp)
target_link_libraries(find_input PRIVATE Clew::clew)
