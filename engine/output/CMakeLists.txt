weir_library(output USES weir_executor weir_connectors)
