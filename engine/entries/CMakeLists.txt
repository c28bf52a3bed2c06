weir_library(entries USES weir_intake weir_storage)
