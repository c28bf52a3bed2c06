weir_library(writer USES weir_machine)
