weir_library(grammar)
