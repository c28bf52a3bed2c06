weir_library(intake USES weir_executor weir_connectors)
