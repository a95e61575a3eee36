clew_layer(solver USES term)
