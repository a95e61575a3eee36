clew_layer(memory USES solver)
