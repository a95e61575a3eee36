clew_layer(os USES cpu loader)
