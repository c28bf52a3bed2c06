# libweir links only this part, which needs neither storage nor a connector's library.
weir_library(upgrade FOLDERS connectors operators plans shards USES weir_planner PRIVATE weir_executor)
add_subdirectory(folder)
