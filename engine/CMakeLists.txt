weir_library(engine FOLDERS access durability links pg_catalog runtime statements USES weir_common
             PRIVATE weir_executor weir_upgrade weir_storage weir_connectors weir_edges OpenSSL::Crypto PkgConfig::utf8proc
                     PkgConfig::libidn)
