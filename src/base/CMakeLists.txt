clew_layer(base)
target_link_libraries(clew_base PUBLIC fmt::fmt Threads::Threads)
