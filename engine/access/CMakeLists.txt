weir_library(access USES weir_runtime PRIVATE OpenSSL::Crypto PkgConfig::utf8proc PkgConfig::libidn)
