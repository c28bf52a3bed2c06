weir_library(planner FOLDERS binder rewrites USES weir_parser)
