find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Unpacks a pinned wheel into NAME_dir. Only the C or C++ that it ships is used, and nothing of its Python.
function(clew_wheel name version sha256)
  set(folder ${CMAKE_BINARY_DIR}/deps/${name}-${version})
  set(${name}_dir ${folder} PARENT_SCOPE)
  if(EXISTS ${folder}/${name})
    return()
  endif()
  find_program(PYTHON python3 REQUIRED)
  file(WRITE ${folder}/requirements.txt "${name}==${version} --hash=sha256:${sha256}\n")
  execute_process(
    COMMAND ${PYTHON} -m pip download --quiet --disable-pip-version-check --no-deps --only-binary=:all:
            --python-version 3.12 --dest ${folder} --requirement ${folder}/requirements.txt
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB wheel ${folder}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder})
endfunction()

set(pyvex_version 10.0.5)
clew_wheel(pyvex ${pyvex_version} 5ea42713aa754c4b9ee7b64c41e6005beb5e4fb17cb7fc0738a7de60725f00cb)
file(COPY ${pyvex_dir}/pyvex/lib/libpyvex.so DESTINATION ${CMAKE_BINARY_DIR}/lib)

add_library(pyvex SHARED IMPORTED)
set_target_properties(pyvex PROPERTIES
  IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/lib/libpyvex.so
  INTERFACE_INCLUDE_DIRECTORIES ${pyvex_dir}/pyvex/include
  # The wheel is built with this, and it changes the layout of VEX's structures.
  INTERFACE_COMPILE_DEFINITIONS AVX_512)

# Debian's Capstone 4 lacks RISC-V. The library is opened only when something is to be disassembled.
clew_wheel(capstone 5.0.9 273fd8d747d2e35c88f91450be51a603ecfaafb00d96d9f315dcb8689c86193e)
file(COPY_FILE ${capstone_dir}/capstone/lib/libcapstone.so ${CMAKE_BINARY_DIR}/lib/libcapstone.so.5
     ONLY_IF_DIFFERENT)
