clew_layer(formats USES base loader)
