clew_layer(ir USES op)
