clew_wheel(nanobind 3.1.0 96984dbe8154ffb86e653b1b60aaeed6985c710c5e75ad0279eb87943c66292d)
set(nanobind_dir ${nanobind_dir} PARENT_SCOPE)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_dir}/nanobind/cmake NO_DEFAULT_PATH)

set(package ${CMAKE_CURRENT_BINARY_DIR}/clew)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(clew_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN clew ${sources})
set_target_properties(clew_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                             INSTALL_RPATH $ORIGIN/lib BUILD_WITH_INSTALL_RPATH ON)
target_include_directories(clew_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(clew_python PRIVATE clew_cli -Wl,--exclude-libs,ALL)

# The build folder holds an importable package, whose Python files are links to the sources.
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../lib/clew ${package}/lib SYMBOLIC)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/clew clew/*)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/clew/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
