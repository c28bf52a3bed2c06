weir_library(upgrade FOLDERS connectors operators plans USES weir_planner PRIVATE weir_executor)
