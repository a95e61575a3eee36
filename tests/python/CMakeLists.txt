if(NOT TARGET clew_python)
  return()
endif()

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME python_${name} COMMAND ${Python_EXECUTABLE} -B ${suite})
  set_tests_properties(python_${name} PROPERTIES
    ENVIRONMENT "CLEW=$<TARGET_FILE:clew>;PYTHONPATH=${CMAKE_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
