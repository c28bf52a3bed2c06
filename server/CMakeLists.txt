weir_library(server FOLDERS pgwire USES weir_engine)
