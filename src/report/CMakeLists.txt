clew_layer(report USES analysis net)
# `clew reverse` carries the host that its C is checked in.
clew_embed(clew_report guests host.h replay.c)
set_source_files_properties(drivers_folder.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
