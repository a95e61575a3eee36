file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME cli_${name} COMMAND ${Python_EXECUTABLE} -B ${suite})
  set_tests_properties(cli_${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "CLEW=$<TARGET_FILE:clew>;CLEW_SANITIZED=${CLEW_SANITIZE}")
endforeach()
