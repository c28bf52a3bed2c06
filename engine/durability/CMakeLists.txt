weir_library(durability USES weir_writer)
