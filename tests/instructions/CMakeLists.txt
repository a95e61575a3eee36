clew_test(instructions USES cpu)

file(GLOB oracle_parts CONFIGURE_DEPENDS oracle/*)
foreach(arch x86_64 i686)
  clew_guest(test_instructions ${arch} oracle/oracle.c oracle-${arch} -O1 -static -fno-pie -no-pie
             -I${CMAKE_CURRENT_SOURCE_DIR}/oracle ${CMAKE_CURRENT_SOURCE_DIR}/oracle/snippets.S)
  add_custom_command(OUTPUT ${CMAKE_BINARY_DIR}/guests/oracle-${arch} APPEND DEPENDS ${oracle_parts})
endforeach()
