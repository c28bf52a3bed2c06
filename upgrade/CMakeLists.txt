weir_library(upgrade USES weir_planner PRIVATE weir_executor)
