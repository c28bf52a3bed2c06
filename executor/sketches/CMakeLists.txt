weir_library(sketches HOT ALONE words.cpp USES weir_common PRIVATE PkgConfig::xxhash)
