weir_library(storage USES weir_common)
