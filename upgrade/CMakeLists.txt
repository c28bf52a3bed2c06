weir_library(upgrade FOLDERS connectors USES weir_planner PRIVATE weir_executor)
