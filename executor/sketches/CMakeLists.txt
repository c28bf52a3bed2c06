weir_library(sketches HOT USES weir_common PRIVATE PkgConfig::xxhash)
