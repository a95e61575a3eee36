find_library(CADICAL_LIBRARY cadical REQUIRED)
clew_layer(solver USES term LINKS ${CADICAL_LIBRARY} ${CMAKE_DL_LIBS})
