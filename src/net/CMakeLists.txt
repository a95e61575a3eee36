clew_layer(net USES solver)
