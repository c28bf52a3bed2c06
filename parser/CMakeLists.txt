weir_library(parser FOLDERS plans USES weir_common PRIVATE weir_grammar simdjson::simdjson PkgConfig::utf8proc)
