weir_library(synopses USES weir_common PRIVATE PkgConfig::xxhash)
