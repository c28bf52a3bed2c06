weir_library(sqlshell USES weir_common)
