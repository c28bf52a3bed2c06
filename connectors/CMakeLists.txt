weir_library(connectors HOT FOLDERS file formats generators kafka postgres registry webhook USES weir_common
             PRIVATE Boost::headers ${CCTZ_LIBRARY} simdjson::simdjson ZLIB::ZLIB PkgConfig::zstd
                     PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::rdkafka PkgConfig::libpq PkgConfig::libcurl)
