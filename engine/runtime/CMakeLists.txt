weir_library(runtime USES weir_entries)
