cmake_minimum_required(VERSION 3.25)
project(clew VERSION 0.1.0 LANGUAGES C CXX)

option(CLEW_TESTS "Build the tests" ON)
option(CLEW_PYTHON "Build the Python package" ON)
set(CLEW_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
if(CLEW_SANITIZE)
  # A sanitized extension would load only into a sanitized interpreter.
  set(CLEW_PYTHON OFF)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# A layer uses only those before it.
foreach(layer base op term solver ir arch lift memory loader cpu os search formats analysis net report api cli)
  add_subdirectory(src/${layer})
endforeach()

if(CLEW_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)

if(CLEW_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
