weir_library(machine USES weir_queries)
