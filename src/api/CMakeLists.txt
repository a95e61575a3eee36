clew_layer(api USES report)
target_compile_definitions(clew_api PRIVATE CLEW_VERSION="${PROJECT_VERSION}")
