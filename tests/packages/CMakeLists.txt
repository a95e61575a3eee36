if(CLEW_PYTHON)
  add_test(NAME packages COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_packages.py)
  set_tests_properties(packages PROPERTIES ENVIRONMENT
    "CLEW=$<TARGET_FILE:clew>;CLEW_BUILD=${CMAKE_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endif()
