weir_library(functions HOT FOLDERS datetime numbers text USES weir_common
             PRIVATE weir_sketches weir_state Boost::headers PkgConfig::re2 PkgConfig::utf8proc)
