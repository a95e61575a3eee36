clew_layer(loader USES arch)
