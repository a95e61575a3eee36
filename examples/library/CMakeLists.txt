cmake_minimum_required(VERSION 3.25)
project(find_input LANGUAGES CXX)

find_package(Clew 0.1 REQUIRED)
add_executable(find_input find_input.cpp)
target_link_libraries(find_input PRIVATE Clew::clew)

# A plugin takes only the headers.
add_library(most_calls MODULE most_calls.cpp)
target_include_directories(most_calls PRIVATE $<TARGET_PROPERTY:Clew::clew,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_features(most_calls PRIVATE cxx_std_20)
