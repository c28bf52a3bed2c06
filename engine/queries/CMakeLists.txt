weir_library(queries USES weir_channels weir_runtime)
