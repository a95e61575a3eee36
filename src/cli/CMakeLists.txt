file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(clew_cli STATIC ${sources})
target_link_libraries(clew_cli PUBLIC clew_api)
# `clew cc` carries the header and the runtime that harnesses are built with.
clew_embed(clew_cli guests klee/klee.h runtime.c)
clew_embed(clew_cli shells clew.bash clew.fish clew.zsh)
clew_embed(clew_cli ${PROJECT_SOURCE_DIR}/python/clew cluster.py)
target_include_directories(clew_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_executable(clew main.cpp)
target_link_libraries(clew PRIVATE clew_cli)
# Parsing options takes no time at any level, and this one compiles fastest.
list(FILTER sources INCLUDE REGEX "(options|option_parts|command_list).cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)
add_custom_command(TARGET clew POST_BUILD COMMAND clew manual > ${CMAKE_BINARY_DIR}/clew.1
                   BYPRODUCTS ${CMAKE_BINARY_DIR}/clew.1)
if(NOT CLEW_SANITIZE)
  # Forking states allocates much, and with glibc's allocator a second worker gains far less.
  find_library(MIMALLOC mimalloc REQUIRED)
  target_link_libraries(clew PRIVATE -Wl,--no-as-needed ${MIMALLOC} -Wl,--as-needed)
endif()
