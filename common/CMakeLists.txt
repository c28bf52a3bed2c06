weir_library(common HOT FOLDERS columns encoding options text time types
             USES fmt::fmt PRIVATE Boost::headers ${CCTZ_LIBRARY} simdjson::simdjson PkgConfig::utf8proc
             OpenSSL::Crypto)
target_compile_definitions(weir_common PUBLIC WEIR_VERSION="${PROJECT_VERSION}")
