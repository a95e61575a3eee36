clew_layer(api USES report)
