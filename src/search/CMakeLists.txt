clew_layer(search USES cpu)
