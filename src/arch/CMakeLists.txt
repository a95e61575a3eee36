clew_layer(arch USES ir)
