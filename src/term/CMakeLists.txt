clew_layer(term USES op)
