clew_layer(lift USES arch LINKS Clew::vex)

# Translations on disk are good only for the code that made them, so they are filed under its hash.
file(GLOB_RECURSE lifting_sources CONFIGURE_DEPENDS *.cpp *.h ../op/* ../ir/* ../arch/*)
set(version_header ${CMAKE_CURRENT_BINARY_DIR}/lifter_version.h)
add_custom_command(OUTPUT ${version_header} DEPENDS ${lifting_sources} ${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake
                   COMMAND ${CMAKE_COMMAND} "-DSOURCES=${lifting_sources}" -DSALT=${pyvex_version}
                           -DOUTPUT=${version_header} -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake
                   VERBATIM)
target_sources(clew_lift PRIVATE ${version_header})
target_include_directories(clew_lift PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
