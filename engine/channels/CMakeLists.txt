weir_library(channels USES weir_entries)
