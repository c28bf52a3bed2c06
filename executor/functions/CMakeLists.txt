weir_library(functions USES weir_common PRIVATE weir_synopses Boost::headers PkgConfig::re2 PkgConfig::utf8proc)
# Kernels are plain loops that the compiler should vectorise.
target_compile_options(weir_functions PRIVATE $<$<CONFIG:Release>:-O3>)
