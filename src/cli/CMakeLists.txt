add_executable(clew fuzzball.cpp main.cpp options.cpp)
target_link_libraries(clew PRIVATE clew_api)
# Parsing options takes no time at any level, and this one compiles fastest.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(NOT CLEW_SANITIZE)
  # Forking states allocates much, and with glibc's allocator a second worker gains far less.
  find_library(MIMALLOC mimalloc REQUIRED)
  target_link_libraries(clew PRIVATE -Wl,--no-as-needed ${MIMALLOC} -Wl,--as-needed)
endif()
