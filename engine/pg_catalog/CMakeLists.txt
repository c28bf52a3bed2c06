weir_library(pg_description USES weir_access)
