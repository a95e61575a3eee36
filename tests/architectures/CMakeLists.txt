clew_test(architectures USES cpu loader)
target_sources(test_architectures PRIVATE ../instructions/bare_machine.cpp)
target_compile_options(test_architectures PRIVATE -O1)
foreach(triplet aarch64-linux-gnu arm-linux-gnueabihf mips-linux-gnu mipsel-linux-gnu mips64el-linux-gnuabi64
                powerpc-linux-gnu powerpc64le-linux-gnu riscv64-linux-gnu s390x-linux-gnu)
  set(oracle ${CMAKE_BINARY_DIR}/guests/oracle-${triplet})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/oracle/oracle.c)
  set(flags -O1 -static -fno-stack-protector -fno-strict-aliasing)
  if(triplet MATCHES "^mips(el)?-")
    list(APPEND flags -mfp32)
  endif()
  # The handler runs with a trial's registers, so it must not reach its data through a global pointer.
  add_custom_command(OUTPUT ${oracle} DEPENDS ${source} oracle/protocol.h
    COMMAND ${triplet}-gcc ${source} -o ${oracle} ${flags} -Wl,--no-relax VERBATIM)
  target_sources(test_architectures PRIVATE ${oracle})
endforeach()

add_custom_target(sweep COMMAND ${CMAKE_COMMAND} -E env CLEW_TRIALS=400000 $<TARGET_FILE:test_architectures> USES_TERMINAL)
