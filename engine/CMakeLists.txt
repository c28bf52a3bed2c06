weir_library(engine FOLDERS runtime statements USES weir_common PRIVATE weir_executor weir_storage weir_connectors)
