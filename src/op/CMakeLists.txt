clew_layer(op USES base)
