weir_library(planner USES weir_parser)
