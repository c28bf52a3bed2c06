weir_library(state HOT ALONE key_table.cpp shards.cpp USES weir_common PRIVATE PkgConfig::xxhash)
