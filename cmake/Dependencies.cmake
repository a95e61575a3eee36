# Each system library: a header that shows it, and its Debian package.
set(system_files
    boost/unordered/unordered_flat_map.hpp libboost1.81-dev
    cadical.hpp libcadical-dev
    CLI/App.hpp libcli11-dev
    elfutils/libdw.h libdw-dev
    gelf.h libelf-dev
    fmt/core.h libfmt-dev
    mimalloc.h libmimalloc-dev
    xbyak/xbyak.h libxbyak-dev
    xxhash.h libxxhash-dev
    nlohmann/json.hpp nlohmann-json3-dev)
set(missing)
while(system_files)
  list(POP_FRONT system_files header package)
  list(APPEND system_packages ${package})
  find_path(${package}_HEADERS ${header})
  if(${package}_HEADERS)
    include_directories(SYSTEM ${${package}_HEADERS})
  else()
    list(APPEND missing ${package})
  endif()
endwhile()

set(python_parts Interpreter)
if(CLEW_PYTHON)
  list(APPEND python_parts Development.Module)
endif()
find_package(Python 3.10 COMPONENTS ${python_parts})
if(NOT Python_FOUND)
  list(APPEND missing python3-dev)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pip" RESULT_VARIABLE lacks_pip ERROR_QUIET)
if(lacks_pip)
  list(APPEND missing python3-pip)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Clew needs packages that are not installed. On Debian, run:\n  apt-get install ${missing}\n")
endif()
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Unpacks a pinned wheel into NAME_dir. Only the C or C++ that it ships is used, and nothing of its Python.
function(clew_wheel name version sha256)
  set(folder ${CMAKE_BINARY_DIR}/deps/${name}-${version})
  set(${name}_dir ${folder} PARENT_SCOPE)
  if(EXISTS ${folder}/${name})
    return()
  endif()
  file(WRITE ${folder}/requirements.txt "${name}==${version} --hash=sha256:${sha256}\n")
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check --no-deps --only-binary=:all:
            --python-version 3.12 --dest ${folder} --requirement ${folder}/requirements.txt
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB wheel ${folder}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder})
endfunction()

set(own_libraries ${CMAKE_BINARY_DIR}/lib/clew)
file(MAKE_DIRECTORY ${own_libraries})

set(pyvex_version 10.0.5)
clew_wheel(pyvex ${pyvex_version} 5ea42713aa754c4b9ee7b64c41e6005beb5e4fb17cb7fc0738a7de60725f00cb)
# Under its own name, a process that has imported angr would give Clew angr's copy, with its version and state.
if(${pyvex_dir}/pyvex/lib/libpyvex.so IS_NEWER_THAN ${own_libraries}/clew_vex.so)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().replace(b'libpyvex.so', b'clew_vex.so'))"
    INPUT_FILE ${pyvex_dir}/pyvex/lib/libpyvex.so OUTPUT_FILE ${own_libraries}/clew_vex.so
    COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(Clew::vex SHARED IMPORTED)
set_target_properties(Clew::vex PROPERTIES
  IMPORTED_LOCATION ${own_libraries}/clew_vex.so
  INTERFACE_INCLUDE_DIRECTORIES ${pyvex_dir}/pyvex/include
  # The wheel is built with this, and it changes the layout of VEX's structures.
  INTERFACE_COMPILE_DEFINITIONS AVX_512)

# Debian's Capstone 4 lacks RISC-V. The library is opened only when something is to be disassembled.
clew_wheel(capstone 5.0.9 273fd8d747d2e35c88f91450be51a603ecfaafb00d96d9f315dcb8689c86193e)
file(COPY_FILE ${capstone_dir}/capstone/lib/libcapstone.so ${own_libraries}/libcapstone.so.5 ONLY_IF_DIFFERENT)
