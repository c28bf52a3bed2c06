weir_library(engine FOLDERS statements USES weir_common PRIVATE weir_executor weir_storage weir_connectors)
