# libdw is opened when a line table is first needed: it brings four libraries that would slow every start.
find_library(LIBELF elf REQUIRED)
clew_layer(loader USES arch LINKS ${LIBELF} ${CMAKE_DL_LIBS})
