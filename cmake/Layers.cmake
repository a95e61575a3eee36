# clew_layer(NAME USES layer... [LINKS library...]) makes the library clew_NAME of the current folder.
function(clew_layer name)
  cmake_parse_arguments(layer "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h CMakeLists.txt)
  list(TRANSFORM layer_USES PREPEND clew_)
  add_library(clew_${name} STATIC ${sources})
  set_target_properties(clew_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(clew_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(clew_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LINKS})
  set_property(GLOBAL APPEND PROPERTY clew_layers clew_${name})
endfunction()

# clew_embed(TARGET FOLDER file...) lets TARGET include each text file as a literal, from embedded/FILE.inc.
function(clew_embed target folder)
  foreach(part ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${part})
    file(READ ${folder}/${part} text)
    file(CONFIGURE OUTPUT embedded/${part}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
endfunction()

# clew_test(NAME USES layer... [LINKS library...]) makes the program test_NAME of the current folder.
function(clew_test name)
  cmake_parse_arguments(test "" "" "USES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM test_USES PREPEND clew_)
  add_executable(test_${name} ${sources})
  # Tests spend their time in the product, so they are compiled for build speed.
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE test_support ${test_USES} ${test_LINKS})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# clew_guest(TARGET ARCH SOURCE OUTPUT [flag...]) compiles a program for TARGET's tests to analyse.
# The tests find it as OUTPUT in the folder CLEW_GUESTS.
function(clew_guest target arch source output)
  set(driver gcc)
  if(source MATCHES "\\.cpp$")
    set(driver g++)
  endif()
  set(program ${CMAKE_BINARY_DIR}/guests/${output})
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${program} DEPENDS ${source}
                     COMMAND ${arch}-linux-gnu-${driver} ${source} -o ${program} ${ARGN} VERBATIM)
  target_sources(${target} PRIVATE ${program})
endfunction()
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/guests)
