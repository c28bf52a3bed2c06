add_subdirectory(intake)
add_subdirectory(output)
weir_library(engine FOLDERS access connectors durability pg_catalog runtime statements USES weir_common
             PRIVATE weir_executor weir_upgrade weir_storage weir_connectors weir_intake weir_output OpenSSL::Crypto PkgConfig::utf8proc
                     PkgConfig::libidn)
