clew_layer(analysis USES os search formats)
# `clew vm` carries the sources of what it puts in a guest.
clew_embed(clew_analysis vm/guests clew/guest.h job.h agent.c)
set_source_files_properties(vm/debian.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
