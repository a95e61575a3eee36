add_executable(bench_job EXCLUDE_FROM_ALL library/job.cpp)
target_include_directories(bench_job PRIVATE ${CMAKE_BINARY_DIR}/include)
target_link_libraries(bench_job PRIVATE clew_api)
add_dependencies(bench_job public_headers)
