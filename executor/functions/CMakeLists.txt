weir_library(functions HOT USES weir_common PRIVATE weir_sketches weir_state Boost::headers PkgConfig::re2 PkgConfig::utf8proc)
