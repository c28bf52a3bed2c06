weir_library(storage USES weir_common PRIVATE PkgConfig::xxhash Threads::Threads)
