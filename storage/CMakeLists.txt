weir_library(storage ALONE records.cpp USES weir_common PRIVATE PkgConfig::xxhash Threads::Threads)
