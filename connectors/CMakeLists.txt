weir_library(connectors FOLDERS formats USES weir_common)
