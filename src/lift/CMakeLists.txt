clew_layer(lift USES arch LINKS pyvex)
