weir_library(upgrade FOLDERS connectors operators USES weir_planner PRIVATE weir_executor)
