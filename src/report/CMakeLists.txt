clew_layer(report USES analysis net)
