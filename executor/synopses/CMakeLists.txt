weir_library(synopses HOT ALONE key_table.cpp shards.cpp USES weir_common PRIVATE PkgConfig::xxhash)
