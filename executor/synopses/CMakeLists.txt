weir_library(synopses HOT USES weir_common PRIVATE PkgConfig::xxhash)
