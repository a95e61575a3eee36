clew_layer(cpu USES lift memory)
