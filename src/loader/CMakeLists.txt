# libdw and Capstone are opened when they are first needed: they would slow every start.
find_library(LIBELF elf REQUIRED)
clew_layer(loader USES arch LINKS ${LIBELF} ${CMAKE_DL_LIBS})
set_source_files_properties(disassembly.cpp PROPERTIES INCLUDE_DIRECTORIES ${capstone_dir}/capstone/include)
