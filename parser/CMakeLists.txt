weir_library(parser USES weir_common PRIVATE weir_grammar PkgConfig::utf8proc)
