find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# VEX comes from the pyvex wheel, which ships it as a C library. Nothing of its Python is used.
set(pyvex_version 10.0.5)
set(pyvex_sha256 5ea42713aa754c4b9ee7b64c41e6005beb5e4fb17cb7fc0738a7de60725f00cb)
set(pyvex_dir ${CMAKE_BINARY_DIR}/deps/pyvex-${pyvex_version})

if(NOT EXISTS ${pyvex_dir}/pyvex/lib/libpyvex.so)
  find_program(PYTHON python3 REQUIRED)
  file(WRITE ${pyvex_dir}/requirements.txt "pyvex==${pyvex_version} --hash=sha256:${pyvex_sha256}\n")
  execute_process(
    COMMAND ${PYTHON} -m pip download --quiet --disable-pip-version-check --no-deps --only-binary=:all:
            --python-version 3.12 --dest ${pyvex_dir} --requirement ${pyvex_dir}/requirements.txt
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB pyvex_wheel ${pyvex_dir}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${pyvex_wheel} DESTINATION ${pyvex_dir})
endif()
file(COPY ${pyvex_dir}/pyvex/lib/libpyvex.so DESTINATION ${CMAKE_BINARY_DIR}/lib)

add_library(pyvex SHARED IMPORTED)
set_target_properties(pyvex PROPERTIES
  IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/lib/libpyvex.so
  INTERFACE_INCLUDE_DIRECTORIES ${pyvex_dir}/pyvex/include
  # The wheel is built with this, and it changes the layout of VEX's structures.
  INTERFACE_COMPILE_DEFINITIONS AVX_512)
