clew_layer(analysis USES os search formats)
