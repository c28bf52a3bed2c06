weir_library(intake USES weir_output)
